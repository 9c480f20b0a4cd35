package runner

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"time"

	"github.com/alessio/shellescape"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

func failureFolder(number int) string { return path.Join("failures", strconv.Itoa(number)) }

// saveOutcome writes a play's case, history and logs into a folder.
func saveOutcome(folder string, c cases.Case, o Outcome) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	text, err := c.YAML()
	err = errors.Join(err, report.WriteFile(folder, "case.yaml", text),
		o.Model.History.Save(filepath.Join(folder, "history.jsonl")))
	for daemon, log := range o.Logs {
		err = errors.Join(err, report.WriteFile(folder, daemon+".log", log))
	}
	return err
}

func saveFirst(out string, number int, o Outcome) error {
	return saveOutcome(filepath.Join(out, failureFolder(number), "first"), o.savedCase(), o)
}

func saveInconclusive(out string, o Outcome) error {
	return saveOutcome(filepath.Join(out, "inconclusive"), o.Case, o)
}

// SaveFailure writes the case and history of a failure below a report's folder,
// and fills in what the report says of them.
func SaveFailure(out string, number int, f *report.Failure, shrunk Shrunk, replayFlags []string) error {
	folder, c, v := failureFolder(number), shrunk.savedCase(), shrunk.Violation
	c.Checks = []string{v.Property}
	f.Violation, f.Story, f.Steps = v, report.Story(shrunk.Model, v.At), len(c.Steps)
	f.Replays = shrunk.Replays
	f.Reproduced = shrunk.Reproduced
	f.ShrinkSeconds = shrunk.Took.Round(time.Millisecond).Seconds()
	f.Case, f.History = path.Join(folder, "case.yaml"), path.Join(folder, "history.jsonl")
	f.Replay = shellescape.QuoteCommand(append([]string{"mesoscheck", "replay", filepath.Join(out, f.Case)},
		replayFlags...))
	return saveOutcome(filepath.Join(out, folder), c, shrunk.Outcome)
}

// TargetFlags returns the command-line flags that start the same clusters again.
// Values that look like secrets are withheld.
func TargetFlags(spec string, o cluster.Options) []string {
	flags := append([]string{"--target", cluster.Printable(spec)}, remoteFlags(o.Remote)...)
	for _, list := range []struct {
		name   string
		values []string
	}{{"--master-flag", o.MasterFlags}, {"--agent-flag", o.AgentFlags}, {"--env", o.Env}} {
		for _, value := range list.values {
			flags = append(flags, list.name+"="+cluster.Withheld(value))
		}
	}
	for _, flag := range [][]string{
		{"--platform", o.Platform}, {"--zookeeper", o.ZooKeeper}, {"--upgrade-to", o.Upgrade},
	} {
		if flag[1] != "" {
			flags = append(flags, flag...)
		}
	}
	if o.InsecureOpenPorts {
		flags = append(flags, "--insecure-open-ports")
	}
	if o.TimeScale > 1 {
		flags = append(flags, "--time-scale", strconv.FormatFloat(o.TimeScale, 'g', -1, 64))
	}
	return flags
}
