package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

// targetFlags are the flags of every command that starts a cluster.
type targetFlags struct {
	spec     string
	options  cluster.Options
	parallel int
}

func (t *targetFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&t.spec, "target", "",
		"docker:IMAGE[,AGENT_IMAGE], local:PREFIX, http(s)://HOST:PORT, "+
			"sim or sim:FAULT (default $MESOSCHECK_TARGET, or sim outside CI)")
	flags.BoolVar(&t.options.Remote.Disposable, "disposable", false,
		"allow the running cluster at http(s)://HOST:PORT to be changed, and even broken")
	flags.StringVar(&t.options.Remote.TaskUser, "task-user", "",
		"run tasks on a running cluster as this `USER` (default nobody)")
	t.options.Remote.AddFlags(flags)
	t.registerOptions(flags)
}

// registerOptions is for commands that take their targets as arguments.
func (t *targetFlags) registerOptions(flags *pflag.FlagSet) {
	flags.StringArrayVar(&t.options.MasterFlags, "master-flag", nil, "a `--name=value` for the master; may be repeated")
	flags.StringArrayVar(&t.options.AgentFlags, "agent-flag", nil, "a `--name=value` for each agent; may be repeated")
	flags.StringArrayVar(&t.options.Env, "env", nil, "`K=V` for every daemon; may be repeated")
	flags.StringVar(&t.options.Platform, "platform", "", "the image's platform, such as linux/amd64")
	flags.StringVar(&t.options.ZooKeeper, "zookeeper", "",
		"docker:IMAGE or local:PREFIX of ZooKeeper, for cases with three masters")
	flags.StringVar(&t.options.Upgrade, "upgrade-to", "",
		"docker:IMAGE or local:PREFIX of a newer build, for cases that upgrade a running cluster")
	flags.BoolVar(&t.options.InsecureOpenPorts, "insecure-open-ports", false,
		"run local: daemons on 127.0.0.1 and not in a private network, "+
			"so that any user of this machine can run commands as you")
	flags.Float64Var(&t.options.TimeScale, "time-scale", 1,
		"stretch deadlines and pings, for a slow or emulated machine")
	flags.IntVar(&t.parallel, "parallel", 0, "the most clusters that may exist at once (default by cores and memory)")
}

// resolve checks the flags, and settles which target they mean.
func (t *targetFlags) resolve() error {
	const most = 1000
	switch t.spec = cmp.Or(t.spec, os.Getenv("MESOSCHECK_TARGET")); {
	case !(t.options.TimeScale >= 1 && t.options.TimeScale <= most):
		return usageError(fmt.Errorf("--time-scale must be from 1 to %d", most))
	case t.parallel < 0 || t.parallel > most:
		return usageError(fmt.Errorf("--parallel must be from 1 to %d", most))
	case t.spec == "" && inCI():
		return usageError(errors.New("in CI the target must be named, so that no one takes the simulator for Mesos: " +
			"give --target docker:IMAGE, local:PREFIX or sim"))
	}
	t.spec = cmp.Or(t.spec, "sim")
	return nil
}

func inCI() bool {
	for _, name := range []string{"CI", "JENKINS_URL", "TF_BUILD", "TEAMCITY_VERSION"} {
		if value := os.Getenv(name); value != "" && value != "false" && value != "0" {
			return true
		}
	}
	return false
}

// withLab opens the target, and removes all that was started once use returns.
func (t *targetFlags) withLab(cmd *cobra.Command, use func(*runner.Lab) error) (result error) {
	if err := t.resolve(); err != nil {
		return err
	}
	t.options.Progress = cmd.ErrOrStderr()
	target, err := cluster.Open(cmd.Context(), t.spec, t.options)
	if err != nil {
		return err
	}
	lab := runner.NewLab(target, runner.LabOptions{Parallel: t.parallel, TimeScale: t.options.TimeScale})
	defer func() {
		if err := errors.Join(lab.Close(), target.Close()); err != nil && target.Info().Borrowed() {
			result = errors.Join(exitWith(report.ExitInconclusive), result)
			fmt.Fprintln(cmd.ErrOrStderr(), "mesoscheck:", report.PrintableLines(err.Error()))
		} else if err != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "mesoscheck: cleaning up:",
				report.Printable(err.Error()), "; run 'mesoscheck clean'")
		}
	}()
	if err := lab.Prepare(cmd.Context()); err != nil {
		return err
	}
	for _, feature := range slices.Sorted(maps.Keys(lab.Disabled())) {
		fmt.Fprintf(cmd.ErrOrStderr(), "What needs %s is left out, since %s.\n", feature, lab.Disabled()[feature])
	}
	return use(lab)
}

// repeated returns the flags as a later command needs them to start the same clusters.
func (t *targetFlags) repeated() []string {
	return runner.TargetFlags(t.spec, t.options)
}
