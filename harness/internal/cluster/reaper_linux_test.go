package cluster

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/cases"
)

func TestOrphansAreAdoptedAndReaped(t *testing.T) {
	c := start(t, open(t, "local:"+lookAlikePrefix(t), Options{}), cases.Uniform(0))
	sh := c.master().host.(*localHost).shell
	output, err := sh.run(t.Context(), `orphan=$(sleep 600 >/dev/null & echo $!); echo $orphan $PPID`)
	must(t, err)
	orphan, reaper, _ := strings.Cut(strings.TrimSpace(output), " ")
	status, err := os.ReadFile("/proc/" + orphan + "/status")
	must(t, err)
	if !strings.Contains(string(status), fmt.Sprintf("PPid:\t%s\n", reaper)) {
		t.Errorf("process %s did not adopt the orphan:\n%s", reaper, status)
	}
	_, err = sh.run(t.Context(), "kill $orphan")
	must(t, err)
	eventually(t, "the orphan is reaped", func() bool { return !exists("/proc/" + orphan) })
}
