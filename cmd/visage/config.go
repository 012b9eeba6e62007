package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/visage/visage"
)

func init() { register(newConfigCommand) }

func newConfigCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "config",
		Short:   "Print the built-in config.yaml: every key, its default, and the presets",
		Example: `  visage config > mine.yaml`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), visage.Config)
			return err
		},
	}
}
