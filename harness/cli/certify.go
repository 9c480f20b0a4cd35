package cli

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/mesoscheck/mesoscheck/harness/internal/certify"
	"github.com/mesoscheck/mesoscheck/harness/internal/render"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
)

func init() { commands = append(commands, certifyCommand, verifyCommand) }

func certifyCommand() *cobra.Command {
	var target targetFlags
	var o certify.Options
	cmd := &cobra.Command{
		Use:   "certify",
		Short: "Run the fixed plan, and write a bundle of evidence",
		Long: "Run the fixed certification plan, and write a bundle that anyone can check with 'mesoscheck verify'. " +
			"Known defects count as failures.\n\n" +
			"Exit status: 0 conformant, 1 not conformant, 2 bad usage, 3 incomplete.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := settleFreshSeed(cmd, &o); err != nil {
				return usageError(err)
			}
			return target.withLab(cmd, func(lab *runner.Lab) (err error) {
				if err := certify.CheckConfiguration(lab); err != nil {
					return usageError(err)
				}
				if o.Out, err = report.NewFolder(o.Out); err != nil {
					return usageError(err)
				}
				progress := newProgressLine(cmd.ErrOrStderr())
				o.Flags, o.Progress = target.repeated(), progress.show
				progress.show(runner.Progress{
					News: fmt.Sprintf("Testing %s, fresh seed %d.",
						(&report.Report{Target: lab.Target.Info()}).Subject(), o.Seed),
				})
				r, err := certify.Run(cmd.Context(), lab, o)
				progress.clear()
				if err != nil {
					return fmt.Errorf("the bundle in %s could not be finished: %w", o.Out, err)
				}
				return concludeBundle(cmd, r, o.Out)
			})
		},
	}
	flags := cmd.Flags()
	target.register(flags)
	flags.StringVar(&o.Out, "out", "", "an empty or new `DIR` for the bundle (default a new folder in mesoscheck-out)")
	flags.StringVar(&o.Product.Name, "product", "", "the product's `NAME`")
	flags.StringVar(&o.Product.Vendor, "vendor", "", "the vendor's `NAME`")
	flags.StringVar(&o.Product.Version, "product-version", "", "the product's `VERSION`")
	flags.Uint32Var(&o.Seed, "seed", 0,
		"the fresh seed, to repeat a certification or to share one among shards (default random)")
	flags.Var(&o.Shard, "shard", "play only part `I/N` of the plan, for 'mesoscheck merge' to join; needs --seed")
	return cmd
}

func settleFreshSeed(cmd *cobra.Command, o *certify.Options) error {
	switch given := cmd.Flags().Changed; {
	case given("seed") && o.Seed <= certify.FixedSeed:
		return fmt.Errorf("--seed must be above %d, which is the plan's fixed seed", certify.FixedSeed)
	case given("shard") && !given("seed"):
		return errShardNeedsSeed
	case !given("seed"):
		o.Seed = math.MaxUint32 - rand.Uint32N(math.MaxUint32-certify.FixedSeed)
	}
	return nil
}

// concludeBundle prints the verdicts of a bundle, and returns its exit status.
func concludeBundle(cmd *cobra.Command, r *report.Report, folder string) error {
	certify.WriteText(cmd.OutOrStdout(), r)
	fmt.Fprintln(cmd.OutOrStdout(), "Report:", report.Printable(filepath.Join(folder, render.HTMLFile)))
	return exitWith(r.ExitCode())
}

// mergeBundles joins the shards of a certification.
func mergeBundles(cmd *cobra.Command, folders []string, out string) error {
	out, err := report.NewFolder(out)
	if err != nil {
		return usageError(err)
	}
	r, err := certify.Merge(folders, out)
	if err != nil {
		return usageError(err)
	}
	return concludeBundle(cmd, r, out)
}

func verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify DIR",
		Short: "Check a certification's bundle, with no cluster",
		Long: "Check a bundle's checksums and that its plan is complete, judge every history again, " +
			"and compare the verdicts.\n\n" +
			"Exit status: 0 the evidence supports the verdict, whichever that is; 1 it does not; " +
			"2 the bundle cannot be read.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := certify.Verify(args[0])
			if errors.Is(err, certify.ErrUnsupported) {
				return &exitError{report.ExitFailed, err}
			} else if err != nil {
				return usageError(err)
			}
			r.WriteText(cmd.OutOrStdout())
			fmt.Fprintf(cmd.OutOrStdout(),
				"\nVerified: the %d histories lead to the verdict %q. "+
					"This does not show who recorded them, or on what.\n", r.Cases, r.Certificate.Verdict)
			return nil
		},
	}
}
