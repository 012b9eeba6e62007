package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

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

// checkOutputs is called before the work starts. It refuses an output that is
// one of the inputs or the config file, by any name, one inside an input that is
// a folder, as a Measurement Set is, one that exists unless
// --overwrite is given, and one that could not be written. It leaves nothing behind.
func checkOutputs(cmd *cobra.Command, outputs, inputs []string) error {
	config, _ := cmd.Flags().GetString("config")
	inputs = append([]string{config}, inputs...)
	for _, output := range outputs {
		for _, input := range inputs {
			if sameFile(input, output) {
				return fmt.Errorf("the output %s would replace the input %s: choose another name", output, input)
			}
			if inside(input, output) {
				return fmt.Errorf("the output %s would lie inside the input %s: choose another folder", output, input)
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

// inside reports whether writing path would make or replace anything under
// folder. It walks the path as the system does, through links and "..".
func inside(folder, path string) bool {
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd()
		path = here + string(filepath.Separator) + path
	}
	under := func(at string) bool {
		for ; !sameFile(folder, at); at = filepath.Dir(at) {
			if at == filepath.Dir(at) {
				return false
			}
		}
		return true
	}
	volume := filepath.VolumeName(path)
	at := volume + string(filepath.Separator)
	names := strings.Split(filepath.ToSlash(path[len(volume):]), "/")
	for _, name := range names[:len(names)-1] {
		at = filepath.Join(at, name)
		if target, err := filepath.EvalSymlinks(at); err == nil {
			at = target
		} else if under(at) {
			return true
		}
	}
	// A subtable may be a link to somewhere else, so the path as typed counts too.
	return under(at) || under(filepath.Dir(filepath.Clean(path)))
}
