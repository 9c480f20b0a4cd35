package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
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

// loadKeeper adds the ZooKeeper of [Options.ZooKeeper] to the target's build.
func (t *target) loadKeeper(ctx context.Context) error {
	spec := t.options.ZooKeeper
	kind, argument, _ := strings.Cut(spec, ":")
	if kind != t.info.Kind || kind == "sim" || argument == "" {
		return usagef(
			"--zookeeper must be docker:IMAGE for a docker: target, or local:PREFIX for a local: one, and is %q", spec)
	}
	found, err := t.runtime.load(ctx, argument, []program{keeperProgram})
	t.info.ZooKeeper, t.build[keeperProgram] = spec, found[keeperProgram]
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
	url := "zk://" + keeper.host.Advertised.String() + "/mesos"
	if p == agentProgram {
		return flagSet{"master": url}
	}
	return flagSet{
		"zk": url, "quorum": strconv.Itoa(c.shape.Masters/2 + 1),
		"zk_session_timeout": mesosDuration(c.target.options.stretch(3 * time.Second)),
	}
}

// startKeeper starts ZooKeeper if there is one. It keeps it to its one client port: no admin server and no JMX.
func (c *cluster) startKeeper(ctx context.Context) error {
	d := c.find(keeperName)
	if d == nil {
		return nil
	}
	for _, other := range c.daemons {
		// Each ZooKeeper session can block a worker thread, and with fewer than Mesos's own minimum a master deadlocks.
		other.host.env = []string{"LIBPROCESS_NUM_WORKER_THREADS=8"}
	}
	at := d.host.site
	file := path.Join(at.home, "zoo.cfg")
	settings := []string{
		"tickTime=250", "maxSessionTimeout=3600000", "forceSync=no",
		"admin.enableServer=false", "dataDir=" + at.stateDir(),
		"clientPortAddress=" + at.Listen.Addr().String(), fmt.Sprint("clientPort=", at.Listen.Port()),
	}
	if err := d.host.box.Write(ctx, file, strings.Join(settings, "\n")+"\n"); err != nil {
		return fmt.Errorf("configure ZooKeeper: %w", err)
	}
	d.host.env = []string{
		"JMXDISABLE=true", "ZOO_LOG_DIR=" + at.home,
		"JVMFLAGS=-Xmx128m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData",
	}
	return d.start(ctx, c.target.build[keeperProgram], []string{"start-foreground", file})
}

// keeperServes asks ZooKeeper for its status. Masters that are started any earlier spin on their reconnects.
func keeperServes(ctx context.Context, h *host) bool {
	conn, err := h.hub.Dial(ctx, h.Listen.String())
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
