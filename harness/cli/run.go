package cli

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/spf13/cobra"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

func init() { commands = append(commands, runCommand, replayCommand, judgeCommand) }

// playFlags are the flags that run and replay share.
type playFlags struct {
	target  targetFlags
	verdict verdictFlags
	plan    runner.Plan
	result  *report.Report // once the plan has been played
}

func (p *playFlags) register(cmd *cobra.Command) {
	p.target.register(cmd.Flags())
	p.verdict.register(cmd.Flags())
	cmd.Flags().BoolVar(&p.plan.FailFast, "fail-fast", false, "stop at the first failure")
}

// play runs the plan, once adjust has seen the target's known defects in it.
func (p *playFlags) play(cmd *cobra.Command, adjust func(runner.Plan) runner.Plan) error {
	defects, err := p.verdict.load()
	if err != nil {
		return err
	}
	return p.target.withLab(cmd, func(lab *runner.Lab) error {
		if err := p.verdict.makeFolder(); err != nil {
			return err
		}
		plan, progress := p.plan, newProgressLine(cmd.ErrOrStderr())
		plan.Choice, plan.Strict, plan.Out = p.verdict.choice, p.verdict.strict, p.verdict.out
		plan.Known = runner.KnownFor(defects, lab.Target.Info())
		plan.ReplayFlags = p.target.repeated()
		plan.Progress = progress.show
		subject := (&report.Report{Target: lab.Target.Info()}).Subject()
		progress.show(runner.Progress{News: fmt.Sprintf("Testing %s%s.", subject, report.SeedNote(plan.Seed))})
		r := runner.Run(cmd.Context(), lab, adjust(plan))
		progress.clear()
		p.result = r
		return p.verdict.conclude(cmd, r)
	})
}

func runCommand() *cobra.Command {
	var p playFlags
	var noPinned bool
	var folders []string
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Play the pinned cases, then generated ones",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if p.plan.Pinned, err = loadCases(folders); err != nil {
				return err
			}
			if err := settleLimits(cmd, &p.plan); err != nil {
				return usageError(err)
			}
			return p.play(cmd, func(plan runner.Plan) runner.Plan {
				if noPinned {
					return plan
				}
				plan.Pinned = append(cases.Pinned(), plan.Pinned...)
				return runner.WithKnownCases(plan)
			})
		},
	}
	p.register(cmd)
	flags := cmd.Flags()
	flags.Uint64Var(&p.plan.Seed, "seed", 0, "generate the cases of an earlier run again (default random)")
	flags.IntVar(&p.plan.Cases, "cases", runner.DefaultCases,
		"how many cases to generate; no limit if only --duration is given")
	flags.DurationVar(&p.plan.Duration, "duration", 0, "generate cases for this long, such as 5m")
	flags.BoolVar(&noPinned, "no-pinned", false, "leave out the built-in pinned cases")
	flags.StringArrayVar(&folders, "pinned", nil, "also play the cases in this `DIR` or file")
	flags.Var(&p.plan.Shard, "shard", "play only part `I/N` of the cases; needs --seed")
	return cmd
}

var errShardNeedsSeed = errors.New("--shard needs --seed, and the same one for every shard")

func settleLimits(cmd *cobra.Command, plan *runner.Plan) error {
	given := cmd.Flags().Changed
	switch {
	case plan.Cases < 0 || plan.Duration < 0:
		return errors.New("--cases and --duration must not be negative")
	case given("shard") && !given("seed"):
		return errShardNeedsSeed
	case given("duration") && plan.Duration > 0 && !given("cases"):
		plan.Cases = 0
	}
	if !given("seed") {
		plan.Seed = uint64(rand.Uint32())
	}
	return nil
}

func loadCases(names []string) ([]cases.Case, error) {
	all, err := runner.LoadCases(names, nil)
	return all, usageError(err)
}

func replayCommand() *cobra.Command {
	var p playFlags
	cmd := &cobra.Command{
		Use:   "replay CASE...",
		Short: "Play saved or pinned cases",
		Long: "Play cases: files, folders of them, or the names of pinned cases. " +
			"Each is told step by step, and its history is saved. A case that cannot be played as it is written, " +
			"or does not reach the properties in its checks, is inconclusive.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if p.plan.Repeat < 1 {
				return usageError(errors.New("--repeat must be at least 1"))
			}
			if p.plan.Pinned, err = loadCases(args); err != nil {
				return err
			}
			return p.play(cmd, runner.AsReplay)
		},
	}
	p.register(cmd)
	cmd.Flags().IntVar(&p.plan.Repeat, "repeat", 1, "play each case this many times")
	return withGitBisect(cmd, &p)
}

func judgeCommand() *cobra.Command {
	var v verdictFlags
	cmd := &cobra.Command{
		Use:   "judge HISTORY...",
		Short: "Judge saved histories, with no cluster",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			defects, err := v.load()
			if err != nil {
				return err
			}
			if err := v.makeFolder(); err != nil {
				return err
			}
			r, err := runner.JudgeFiles(args, v.choice, defects, v.strict, v.out)
			if err != nil {
				return usageError(errors.Join(err, report.Abandon(v.out)))
			}
			return v.conclude(cmd, r)
		},
	}
	v.register(cmd.Flags())
	return cmd
}
