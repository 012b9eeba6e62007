package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/visage/visage/internal/atomicfile"
)

// addOutputFlags adds -o, for outputFlag, and --overwrite, for checkOutputs.
func addOutputFlags(cmd *cobra.Command, help string) {
	cmd.Flags().StringP("output", "o", "", help)
	cmd.Flags().Bool("overwrite", false, "replace existing outputs")
}

// outputFlag returns the value of -o, which is required.
func outputFlag(cmd *cobra.Command) (string, error) {
	output, _ := cmd.Flags().GetString("output")
	if output == "" {
		return "", usageError(cmd, "say where to write with -o")
	}
	return output, nil
}

// prefixFlag is outputFlag for a command that adds the ends of the names.
func prefixFlag(cmd *cobra.Command) (string, error) {
	prefix, err := outputFlag(cmd)
	if err != nil {
		return "", err
	}
	if base := filepath.Base(prefix); os.IsPathSeparator(prefix[len(prefix)-1]) || base == "." || base == ".." {
		return "", fmt.Errorf("-o %s names only a folder: add the start of the files' names, as in %s", prefix, filepath.Join(prefix, "m87"))
	}
	return prefix, nil
}

func overwriteFlag(cmd *cobra.Command) bool {
	overwrite, _ := cmd.Flags().GetBool("overwrite")
	return overwrite
}

// checkOutputs is called before the work starts. It refuses an output that would
// change an input or the config file, one that exists unless --overwrite is
// given, and one that could not be written. It leaves nothing behind.
func checkOutputs(cmd *cobra.Command, outputs, inputs []string) error {
	config, _ := cmd.Flags().GetString("config")
	if err := atomicfile.CheckApart(outputs, append([]string{config}, inputs...)); err != nil {
		return err
	}
	return atomicfile.Check(overwriteFlag(cmd), outputs...)
}
