package cli

import (
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

// SIGPIPE is the process's, so this test runs itself again as the command.
func TestAClosedPipeEndsARunInOrder(t *testing.T) {
	if line := os.Getenv("COMMAND_LINE"); line != "" {
		os.Args = strings.Fields(line)
		Main()
	}
	t.Parallel()
	for _, tc := range []struct {
		closed, flags string
		want          int
		problem       string
	}{
		{"stderr", "--target sim --duration 1h", report.ExitInconclusive, "its output was closed"},
		{"stdout", "--target sim --cases 2", report.ExitInconclusive, ""},
		{"stdout", "--target sim:filters-ignored --cases 40 --only filters.honoured --fail-fast",
			report.ExitFailed, ""},
	} {
		reader, writer, err := os.Pipe()
		if err = errors.Join(err, reader.Close()); err != nil {
			t.Fatal(err)
		}
		out := t.TempDir()
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		command.Env = append(os.Environ(), "COMMAND_LINE=mesoscheck run --no-pinned --seed 1 --out "+out+" "+tc.flags)
		if tc.closed == "stdout" {
			command.Stdout = writer
		} else {
			command.Stderr = writer
		}
		err = errors.Join(command.Run(), writer.Close())
		if status := command.ProcessState.ExitCode(); status != tc.want {
			t.Fatalf("%+v: got exit %d: %v", tc, status, err)
		}
		if problem := loadReport(t, out).Problem; !strings.Contains(problem, tc.problem) {
			t.Errorf("%+v: the report's problem is %q", tc, problem)
		}
	}
}
