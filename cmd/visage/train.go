package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/sky"
)

func init() { register(newTrainCommand) }

const checkpointSuffix = ".checkpoint"

// trainFlags are the flags that are not part of the recipe.
type trainFlags struct {
	from, credit string
	resume       bool
	interval     time.Duration
}

// hardware is the part of imaging.Settings that training shares.
type hardware struct {
	Device    string `mapstructure:"device" oneof:"auto cpu cuda"`
	Libraries string `mapstructure:"cuda-libraries" zero:"auto"`
}

func (hardware) Validate() error { return nil }

func hardwareOf(config imaging.Config, preset string) (hardware, error) {
	s, err := config.Settings(preset)
	return hardware{s.Device, s.CUDALibraries}, err
}

func newTrainCommand() *cobra.Command {
	var flags trainFlags
	cmd := &cobra.Command{
		Use:   "train IMAGES... -o PRIOR.safetensors",
		Short: "Train a diffusion prior on FITS images and generated skies",
		Long: `Train a diffusion prior on FITS images or cubes, mixed with generated skies.

The run is saved in PRIOR.safetensors.checkpoint at intervals and when it is
interrupted. Repeat the command with --resume to go on from there.`,
		Example: `  visage train galaxies.fits -o mine.safetensors
  visage train galaxies.fits -o mine.safetensors --resume`,
		RunE: func(cmd *cobra.Command, inputs []string) error { return runTrain(cmd, inputs, flags) },
	}
	addOutputFlags(cmd, "the prior to write")
	recipe, _ := imaging.DefaultConfig().Recipe("") // no preset, so no error
	settings := imaging.DefaultSettings()
	addOptionFlags(cmd, &recipe)
	addOptionFlags(cmd, &settings, "device", "cuda-libraries")
	cmd.Flags().StringVar(&flags.from, "from", "", "start from this prior, or from built-in, and keep its architecture")
	cmd.Flags().StringVar(&flags.credit, "credit", "", "credit and terms of the images, to store in the prior")
	cmd.Flags().BoolVar(&flags.resume, "resume", false, "go on from the checkpoint, with the recipe that it holds")
	cmd.MarkFlagsMutuallyExclusive("from", "resume")
	cmd.Flags().DurationVar(&flags.interval, "checkpoint-every", time.Minute, "time between checkpoints")
	return cmd
}

func runTrain(cmd *cobra.Command, inputs []string, flags trainFlags) error {
	output, err := outputFlag(cmd)
	if err != nil {
		return err
	}
	recipe, err := resolve(cmd, imaging.Config.Recipe)
	if err != nil {
		return err
	}
	where, err := resolve(cmd, hardwareOf)
	if err != nil {
		return err
	}
	checkpoint := output + checkpointSuffix
	state, err := firstState(cmd, recipe, flags, checkpoint)
	if err != nil {
		return err
	}
	state.Credit = cmp.Or(flags.credit, state.Credit)
	outputs := []string{output, checkpoint}
	if flags.resume {
		outputs = outputs[:1]
	}
	if err := checkOutputs(cmd, outputs, append(inputs, flags.from)); err != nil {
		return err
	}
	if len(inputs) == 0 && state.Recipe.Generated < 1 {
		return usageError(cmd, "give FITS images to train on, or --generated 1 to use generated skies alone")
	}
	var images []*sky.Image
	for _, input := range inputs {
		cube, err := fits.ReadImage(input)
		if err != nil {
			return err
		}
		images = append(images, cube.StokesI()...)
	}
	d, err := diffusion.OpenDevice(where.Device, where.Libraries)
	if err != nil {
		return err
	}
	defer func() { _ = d.Close() }() // the results are on the host by then

	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Training %d parameters on %s, with %d images, from step %d to %d\n",
		len(state.Model().Weights), d.Name(), len(images), state.Step, state.Recipe.Steps)
	progress, finish := newProgress(cmd)
	save := func(s *train.State) error {
		finish()
		fmt.Fprintf(out, "Step %d: loss %.5g\n", s.Step, s.Loss)
		return atomicfile.Write(checkpoint, true, s.WriteCheckpoint)
	}
	err = train.Run(cmd.Context(), d, state, images, train.Options{Checkpoint: save, Interval: flags.interval, Progress: progress})
	finish()
	if errors.Is(err, context.Canceled) {
		fmt.Fprintf(out, "Saved %s; add --resume to go on\n", checkpoint)
	}
	if err != nil {
		return err
	}
	overwrite, _ := cmd.Flags().GetBool("overwrite")
	if err := atomicfile.Write(output, overwrite, state.WritePrior); err != nil {
		return err
	}
	fmt.Fprintf(out, "Step %d: loss %.5g\nWrote %s\n", state.Step, state.Loss, output)
	if err := os.Remove(checkpoint); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// firstState resumes from the checkpoint, or starts a run that will write it.
func firstState(cmd *cobra.Command, recipe train.Recipe, flags trainFlags, checkpoint string) (*train.State, error) {
	if flags.resume {
		return resumedState(cmd, recipe, checkpoint)
	}
	if overwrite, _ := cmd.Flags().GetBool("overwrite"); !overwrite {
		if _, err := os.Lstat(checkpoint); err == nil {
			return nil, fmt.Errorf("%s holds an unfinished run: give --resume to go on, or --overwrite to start again", checkpoint)
		}
	}
	var parent *unet.File
	if flags.from != "" {
		var err error
		if parent, err = diffusion.LoadPrior(flags.from); err != nil {
			return nil, err
		}
	}
	state, err := train.Start(recipe, parent)
	if err != nil {
		return nil, err
	}
	return state, checkRecipeFlags(cmd, recipe, state.Recipe, flags.from)
}

func resumedState(cmd *cobra.Command, recipe train.Recipe, checkpoint string) (*train.State, error) {
	file, err := unet.ReadFile(checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no checkpoint %s: leave out --resume to start a run", checkpoint)
	} else if err != nil {
		return nil, err
	}
	state, err := train.Resume(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", checkpoint, err)
	}
	return state, checkRecipeFlags(cmd, recipe, state.Recipe, checkpoint)
}

// checkRecipeFlags refuses a flag that the stored file overrules.
func checkRecipeFlags(cmd *cobra.Command, asked, used train.Recipe, file string) error {
	stored := options.Of(&used)
	for i, option := range options.Of(&asked) {
		if cmd.Flags().Changed(option.Key) && option.String() != stored[i].String() {
			return fmt.Errorf("--%s is %s, but %s has %s: leave the flag out, or start a new run", option.Key, option, file, stored[i])
		}
	}
	return nil
}
