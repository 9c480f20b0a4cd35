package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/hunt"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

func init() { commands = append(commands, compareCommand) }

// comparedCases is fewer than a run generates, since each is played twice.
const comparedCases = 40

type compareFlags struct {
	both             targetFlags
	oldOnly, newOnly cluster.Options
	verdict          verdictFlags
	plan             runner.Plan
	folders          []string
	noPinned         bool
}

func compareCommand() *cobra.Command {
	var c compareFlags
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Play the same cases on two targets, and list what regressed and what was fixed",
		Long: "Play the same cases on two targets. Each difference is shrunk, and confirmed by replays on both. " +
			"Known defects are named, and excuse nothing.\n\n" +
			"Exit status: 0 no regression, 1 a regression, 2 bad usage or input, 3 inconclusive.",
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := c.settlePlan(cmd); err != nil {
				return err
			}
			return c.withSide(cmd, args[0], c.oldOnly, func(old hunt.Side) error {
				if c.both.parallel > 0 {
					old.Lab.Vacate() // opening the other side starts a cluster
				}
				return c.withSide(cmd, args[1], c.newOnly, func(current hunt.Side) error {
					if c.both.parallel > 0 {
						old.Lab.ShareRoom(current.Lab)
					}
					return c.compare(cmd, old, current)
				})
			})
		},
	}
	c.register(cmd.Flags())
	return cmd
}

func (c *compareFlags) register(flags *pflag.FlagSet) {
	c.both.registerOptions(flags)
	for side, own := range map[string]*cluster.Options{"old": &c.oldOnly, "new": &c.newOnly} {
		flags.StringArrayVar(&own.MasterFlags, side+"-master-flag",
			nil, "a `--name=value` for the "+side+" master only")
		flags.StringArrayVar(&own.AgentFlags, side+"-agent-flag", nil, "a `--name=value` for the "+side+" agents only")
		flags.StringArrayVar(&own.Env, side+"-env", nil, "`K=V` for the "+side+" daemons only")
		flags.StringVar(&own.Platform, side+"-platform", "", "the platform of the "+side+" image")
	}
	flags.StringSliceVar(&c.verdict.choice.Only, "only", nil,
		"compare only the properties whose id matches this `GLOB`")
	flags.StringSliceVar(&c.verdict.choice.Skip, "skip", nil, "leave out the properties whose id matches this `GLOB`")
	flags.StringArrayVar(&c.verdict.knownFiles, "known", nil, "a `FILE` of known defects, to name differences by")
	flags.StringVar(&c.verdict.out, "out", "",
		"an empty or new `DIR` for the report (default a new folder in mesoscheck-out)")
	flags.Uint64Var(&c.plan.Seed, "seed", 0, "generate the cases of an earlier comparison again (default random)")
	flags.IntVar(&c.plan.Cases, "cases", comparedCases, "how many cases to generate")
	flags.BoolVar(&c.noPinned, "no-pinned", false, "leave out the built-in pinned cases")
	flags.StringArrayVar(&c.folders, "pinned", nil, "also play the cases in this `DIR` or file")
}

func (c *compareFlags) settlePlan(cmd *cobra.Command) (err error) {
	if c.plan.Known, err = c.verdict.load(); err != nil {
		return err
	}
	if c.plan.Pinned, err = loadCases(c.folders); err != nil {
		return err
	}
	if c.plan.Choice = c.verdict.choice; !c.noPinned {
		c.plan.Pinned = append(cases.Pinned(), c.plan.Pinned...)
		c.plan = runner.WithKnownCases(c.plan)
	}
	return usageError(settleLimits(cmd, &c.plan))
}

// withSide opens a target with the flags for both sides, and then its own.
func (c *compareFlags) withSide(cmd *cobra.Command, spec string, own cluster.Options, use func(hunt.Side) error) error {
	t := c.both
	t.options.MasterFlags = slices.Concat(t.options.MasterFlags, own.MasterFlags)
	t.options.AgentFlags = slices.Concat(t.options.AgentFlags, own.AgentFlags)
	t.options.Env = slices.Concat(t.options.Env, own.Env)
	if own.Platform != "" {
		t.options.Platform = own.Platform
	}
	return t.withNamedLab(cmd, spec, func(lab *runner.Lab) error {
		return use(hunt.Side{Lab: lab, ReplayFlags: t.repeated()})
	})
}

func (c *compareFlags) compare(cmd *cobra.Command, old, current hunt.Side) error {
	if err := c.verdict.makeFolder(); err != nil {
		return err
	}
	folder, progress := c.verdict.out, newProgressLine(cmd.ErrOrStderr())
	c.plan.Out, c.plan.Progress = folder, progress.show
	progress.show(runner.Progress{
		News: fmt.Sprintf("Comparing %s with %s, seed %d.",
			old.Lab.Target.Info().Name, current.Lab.Target.Info().Name, c.plan.Seed),
	})
	result := hunt.Compare(cmd.Context(), old, current, c.plan)
	progress.clear()
	if err := result.Publish(folder); err != nil {
		result.Problem, folder = fmt.Sprintf("the report could not be saved: %v", err), ""
	}
	result.WriteText(cmd.OutOrStdout(), folder)
	return exitWith(result.ExitCode())
}

// withNamedLab is withLab for a target that is an argument. An empty one, as from an unset variable, has no default.
func (t *targetFlags) withNamedLab(cmd *cobra.Command, spec string, use func(*runner.Lab) error) error {
	if t.spec = spec; spec == "" {
		return usageError(errors.New("a target is empty; name one such as docker:IMAGE or local:PREFIX"))
	}
	return t.withLab(cmd, use)
}
