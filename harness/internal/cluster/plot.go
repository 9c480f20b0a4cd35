package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	homePrefix = "mesoscheck-daemon-"
	// lockName marks a folder as a home. It is locked while its run is alive.
	lockName = "mesoscheck.lock"
	// homeVariable is in the environment of a local daemon and of its helpers.
	homeVariable = "MESOSCHECK_DAEMON_HOME"
)

// A plot is the temporary folder and the port of a daemon on this machine.
type plot struct {
	at   site
	lock *os.File
	port io.Closer
}

func newPlot() (*plot, error) {
	address, port, err := reservePort()
	if err != nil {
		return nil, err
	}
	home, lock, err := newHome()
	if err != nil {
		port.Close()
		return nil, fmt.Errorf("make a temporary folder (set TMPDIR to choose where): %w", err)
	}
	return &plot{at: site{listen: loopback, address: address, published: address, home: home}, lock: lock, port: port}, nil
}

// tempDir is spelled as Mesos will spell it in the environment of an executor.
func tempDir() (string, error) {
	dir, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// newHome locks the marker before giving it its name, so that no other run finds it unlocked.
func newHome() (string, *os.File, error) {
	parent, err := tempDir()
	if err != nil {
		return "", nil, err
	}
	home, err := os.MkdirTemp(parent, homePrefix)
	if err != nil {
		return "", nil, err
	}
	lock, err := os.CreateTemp(home, "")
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(home))
	}
	if err := errors.Join(tryLock(lock), os.Rename(lock.Name(), filepath.Join(home, lockName))); err != nil {
		return "", nil, errors.Join(err, lock.Close(), os.RemoveAll(home))
	}
	return home, lock, nil
}

func tryLock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func (p *plot) close() error {
	return errors.Join(os.RemoveAll(p.at.home), p.lock.Close(), p.port.Close())
}

// sweepScript defines sweep, which kills the processes that belong to a home.
// Executors and tasks start sessions of their own and may lose their parents,
// so they are found by their environment, in which Mesos names their sandbox.
func sweepScript(home string) string {
	return "own=" + quote(homeVariable+"="+home+"/") + " sandbox=" + quote("MESOS_SANDBOX="+home+"/") + `
members() {
	if [ -e /proc/self/environ ]; then
		grep -lsF -e "$own" -e "$sandbox" /proc/[0-9]*/environ | cut -d/ -f3
	else
		ps -axwwE -o pid= -o command= | while read -r pid rest; do
			case $rest in *"$own"* | *"$sandbox"*) echo "$pid" ;; esac
		done
	fi
}
sweep() {
	rounds=0 calm=0
	while [ $calm -lt 2 ]; do # A process that is in the middle of an exec shows no environment.
		pids=$(members)
		if [ -z "$pids" ]; then calm=$((calm + 1)); else calm=0; kill -s KILL $pids 2>/dev/null; fi
		[ $((rounds += 1)) -lt 500 ] || { echo "cannot end processes" $pids; return 1; }
	done
}
`
}

// sweepHome kills the processes of a home whose own shell could not.
func sweepHome(ctx context.Context, home string) error {
	sh := exec.CommandContext(ctx, localShell)
	sh.Stdin, sh.Env = strings.NewReader(sweepScript(home)+"sweep\n"), shellEnv()
	if output, err := sh.CombinedOutput(); err != nil {
		return fmt.Errorf("end the processes of %s: %w%s", home, err, quoteLog(string(output)))
	}
	return nil
}

// cleanHomes removes the folders and processes that this user's dead runs left.
func cleanHomes(ctx context.Context) (removed []string, err error) {
	parent, err := tempDir()
	if err != nil {
		return nil, err
	}
	homes, err := filepath.Glob(filepath.Join(globEscaper.Replace(parent), homePrefix+"*"))
	for _, home := range homes {
		lock := claimAbandoned(home)
		if lock == nil {
			continue
		}
		failure := sweepHome(ctx, home)
		if failure == nil {
			failure = os.RemoveAll(home)
		}
		if failure == nil {
			removed = append(removed, "folder "+home)
		}
		err = errors.Join(err, failure, lock.Close())
	}
	return removed, err
}

// claimAbandoned returns the lock of a home that is this user's and that no run holds, or nil.
func claimAbandoned(home string) *os.File {
	info, err := os.Lstat(home)
	if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return nil
	}
	lock, err := os.OpenFile(filepath.Join(home, lockName), os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	if tryLock(lock) != nil {
		lock.Close()
		return nil
	}
	return lock
}
