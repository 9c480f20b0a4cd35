package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mesoscheck/mesoscheck/harness/internal/cluster"
	"github.com/mesoscheck/mesoscheck/harness/internal/report"
)

func init() { commands = append(commands, imageCommand, cleanCommand) }

func imageCommand() *cobra.Command {
	var tag string
	cmd := &cobra.Command{
		Use:   "image PREFIX --tag TAG",
		Short: "Pack an installed Mesos into a Docker image, with no registry or base image",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cluster.PackImage(cmd.Context(), args[0], tag, cmd.ErrOrStderr()); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Test it with: mesoscheck run --target docker:"+report.Printable(tag))
			return nil
		},
	}
	cmd.Flags().StringVar(&tag, "tag", "", "the name of the image")
	_ = cmd.MarkFlagRequired("tag") // it fails only for a flag that is not defined
	return cmd
}

func cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clean",
		Short: "Remove what killed runs left behind",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			removed, err := cluster.Clean(cmd.Context())
			for _, name := range removed {
				fmt.Fprintln(cmd.OutOrStdout(), "removed", report.Printable(name))
			}
			if len(removed) == 0 && err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Nothing was left behind.")
			}
			return err
		},
	}
}
