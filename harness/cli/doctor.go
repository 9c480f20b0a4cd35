package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mesoscheck/mesoscheck/harness/internal/access"
	"github.com/mesoscheck/mesoscheck/harness/internal/doctor"
)

type doctorFlags struct {
	master  string
	dump    string
	json    bool
	access  access.Options
	examine doctor.Options
}

func init() { commands = append(commands, doctorCommand) }

func doctorCommand() *cobra.Command {
	var f doctorFlags
	command := &cobra.Command{
		Use:   "doctor (--master URL | --dump FILE) [--framework NAME]",
		Short: "Explain why a framework gets no offers",
		Long: `Doctor samples a live cluster's operator API for a few seconds, then ranks the causes
that keep offers from a framework, each with its evidence and remedy. It can also read
a saved answer to /state or GET_STATE, which shows less.

It sends only reads and subscribes no framework. It exits 0 whether or not it finds a cause.`,
		Example: "  mesoscheck doctor --master http://127.0.0.1:5050 --framework marathon\n" +
			"  mesoscheck doctor --dump state.json",
		Args: f.check,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	flags.StringVar(&f.master, "master", "", "the `URL` of any master of the cluster")
	flags.StringVar(&f.dump, "dump", "",
		"a `FILE` with a master's /state or GET_STATE in JSON, or - for standard input")
	flags.StringVar(&f.examine.Framework, "framework", "", "the `NAME` or id of a framework (default: all)")
	flags.DurationVar(&f.examine.Duration, "duration", doctor.DefaultDuration, "how long to sample")
	flags.BoolVar(&f.json, "json", false, "print the report as JSON")
	f.access.AddFlags(flags)
	return command
}

// check does not quote a stray argument, which may be a URL with credentials.
func (f *doctorFlags) check(command *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return usageError(errors.New(
			"doctor takes no arguments; use --master URL or --dump FILE, and --framework NAME"))
	case f.dump != "":
		return onlyDumpFlags(command)
	case f.master == "":
		return usageError(errors.New(
			"name the cluster with --master http://HOST:PORT, or its saved state with --dump FILE"))
	case f.examine.Duration < doctor.ShortestDuration:
		return usageError(errors.New("--duration must be at least " + doctor.ShortestDuration.String()))
	}
	return nil
}

func onlyDumpFlags(command *cobra.Command) (err error) {
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains([]string{"dump", "framework", "json"}, flag.Name) {
			err = usageError(fmt.Errorf("--%s is for a live cluster, and cannot go with --dump", flag.Name))
		}
	})
	return err
}

func (f *doctorFlags) run(command *cobra.Command) error {
	examine := f.examineMaster
	if f.dump != "" {
		examine = f.examineDump
	}
	report, err := examine(command.Context())
	if errors.Is(err, access.ErrUsage) || errors.Is(err, doctor.ErrNoSuchFramework) ||
		errors.Is(err, doctor.ErrBadDump) {
		return usageError(err)
	} else if err != nil {
		return err
	}
	return f.write(command.OutOrStdout(), report)
}

func (f *doctorFlags) examineMaster(ctx context.Context) (*doctor.Report, error) {
	connection, err := access.Connect(ctx, f.master, f.access)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	return doctor.Examine(ctx, connection.URL, connection.Transport, f.examine)
}

func (f *doctorFlags) examineDump(context.Context) (*doctor.Report, error) {
	if f.dump == "-" {
		return doctor.ExamineDump(os.Stdin, "standard input", f.examine.Framework)
	}
	if strings.Contains(f.dump, "://") { // It may hold credentials, so it is not quoted.
		return nil, usageError(errors.New("--dump takes a file; give a URL to --master"))
	}
	file, err := os.Open(f.dump)
	if err != nil {
		return nil, usageError(err)
	}
	defer file.Close()
	return doctor.ExamineDump(file, f.dump, f.examine.Framework)
}

func (f *doctorFlags) write(out io.Writer, report *doctor.Report) error {
	if !f.json {
		return report.WriteText(out)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
