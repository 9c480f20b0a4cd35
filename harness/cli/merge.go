package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mesoscheck/mesoscheck/harness/internal/certify"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

func init() { commands = append(commands, mergeCommand) }

func mergeCommand() *cobra.Command {
	var v verdictFlags
	cmd := &cobra.Command{
		Use:   "merge DIR...",
		Short: "Join the shards of a run or of a certification",
		Long: "Join the shards of a run or of a certification, and exit as the whole run would have. " +
			"A missing, repeated or mismatched shard is refused.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, folders []string) error {
			if slices.ContainsFunc(folders, certify.IsBundle) {
				return mergeBundles(cmd, folders, v.out)
			}
			parts, err := report.LoadParts(folders)
			if err != nil {
				return usageError(err)
			}
			if err := v.makeFolder(); err != nil {
				return err
			}
			r, err := parts.Merge(v.out)
			if err != nil {
				return usageError(errors.Join(err, report.Abandon(v.out)))
			}
			return v.conclude(cmd, r)
		},
	}
	v.registerOutput(cmd.Flags())
	return cmd
}
