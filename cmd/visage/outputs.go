package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

// addOutputFlags adds -o, which checkOutputs's caller reads with outputFlag, and --overwrite.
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

// checkOutputs is called before the work starts. It refuses an output that is
// one of the inputs or the config file, by any name, one that exists unless
// --overwrite is given, and one that could not be written. It leaves nothing behind.
func checkOutputs(cmd *cobra.Command, outputs, inputs []string) error {
	overwrite, _ := cmd.Flags().GetBool("overwrite")
	config, _ := cmd.Flags().GetString("config")
	inputs = append([]string{config}, inputs...)
	for _, output := range outputs {
		for _, input := range inputs {
			if sameFile(input, output) {
				return fmt.Errorf("the output %s would replace the input %s: choose another -o", output, input)
			}
		}
	}
	writable := map[string]bool{}
	for _, output := range outputs {
		if err := checkExisting(output, overwrite); err != nil {
			return err
		}
		if folder := filepath.Dir(output); !writable[folder] {
			if err := checkWritable(folder); err != nil {
				return fmt.Errorf("cannot write %s: %w", output, err)
			}
			writable[folder] = true
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

func checkExisting(output string, overwrite bool) error {
	info, err := os.Lstat(output)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot write %s: %w", output, errors.Unwrap(err))
	case !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0:
		return fmt.Errorf("%s exists and is not a plain file: choose another -o", output)
	case !overwrite:
		return fmt.Errorf("%s exists: give --overwrite to replace it, or choose another -o", output)
	}
	return nil
}

// checkWritable tries to write in folder or, if that is yet to be made, in its nearest parent.
func checkWritable(folder string) error {
	probe, err := os.CreateTemp(folder, ".visage-*")
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(folder) != folder {
		if _, err := os.Lstat(folder); err != nil {
			return checkWritable(filepath.Dir(folder))
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", folder, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
