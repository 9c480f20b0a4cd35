package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mesoscheck/mesoscheck/cases"
	"github.com/mesoscheck/mesoscheck/fixtures/known"
	"github.com/mesoscheck/mesoscheck/fixtures/simmesos"
	"github.com/mesoscheck/mesoscheck/internal/yamlfile"
	"github.com/mesoscheck/mesoscheck/properties"
)

func init() { commands = append(commands, listCommand, explainCommand) }

func listCommand() *cobra.Command {
	var asJSON, faults, pinned bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the properties, the simulator's faults or the pinned cases",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var rows [][]string
			switch {
			case faults:
				for _, f := range simmesos.Faults() {
					rows = append(rows, []string{f.Name, f.Property, f.Description})
				}
				return writeRows(cmd.OutOrStdout(), asJSON, []string{"name", "property", "description"}, rows)
			case pinned:
				for _, c := range cases.Pinned() {
					rows = append(rows, []string{c.Name, strings.TrimSpace(c.About)})
				}
				return writeRows(cmd.OutOrStdout(), asJSON, []string{"name", "about"}, rows)
			}
			for _, p := range properties.Catalogue() {
				rows = append(rows, []string{p.ID, p.Level(), p.Guarantee})
			}
			return writeRows(cmd.OutOrStdout(), asJSON, []string{"id", "level", "guarantee"}, rows)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&faults, "faults", false,
		"list the faults for --target sim:FAULT, each with the property that catches it")
	cmd.Flags().BoolVar(&pinned, "pinned", false, "list the pinned cases")
	cmd.MarkFlagsMutuallyExclusive("faults", "pinned")
	return cmd
}

func writeRows(w io.Writer, asJSON bool, columns []string, rows [][]string) error {
	slices.SortFunc(rows, slices.Compare)
	if !asJSON {
		table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
		for _, row := range rows {
			fmt.Fprintln(table, strings.Join(row, "\t"))
		}
		return table.Flush()
	}
	objects := make([]map[string]string, len(rows))
	for i, row := range rows {
		objects[i] = map[string]string{}
		for n, column := range columns {
			objects[i][column] = row[n]
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(objects)
}

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain PROPERTY|DEFECT",
		Short: "Say what a property guarantees and what breaks it, or which versions have a known defect",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var ids []string
			for _, p := range properties.Catalogue() {
				if ids = append(ids, p.ID); strings.EqualFold(p.ID, args[0]) {
					explain(cmd.OutOrStdout(), p)
					return nil
				}
			}
			for _, d := range known.Apache() {
				ids = append(ids, d.ID)
				if strings.EqualFold(d.ID, args[0]) || d.Ticket != "" && strings.EqualFold(d.Ticket, args[0]) {
					explainDefect(cmd.OutOrStdout(), d)
					return nil
				}
			}
			return usageError(errors.New("the property or defect " + yamlfile.Unknown(args[0], ids)))
		},
	}
}

func explain(w io.Writer, p properties.Property) {
	fmt.Fprintf(w, "%s (%s)\n%s\n\nSource:       %s\n", p.ID, p.Level(), p.Guarantee, p.Source)
	for _, need := range p.Needs {
		fmt.Fprintf(w, "Needs:        %s\n", need)
	}
	for _, c := range cases.Pinned() {
		if slices.Contains(c.Checks, p.ID) {
			fmt.Fprintf(w, "Pinned case:  %s\n", c.Name)
		}
	}
	for _, d := range known.Apache() {
		if slices.ContainsFunc(d.Signatures, func(s known.Signature) bool { return s.Property == p.ID }) {
			fmt.Fprintf(w, "Known defect: %s: %s\n", d.ID, d.Summary())
		}
	}
	for _, f := range simmesos.Faults() {
		if f.Property == p.ID {
			fmt.Fprintf(w, "See it fail:  mesoscheck run --target sim:%s --only %s --fail-fast\n", f.Name, p.ID)
		}
	}
}

func explainDefect(w io.Writer, d known.Defect) {
	fmt.Fprintf(w, "%s\n%s\n\nVersions:     %s\n", d.ID, d.Summary(), d.Versions())
	for _, s := range d.Signatures {
		fmt.Fprintf(w, "Breaks:       %s\n", s.Property)
	}
	fmt.Fprintf(w, "See it fail:  mesoscheck replay %s --strict --target docker:IMAGE\n", d.Case)
}
