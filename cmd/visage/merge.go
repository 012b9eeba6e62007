package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/options"
)

func init() { register(newMergeCommand) }

func newMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge PREFIX",
		Short: "Join the shards of a job into its products, or name those that are missing",
		Long: `Join the parts that visage image --shard left in PREFIX-parts/, write the
products that one run would have written, and remove the parts.

The parts record the inputs and the settings. The inputs must still be there.`,
		Example: `  visage image obs.uvfits -o out/m87 --shard 1/2
  visage image obs.uvfits -o out/m87 --shard 2/2
  visage merge out/m87`,
		Args: oneArgument("the prefix that the shards had after -o"),
		RunE: func(cmd *cobra.Command, args []string) error { return runMerge(cmd, args[0]) },
	}
	cmd.Flags().Bool("overwrite", false, "replace existing outputs")
	addOptionFlags(cmd, new(imaging.DefaultSettings()), "memory", "temp-dir") // it may run on another machine
	return cmd
}

func runMerge(cmd *cobra.Command, prefix string) error {
	stored, err := imaging.ReadStoredJob(prefix)
	if err != nil {
		return err
	}
	if err := applyMergeFlags(cmd, &stored.Settings); err != nil {
		return err
	}
	// If the folder is gone, the project has moved, and the user is in its new place.
	if _, err := os.Stat(stored.Folder); err == nil && !atomicfile.SameFile(".", stored.Folder) {
		if prefix, err = filepath.Abs(prefix); err != nil {
			return err
		}
		if err := os.Chdir(stored.Folder); err != nil {
			return err
		}
	}
	j := imageJob{Order: stored.Order, prefix: prefix}
	if err := j.checkOutputs(cmd); err != nil {
		return err
	}
	parts, err := stored.OpenToMerge(prefix)
	if err != nil {
		return err
	}
	return j.finish(cmd, parts)
}

func applyMergeFlags(cmd *cobra.Command, s *imaging.Settings) (err error) {
	given := typedFlags(cmd)
	if err = options.Apply(s, given); err == nil && given["temp-dir"] != nil && s.TempDir != "" {
		s.TempDir, err = filepath.Abs(s.TempDir) // the merge moves to the job's folder
	}
	return cmp.Or(err, s.Validate())
}
