package cli

import (
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/mesoscheck/mesoscheck/harness/internal/access"
	"github.com/mesoscheck/mesoscheck/harness/internal/doctor"
)

type doctorFlags struct {
	master  string
	json    bool
	access  access.Options
	examine doctor.Options
}

func init() { commands = append(commands, doctorCommand) }

func doctorCommand() *cobra.Command {
	var f doctorFlags
	command := &cobra.Command{
		Use:   "doctor --master URL [--framework NAME]",
		Short: "Explain why a framework on a live cluster gets no offers",
		Long: `Doctor samples a live cluster's operator API for a few seconds, then ranks the causes
that keep offers from a framework, each with its evidence and remedy.

It sends only reads and subscribes no framework. It exits 0 whether or not it finds a cause.`,
		Example: "  mesoscheck doctor --master http://127.0.0.1:5050 --framework marathon",
		Args:    func(_ *cobra.Command, args []string) error { return f.check(args) },
		RunE:    func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	flags.StringVar(&f.master, "master", "", "the `URL` of any master of the cluster")
	flags.StringVar(&f.examine.Framework, "framework", "", "the `NAME` or id of a framework (default: all)")
	flags.DurationVar(&f.examine.Duration, "duration", doctor.DefaultDuration, "how long to sample")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	f.access.AddFlags(flags)
	return command
}

// check does not quote a stray argument, which may be a URL with credentials.
func (f *doctorFlags) check(args []string) error {
	switch {
	case len(args) > 0:
		return usageError(errors.New("doctor takes no arguments; use --master URL and --framework NAME"))
	case f.master == "":
		return usageError(errors.New("name the cluster with --master http://HOST:PORT"))
	case f.examine.Duration < doctor.ShortestDuration:
		return usageError(errors.New("--duration must be at least " + doctor.ShortestDuration.String()))
	}
	return nil
}

func (f *doctorFlags) run(command *cobra.Command) error {
	connection, err := access.Connect(command.Context(), f.master, f.access)
	if errors.Is(err, access.ErrUsage) {
		return usageError(err)
	} else if err != nil {
		return err
	}
	defer connection.Close()
	report, err := doctor.Examine(command.Context(), connection.URL, connection.Transport, f.examine)
	if errors.Is(err, doctor.ErrNoSuchFramework) {
		return usageError(err)
	} else if err != nil {
		return err
	}
	return f.write(command.OutOrStdout(), report)
}

func (f *doctorFlags) write(out io.Writer, report *doctor.Report) error {
	if !f.json {
		return report.WriteText(out)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
