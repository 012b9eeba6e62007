package main

import (
	"fmt"
	"os"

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

func overwriteFlag(cmd *cobra.Command) bool {
	overwrite, _ := cmd.Flags().GetBool("overwrite")
	return overwrite
}

// checkOutputs is called before the work starts. It refuses an output that is
// one of the inputs or the config file, by any name, one that exists unless
// --overwrite is given, and one that could not be written. It leaves nothing behind.
func checkOutputs(cmd *cobra.Command, outputs, inputs []string) error {
	config, _ := cmd.Flags().GetString("config")
	inputs = append([]string{config}, inputs...)
	for _, output := range outputs {
		for _, input := range inputs {
			if sameFile(input, output) {
				return fmt.Errorf("the output %s would replace the input %s: choose another -o", output, input)
			}
		}
	}
	return atomicfile.Check(overwriteFlag(cmd), outputs...)
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
