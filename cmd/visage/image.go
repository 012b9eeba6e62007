package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/uvdata"
)

func init() { register(newImageCommand) }

const never = time.Duration(math.MaxInt64)

// imageFlags are the flags of image and submit that are not settings.
type imageFlags struct {
	selection       uvdata.Selection
	each            bool
	checkpointAfter time.Duration
	shard           imaging.Shard
}

func newImageCommand() *cobra.Command {
	var flags imageFlags
	cmd := &cobra.Command{
		Use:   "image INPUT... -o PREFIX",
		Short: "Make images from calibrated visibilities",
		Long: `Make images from calibrated visibilities of one field or one mosaic.

With no other flag, visage chooses the cell, the size and CLEAN's depth, runs
CLEAN and then the diffusion sampler, and compares the two. It writes
PREFIX-image.fits and its companions, PREFIX-preview.png and PREFIX-summary.json.`,
		Example: `  visage image obs.uvfits -o out/m87
  visage image obs.uvfits -o out/m87 --method multiscale --size 1024 --cell 0.1mas`,
		RunE: func(cmd *cobra.Command, inputs []string) error { return runImage(cmd, inputs, flags) },
	}
	addImageFlags(cmd, &flags)
	addShardFlag(cmd, &flags.shard)
	return cmd
}

// addImageFlags adds the flags that image and submit share.
func addImageFlags(cmd *cobra.Command, flags *imageFlags) {
	addOutputFlags(cmd, "prefix of the files to write, such as out/m87")
	addSelectionFlags(cmd, &flags.selection)
	addMosaicFlags(cmd, &flags.selection)
	addLineFlags(cmd, &flags.selection)
	addPresetFlag(cmd)
	addOptionFlags(cmd, new(imaging.DefaultSettings()))
	cmd.Flags().BoolVar(&flags.each, "each", false, "image each input alone, into PREFIX/NAME/, and list the results in PREFIX-survey.json")
	flags.checkpointAfter = imaging.DefaultCheckpointAfter
	help := fmt.Sprintf("`time` from which a run keeps its work in PREFIX-parts/, to resume from, or never (default %v)", imaging.DefaultCheckpointAfter)
	cmd.Flags().Func("checkpoint-after", help, func(text string) (err error) {
		if flags.checkpointAfter = never; !strings.EqualFold(text, "never") {
			flags.checkpointAfter, err = options.ParseDuration(text)
		}
		return err
	})
}

func addShardFlag(cmd *cobra.Command, shard *imaging.Shard) {
	cmd.Flags().Func("shard", "do only share `i/n` of the inputs of --each, a cube's planes or the samples, for visage merge", func(text string) (err error) {
		*shard, err = imaging.ParseShard(text)
		return err
	})
}

func runImage(cmd *cobra.Command, inputs []string, flags imageFlags) error {
	j, err := readJob(cmd, inputs, flags)
	if err != nil {
		return err
	}
	return j.start(cmd, flags.shard)
}
