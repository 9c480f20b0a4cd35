package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/hunt"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

func init() { commands = append(commands, bisectCommand) }

func bisectCommand() *cobra.Command {
	var target targetFlags
	var b hunt.Bisection
	cmd := &cobra.Command{
		Use:   "bisect CASE TARGET TARGET...",
		Short: "Find the first target at which the result of a case changes",
		Long: "Find the first of some targets, given oldest first, at which the result of a case changes. " +
			"One that cannot play the case is skipped.\n\n" +
			"Exit status: 0 it was found, 1 the result never changes, 2 bad usage or input, " +
			"3 skipped targets leave it open.",
		Args: cobra.MinimumNArgs(3),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			b.Targets = args[1:]
			if b.Case, err = loadOneCase(args[0]); err != nil {
				return err
			}
			if err := checkBisection(b, target); err != nil {
				return usageError(err)
			}
			return bisect(cmd, &b, target)
		},
	}
	target.registerOptions(cmd.Flags())
	cmd.Flags().IntVar(&b.Repeat, "repeat", hunt.DefaultRepeat,
		"how often to play the case on a target in looking for a first failure")
	return cmd
}

func loadOneCase(name string) (cases.Case, error) {
	all, err := loadCases([]string{name})
	if err != nil {
		return cases.Case{}, err
	} else if len(all) != 1 {
		return cases.Case{}, usageError(fmt.Errorf("%s holds %d cases; name one", name, len(all)))
	}
	return all[0], nil
}

// checkBisection refuses at the start what would otherwise only have targets skipped.
func checkBisection(b hunt.Bisection, target targetFlags) error {
	if b.Repeat < 1 {
		return errors.New("--repeat must be at least 1")
	}
	for _, target.spec = range b.Targets {
		if err := errors.Join(cluster.Check(target.spec, target.options), target.resolve()); err != nil {
			return err
		}
	}
	return nil
}

func bisect(cmd *cobra.Command, b *hunt.Bisection, target targetFlags) error {
	say := func(text any) { fmt.Fprintln(cmd.OutOrStdout(), report.PrintableLines(fmt.Sprint(text))) }
	var simulated, skipped bool
	b.Progress = func(p hunt.Probe) { skipped = skipped || p.Skipped != nil; say(p) }
	b.WithLab = func(spec string, use func(*runner.Lab) error) error {
		return target.withNamedLab(cmd, spec, func(lab *runner.Lab) error {
			simulated = simulated || lab.Target.Info().Simulator
			return use(lab)
		})
	}
	boundary, err := b.Find(cmd.Context())
	if err == nil {
		say(boundary)
	}
	if simulated {
		say(hunt.SimulatorNotice)
	}
	switch {
	case errors.Is(err, hunt.ErrNoChange) && !skipped:
		return &exitError{report.ExitFailed, err}
	case err == nil && len(boundary.Between) > 0:
		return exitWith(report.ExitInconclusive)
	}
	return err
}

// withGitBisect gives the replay command a flag that makes it exit as "git bisect run" expects.
func withGitBisect(cmd *cobra.Command, p *playFlags) *cobra.Command {
	const flag = "git-bisect"
	on := cmd.Flags().Bool(flag, false,
		"exit for 'git bisect run': 0 good, 1 bad (known defects too), 125 cannot tell, 128 stop")
	// Git would take the status of a usage error for "bad", and blame a commit for a typing mistake.
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if *on || slices.Contains(os.Args, "--"+flag) {
			return &exitError{hunt.GitStop, err}
		}
		return err
	})
	checkArgs, replay := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := checkArgs(cmd, args); err != nil {
			return cmd.FlagErrorFunc()(cmd, err)
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*on {
			return replay(cmd, args)
		}
		if p.target.spec == "" && os.Getenv("MESOSCHECK_TARGET") == "" {
			return &exitError{
				hunt.GitStop, errors.New("--git-bisect needs --target: the simulator is the same at every commit"),
			}
		}
		p.verdict.strict = true
		return p.forGit(cmd, replay(cmd, args))
	}
	return cmd
}

// forGit translates the end of a replay.
func (p *playFlags) forGit(cmd *cobra.Command, err error) error {
	exit := &exitError{cause: err}
	errors.As(err, &exit)
	switch mistake := cluster.Check(p.target.spec, p.target.options); {
	case cmd.Context().Err() != nil, exit.status == report.ExitUsage, mistake != nil:
		return &exitError{hunt.GitStop, exit.cause}
	case p.result == nil:
		return &exitError{hunt.GitSkip, exit.cause}
	}
	return exitWith(hunt.GitStatus(p.result, p.plan.Pinned))
}
