package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/options"
)

func init() { register(newEvaluateCommand) }

func newEvaluateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evaluate SKIES.fits... (--uv-mask FILE | --preset NAME)",
		Short: "Score the sampler and its baselines on known skies",
		Long: `Observe known skies through a uv mask or with an array, image them by each method,
and score the models against the truth. Lists take commas, and each combination runs.

The defaults below are a uv mask's. With a preset, the sampler starts from CLEAN as in
visage image, and the noise is 1/3000, 1/300 and 1/30 of the natural dirty peak.`,
		Example: `  visage evaluate galaxies.fits --uv-mask vla.fits --steps 10,50,100 --told true,none -o vla.json
  visage evaluate sky.fits --preset alma-c5 --size 256 --weight natural,uniform`,
		RunE: runEvaluate,
	}
	addOutputFlags(cmd, "JSON file to write, beside the printed tables")
	cmd.Flags().String("uv-mask", "", "FITS image that marks the measured modes, with zero frequency at its centre")
	cmd.Flags().String("plot", "", "PNG file for plots of the calibration of the error maps")
	addPresetFlag(cmd)
	addOptionFlags(cmd, new(imaging.DefaultExperiment()))
	addOptionFlags(cmd, new(imaging.DefaultSettings()), "prior", "seed", "device", "cuda-libraries")
	return cmd
}

func runEvaluate(cmd *cobra.Command, inputs []string) error {
	if len(inputs) == 0 {
		return usageError(cmd, "give FITS images of skies")
	}
	maskPath, _ := cmd.Flags().GetString("uv-mask")
	experiment, err := resolveExperiment(cmd, maskPath)
	if err != nil {
		return err
	}
	output, _ := cmd.Flags().GetString("output")
	plot, _ := cmd.Flags().GetString("plot")
	if plot != "" && !experiment.Calibrates() {
		return usageError(cmd, "--plot needs error maps: give a diffusion method, and --samples of 2 or more")
	}
	if plot != "" && filepath.Clean(plot) == filepath.Clean(output) {
		return usageError(cmd, "give --plot and -o different files")
	}
	outputs := slices.DeleteFunc([]string{output, plot}, func(path string) bool { return path == "" })
	if err := checkOutputs(cmd, outputs, append([]string{maskPath, experiment.Settings.Prior}, inputs...)); err != nil {
		return err
	}
	skies, err := imaging.ReadSkies(inputs...)
	if err != nil {
		return err
	}
	progress, finish := newProgress(cmd)
	defer finish()
	result, err := imaging.Evaluate(cmd.Context(), skies, experiment, progress)
	if err != nil {
		return fmt.Errorf("cannot evaluate %s: %w", strings.Join(inputs, ", "), err)
	}
	finish()
	result.Inputs, result.UVMask = inputs, maskPath
	if err := printEvaluation(newTable(cmd.OutOrStdout()), result); err != nil {
		return err
	}
	// They are no group, since they may lie in different folders.
	if output != "" {
		err = atomicfile.Write(output, overwriteFlag(cmd), atomicfile.JSON(result))
	}
	if plot != "" && err == nil {
		err = atomicfile.Write(plot, overwriteFlag(cmd), result.CalibrationChart().WritePNG)
	}
	return err
}

// resolveExperiment takes the experiment's own keys from the flags alone: in a
// config file or the environment, those names are the single values of visage image.
func resolveExperiment(cmd *cobra.Command, maskPath string) (e imaging.Experiment, err error) {
	if maskPath != "" && cmd.Flags().Changed("preset") {
		return e, usageError(cmd, "give --uv-mask or --preset, not both")
	}
	own := options.Keys(&e)
	settings, err := resolve(cmd, imaging.Config.Settings, own...)
	if err != nil {
		return e, err
	}
	if maskPath != "" {
		e = imaging.DefaultExperiment()
		e.Settings = settings
		e.UVMask, err = imaging.ReadUVMask(maskPath)
	} else {
		var simulation imaging.Simulation
		if simulation, err = resolve(cmd, imaging.Config.Simulation, own...); err != nil && simulation.Array == "" && !cmd.Flags().Changed("preset") {
			return e, usageError(cmd, "say how to observe, with --uv-mask or --preset")
		}
		e = imaging.PresetExperiment(simulation, settings)
	}
	if err != nil {
		return e, err
	}
	flags := typedFlags(cmd)
	for key, text := range flags {
		flags[key] = strings.ToLower(options.Text(text))
	}
	if err := options.Apply(&e, flags); err != nil {
		return e, err
	}
	return e, e.Validate()
}
