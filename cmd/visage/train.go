package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/options"
)

func init() { register(newTrainCommand) }

const checkpointSuffix, lossSuffix = ".checkpoint", ".loss.png"

// trainFlags are the flags that are not part of the recipe.
type trainFlags struct {
	from, credit string
	validate     []string
	inputs       int // how many arguments come before --validate
	holdOut      float64
	resume       bool
	interval     time.Duration
	target       targetFlags
}

func newTrainCommand() *cobra.Command {
	var flags trainFlags
	cmd := &cobra.Command{
		Use:   "train IMAGES... -o PRIOR.safetensors",
		Short: "Train a diffusion prior on FITS images and generated skies",
		Long: `Train a diffusion prior on FITS images or cubes, mixed with generated skies.

By default it is a denoiser, for --method ddrm. With --conditional it is a network
for --method ucos that serves any observation. With --for or --preset it is one
that serves that coverage alone, and starts from the built-in prior.

The validation loss is measured on the images of --validate, on the share that
--hold-out keeps back, or else on generated skies. PRIOR.safetensors.loss.png
plots it with the training loss.

The run is saved in PRIOR.safetensors.checkpoint at intervals and when it is
interrupted. Repeat the command with --resume to go on from there.`,
		Example: `  visage train galaxies.fits -o mine.safetensors
  visage train train/*.fits -o mine.safetensors --validate valid/*.fits
  visage train galaxies.fits -o mine.safetensors --from built-in --hold-out 0.1
  visage train galaxies.fits -o mine.safetensors --for obs.uvfits
  visage train galaxies.fits -o mine.safetensors --resume`,
		RunE: func(cmd *cobra.Command, inputs []string) error { return runTrain(cmd, inputs, flags) },
	}
	addOutputFlags(cmd, "the prior to write")
	recipe, _ := imaging.DefaultConfig().Recipe("") // no preset, so no error
	addOptionFlags(cmd, &recipe)
	addHardwareFlags(cmd)
	addTargetFlags(cmd, &flags.target)
	cmd.Flags().Func("validate", "`FILES` for the validation loss: this one and all that follow", func(path string) error {
		if flags.validate == nil {
			flags.inputs = cmd.Flags().NArg() // those parsed so far
		}
		flags.validate = append(flags.validate, path)
		return nil
	})
	cmd.Flags().Float64Var(&flags.holdOut, "hold-out", 0, "share of the images to keep out of training, for the validation loss")
	cmd.MarkFlagsMutuallyExclusive("validate", "hold-out")
	cmd.Flags().StringVar(&flags.from, "from", "", "start from this prior, or from built-in, and keep its architecture")
	cmd.Flags().StringVar(&flags.credit, "credit", "", "credit and terms of the images, to store in the prior")
	cmd.Flags().BoolVar(&flags.resume, "resume", false, "go on from the checkpoint, with the recipe that it holds")
	cmd.MarkFlagsMutuallyExclusive("from", "resume")
	flags.interval = time.Minute
	cmd.Flags().Func("checkpoint-every", "`time` between checkpoints (default 1min)", func(text string) (err error) {
		flags.interval, err = options.ParseDuration(text)
		return err
	})
	return cmd
}

func runTrain(cmd *cobra.Command, inputs []string, flags trainFlags) error {
	output, err := outputFlag(cmd)
	if err != nil {
		return err
	}
	if flags.validate != nil { // a shell's val/*.fits must not end up in training
		inputs, flags.validate = inputs[:flags.inputs], append(flags.validate, inputs[flags.inputs:]...)
	}
	checkpoint, plot := output+checkpointSuffix, output+lossSuffix
	state, err := firstState(cmd, flags, checkpoint)
	if err != nil {
		return err
	}
	state.Credit = cmp.Or(flags.credit, state.Credit)
	outputs := []string{output, plot, checkpoint}
	if flags.resume {
		outputs = outputs[:2]
	}
	if err := checkOutputs(cmd, outputs, slices.Concat(inputs, flags.validate, flags.target.inputs, []string{flags.from})); err != nil {
		return err
	}
	if len(inputs) == 0 && flags.target.given(cmd) && !cmd.Flags().Changed("generated") {
		state.Recipe.Generated = 1
	}
	if len(inputs) == 0 && state.Recipe.Generated < 1 {
		return usageError(cmd, "give FITS images to train on, before any --validate, or --generated 1 to use generated skies alone")
	}
	images, err := readPlanes(inputs)
	if err != nil {
		return err
	}
	training, _, err := state.Split(images)
	if err != nil {
		return err
	}
	validation, err := readPlanes(flags.validate)
	if err != nil {
		return err
	}
	if len(flags.validate) > 0 && len(validation) == 0 {
		return errors.New("the files of --validate have no Stokes I plane: give images of total intensity")
	}
	only, err := flags.target.observation(cmd, state.Recipe.Crop)
	if err != nil {
		return err
	}
	d, err := openHardware(cmd)
	if err != nil {
		return err
	}
	defer func() { _ = d.Close() }() // the results are on the host by then

	out := cmd.OutOrStdout()
	fmt.Fprintf(out, "Training %d parameters on %s, with %d images, from step %d to %d\n",
		len(state.Model().Weights), d.Name(), len(training), state.Step, state.Recipe.Steps)
	progress, finish := newProgress(cmd)
	save := func(s *train.State) error {
		finish()
		fmt.Fprintf(out, "Step %d: %s\n", s.Step, describeLosses(&s.Record))
		return atomicfile.Write(checkpoint, true, s.WriteCheckpoint)
	}
	err = train.Run(cmd.Context(), d, state, images, train.Options{For: only, Validation: validation, Checkpoint: save, Interval: flags.interval, Progress: progress})
	finish()
	if errors.Is(err, context.Canceled) {
		fmt.Fprintf(out, "Saved %s; add --resume to go on\n", checkpoint)
	}
	if err != nil {
		return err
	}
	// A late Ctrl-C must not cost a finished run.
	err = atomicfile.WriteAll(context.WithoutCancel(cmd.Context()), overwriteFlag(cmd), []atomicfile.File{
		{Path: output, Fill: state.WritePrior}, {Path: plot, Fill: lossPlot(&state.Record)},
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Step %d: %s\nWrote %s and %s\n", state.Step, describeLosses(&state.Record), output, plot)
	if err := os.Remove(checkpoint); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
