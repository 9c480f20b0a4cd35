package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/wire"
)

// keeperProgram starts ZooKeeper, both in its own distribution and in Debian's.
const keeperProgram program = "zkServer.sh"

const keeperName = "zookeeper"

// MasterNames lists the masters of a shape. The first is [MasterName].
func MasterNames(shape cases.Shape) []string {
	names := []string{MasterName}
	for i := 1; i < shape.Masters; i++ {
		names = append(names, MasterName+"-"+strconv.Itoa(i))
	}
	return names
}

// addKeeper lets a runtime run the ZooKeeper that spec names, which must be of its own kind.
func addKeeper(ctx context.Context, r runtime, spec string, options Options) error {
	kind, argument, _ := strings.Cut(spec, ":")
	if local, ok := r.(*localRuntime); ok && kind == "local" && argument != "" {
		root, err := filepath.Abs(expandHome(argument))
		l, missing := findLayout([]program{keeperProgram}, joinAll([]string{root}, programDirs), func(file string) bool {
			_, err := exec.LookPath(file)
			return err == nil
		})
		if err != nil || missing != nil {
			return usagef("--zookeeper %s has no bin/%s; for Debian's package give local:/usr/share/zookeeper", spec, keeperProgram)
		}
		local.programs[keeperProgram] = l.programs[keeperProgram]
		return nil
	}
	docker, ok := r.(*dockerRuntime)
	if !ok || kind != "docker" || argument == "" {
		return usagef("--zookeeper must be docker:IMAGE for a docker: target, or local:PREFIX for a local: one, and is %q", spec)
	}
	image, err := docker.openImage(ctx, argument, []program{keeperProgram}, options)
	docker.images[keeperProgram] = image
	return err
}

// addEnsemble gives a cluster its further masters and their ZooKeeper.
func (c *cluster) addEnsemble() {
	for _, name := range MasterNames(c.shape)[1:] {
		c.daemons = append(c.daemons, &daemon{name: name, program: masterProgram})
	}
	if c.shape.Masters > 1 {
		c.daemons = append(c.daemons, &daemon{name: keeperName, program: keeperProgram})
	}
}

func (c *cluster) masters() []*daemon {
	return slices.DeleteFunc(slices.Clone(c.daemons), func(d *daemon) bool { return d.program != masterProgram })
}

// ensembleFlags replace those of a lone master.
func (c *cluster) ensembleFlags(p program) flagSet {
	keeper := c.find(keeperName)
	if keeper == nil {
		return nil
	}
	url := "zk://" + keeper.host.site().address.String() + "/mesos"
	if p == agentProgram {
		return flagSet{"master": url}
	}
	return flagSet{"zk": url, "quorum": strconv.Itoa(c.shape.Masters/2 + 1), "zk_session_timeout": mesosDuration(c.target.options.stretch(3 * time.Second))}
}

// startMasters starts ZooKeeper if there is one, then the masters.
func (c *cluster) startMasters(ctx context.Context) error {
	if keeper := c.find(keeperName); keeper != nil {
		for _, d := range c.daemons {
			// Each ZooKeeper session can block a worker thread, and with fewer than Mesos's own minimum a master deadlocks.
			h := shellOf(d)
			h.daemon.env = append(h.daemon.env, "LIBPROCESS_NUM_WORKER_THREADS=8")
		}
		if err := startKeeper(ctx, keeper); err != nil {
			return err
		}
	}
	if err := forEach(c.masters(), func(d *daemon) error { return c.startDaemon(ctx, d) }); err != nil {
		return err
	}
	return forEach(c.masters(), func(d *daemon) error { return c.awaitReplica(ctx, d) })
}

// shellOf returns the host of a daemon that runs in a container or as a local process.
func shellOf(d *daemon) *shellHost {
	if h, ok := d.host.(*localHost); ok {
		return &h.shellHost
	}
	return &d.host.(*containerHost).shellHost
}

// startKeeper keeps ZooKeeper to its one client port: no admin server and no JMX.
func startKeeper(ctx context.Context, d *daemon) error {
	at := d.host.site()
	file := path.Join(at.home, "zoo.cfg")
	settings := []string{
		"tickTime=250", "maxSessionTimeout=3600000", "forceSync=no", "admin.enableServer=false", "dataDir=" + at.stateDir(),
		"clientPortAddress=" + at.listen.String(), fmt.Sprint("clientPort=", at.address.Port()),
	}
	_, err := shellOf(d).run(ctx, fmt.Sprintf("printf '%%s\\n' %s >%s && export JMXDISABLE=true ZOO_LOG_DIR=%s JVMFLAGS=%s",
		quote(settings...), quote(file), quote(at.home), quote("-Xmx128m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData")))
	if err != nil {
		return fmt.Errorf("configure ZooKeeper: %w", err)
	}
	return d.start(ctx, []string{"start-foreground", file})
}

// keeperServes asks ZooKeeper for its status. Masters that are started any earlier spin on their reconnects.
func keeperServes(ctx context.Context, at site) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", at.published.String())
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(5 * time.Second)) // if it fails, so does the write
	_, _ = io.WriteString(conn, "srvr")
	status, _ := io.ReadAll(io.LimitReader(conn, 4096))
	return strings.Contains(string(status), "Mode: ")
}

// awaitReplica waits until a master of an ensemble can vote. If the leader is lost before then, no other can take over.
func (c *cluster) awaitReplica(ctx context.Context, d *daemon) error {
	if c.shape.Masters <= 1 || d.program != masterProgram {
		return nil
	}
	err := poll(ctx, func() (bool, error) {
		reply, _ := d.client.Do(ctx, wire.Request{Method: http.MethodGet, Path: "/metrics/snapshot"})
		var metrics map[string]float64
		return json.Unmarshal(reply.Body, &metrics) == nil && metrics["registrar/log/recovered"] == 1, d.checkRunning()
	})
	if err != nil {
		return fmt.Errorf("wait for the registry of %s: %w", d.name, err)
	}
	return nil
}
