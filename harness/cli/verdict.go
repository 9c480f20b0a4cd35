package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
	"github.com/mesoscheck/mesoscheck/harness/internal/runner"
	"github.com/mesoscheck/mesoscheck/properties"
)

// verdictFlags are the flags of every command that judges and reports.
type verdictFlags struct {
	choice     runner.Choice
	knownFiles []string
	strict     bool
	out        string
	verbose    bool
}

func (v *verdictFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVar(&v.choice.Only, "only", nil, "judge only the properties whose id matches this `GLOB`")
	flags.StringSliceVar(&v.choice.Skip, "skip", nil, "leave out the properties whose id matches this `GLOB`")
	flags.StringSliceVar(&v.choice.Require, "require", nil,
		"exit 3 unless the properties that match this `GLOB` are exercised")
	flags.StringArrayVar(&v.knownFiles, "known", nil, "a `FILE` that adds or retracts known defects")
	flags.BoolVar(&v.strict, "strict", false, "fail on known defects and advisory properties too")
	v.registerOutput(flags)
}

func (v *verdictFlags) registerOutput(flags *pflag.FlagSet) {
	flags.StringVar(&v.out, "out", "", "an empty or new `DIR` for the report (default a new folder in mesoscheck-out)")
	flags.BoolVarP(&v.verbose, "verbose", "v", false, "list every property, passes too")
}

// load checks the choice of properties, and reads the known defects.
func (v *verdictFlags) load() (known.List, error) {
	catalogue := properties.Catalogue()
	list, err := runner.LoadKnown(v.knownFiles, catalogue)
	return list, usageError(errors.Join(v.choice.Check(catalogue), err))
}

func (v *verdictFlags) makeFolder() (err error) {
	v.out, err = report.NewFolder(v.out)
	return usageError(err)
}

// conclude saves and prints a report, and returns its exit status.
func (v *verdictFlags) conclude(cmd *cobra.Command, r *report.Report) error {
	folder := v.out
	if err := runner.Publish(r, folder); err != nil {
		r.Problem, folder = fmt.Sprintf("the report could not be saved: %v", err), ""
	}
	r.WriteText(cmd.OutOrStdout(), folder, v.verbose)
	return exitWith(r.ExitCode())
}
