package cluster

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// playNeighbour tries a file, and an agent's addresses, as any user of the machine could. It prints what it got.
func playNeighbour(args []string) {
	if _, err := os.ReadFile(args[0]); err == nil {
		fmt.Println("the credentials")
	}
	client := http.Client{Transport: &http.Transport{}, Timeout: 10 * time.Second}
	for _, address := range args[1:] {
		reply, err := client.Post("http://"+address+"/api/v1",
			"application/json", strings.NewReader(`{"type":"GET_FLAGS"}`))
		if err == nil {
			_, _ = io.Copy(os.Stdout, reply.Body)
			reply.Body.Close()
		}
	}
}

// reachedByNeighbour reports whether the agent answers another user. A test that is not root's has to ask as itself.
func (f footprint) reachedByNeighbour(t *testing.T) bool {
	const nobody = 65534
	cmd := exec.Command("/proc/self/exe", append([]string{f.Credentials}, f.Addresses...)...)
	cmd.Dir, cmd.Env = "/", []string{roleVariable + "=neighbour"}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	output, err := cmd.Output()
	must(t, err)
	if os.Geteuid() == 0 && strings.Contains(string(output), "the credentials") {
		t.Error("another user can read the master's secret")
	}
	return strings.Contains(string(output), f.WorkDir)
}

// family lists a process and its descendants.
func family(t *testing.T, root int) []string {
	listing := ps(t, "-o", "pid=", "-o", "ppid=")
	members := []string{strconv.Itoa(root)}
	for i := 0; i < len(members); i++ {
		for line := range strings.Lines(listing) {
			if pair := strings.Fields(line); pair[1] == members[i] {
				members = append(members, pair[0])
			}
		}
	}
	return members
}

// openSockets lists the sockets in this network namespace at which some processes take strangers.
func openSockets(pids []string) (found []string) {
	var held []string
	for _, pid := range pids {
		descriptors, _ := filepath.Glob("/proc/" + pid + "/fd/*")
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			held = append(held, target)
		}
	}
	for _, table := range []struct {
		name         string
		state, inode int // columns
		open         string
	}{
		{"tcp", 3, 9, "0A"}, {"tcp6", 3, 9, "0A"},
		{"udp", 3, 9, "07"}, {"udp6", 3, 9, "07"},
		{"unix", 3, 6, "00010000"},
	} {
		text, _ := os.ReadFile("/proc/net/" + table.name)
		for line := range strings.Lines(string(text)) {
			row := strings.Fields(line)
			if len(row) > table.inode && row[table.state] == table.open &&
				slices.Contains(held, "socket:["+row[table.inode]+"]") {
				found = append(found, table.name+" "+row[1])
			}
		}
	}
	return found
}

func needLinux(t *testing.T) {
	if goruntime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
}

func TestClustersAreSealed(t *testing.T) {
	needLinux(t)
	onEveryTarget(t, func(t *testing.T, spec string) {
		needNamespaces(t, spec)
		f, harness := startHarness(t, spec, Options{})
		if sockets := openSockets(family(t, harness.Pid)); len(sockets) > 0 {
			t.Errorf("the host listens at %q", sockets)
		}
		if f.reachedByNeighbour(t) {
			t.Error("another user can reach an agent")
		}
		for _, listed := range f.containers(t) {
			container, err := needDocker(t).Client().InspectContainer(listed.ID)
			must(t, err)
			host := container.HostConfig
			if host.NetworkMode != "none" || len(listed.Ports) > 0 || host.Privileged ||
				len(host.CapAdd)+len(host.Binds) > 0 {
				t.Errorf("%s is not confined: %+v", container.Name, host)
			}
		}
	})
}

func TestOpenPortsAreSeenToBeOpen(t *testing.T) {
	needLinux(t)
	for _, spec := range []string{"sim", "local:" + lookAlikePrefix(t)} {
		f, harness := startHarness(t, spec, Options{InsecureOpenPorts: true})
		sockets, reached := openSockets(family(t, harness.Pid)), f.reachedByNeighbour(t)
		if len(sockets) == 0 || !reached {
			t.Errorf("%s listens at %q, and was reached: %v", spec, sockets, reached)
		}
	}
}

func TestTheRemedyNamesTheSettingThatForbidsNamespaces(t *testing.T) {
	for file, test := range map[string]struct{ value, want string }{
		"kernel/apparmor_restrict_unprivileged_userns": {
			"1", "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0",
		},
		"kernel/unprivileged_userns_clone": {"0", "sysctl -w kernel.unprivileged_userns_clone=1"},
		"user/max_user_namespaces":         {"0", "sysctl -w user.max_user_namespaces=15000"},
	} {
		root := t.TempDir() + "/"
		if got := remedy(root); strings.Contains(got, "sysctl") {
			t.Errorf("with no such setting, got %q", got)
		}
		must(t, os.MkdirAll(filepath.Dir(root+"proc/sys/"+file), 0o700))
		must(t, os.WriteFile(root+"proc/sys/"+file, []byte(test.value+"\n"), 0o600))
		if got := remedy(root); !strings.Contains(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
