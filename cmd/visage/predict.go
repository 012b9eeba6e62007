package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/uvdata"
)

func init() { register(newPredictCommand) }

type predictFlags struct {
	Subtract   bool `mapstructure:"subtract"`
	Components bool `mapstructure:"components"`
}

func newPredictCommand() *cobra.Command {
	var selection uvdata.Selection
	var flags predictFlags
	cmd := &cobra.Command{
		Use:   "predict MODEL.fits INPUT... -o OUT.uvfits",
		Short: "Write a model's visibilities at the samples of some data, or subtract them",
		Long: `Write a model's visibilities at the samples of some data, with the data's weights.

The model is a FITS image from any program, on any grid. The output holds
Stokes I only: polarisation is not kept.`,
		Example: `  visage predict out/m87-model.fits obs.uvfits -o model.uvfits
  visage predict out/m87-model.fits obs.uvfits -o residual.uvfits --subtract`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 {
				return usageError(cmd, "give a model image, and then the files of visibilities")
			}
			return runPredict(cmd, args, selection, flags)
		},
	}
	addOutputFlags(cmd, "UVFITS file or uv-table to write")
	cmd.Flags().BoolVar(&flags.Subtract, "subtract", false, "write the data minus the model")
	cmd.Flags().BoolVar(&flags.Components, "components", false, "use the image's table of CLEAN components (AIPS CC) in place of its pixels")
	addFormatFlag(cmd)
	addSelectionFlags(cmd, &selection)
	return cmd
}

func runPredict(cmd *cobra.Command, args []string, selection uvdata.Selection, flags predictFlags) error {
	modelPath, inputs := args[0], args[1:]
	output, err := outputFlag(cmd)
	if err != nil {
		return err
	}
	out, err := newExport(cmd, output, args)
	if err != nil {
		return err
	}
	read := fits.ReadImage
	if flags.Components {
		read = fits.ReadComponents
	}
	cube, err := read(modelPath)
	if err != nil {
		return fmt.Errorf("model %w", err)
	}
	model, err := imaging.NewModel(cube)
	if err != nil {
		return fmt.Errorf("model %s: %w", modelPath, err)
	}
	progress, finish := newProgress(cmd)
	defer finish()
	data, err := uvdata.LoadAll(cmd.Context(), inputs, selection, progress)
	if err != nil {
		return err
	}
	progress.Report("predicting", 0, 1)
	prediction, err := model.Predict(cmd.Context(), data)
	if err != nil {
		return fmt.Errorf("cannot predict %s for %s: %w", modelPath, strings.Join(inputs, ", "), err)
	}
	written := prediction.Model
	if flags.Subtract {
		written = prediction.Residual
	}
	progress.Report("writing", 0, 1)
	history := slices.Concat(imaging.History(inputs, &flags), []string{"model: " + modelPath}, imaging.SelectionHistory(data, selection))
	if err := out.write(cmd, written, history); err != nil {
		return err
	}
	finish()
	printWarnings(cmd, prediction.Warnings)
	t := newTable(cmd.OutOrStdout())
	t.data(data)
	t.row("Model", fmt.Sprintf("%s, read as %s", model.Flux, cube.Unit))
	t.row("χ²", fmt.Sprintf("%.4g with the file's weights; %.4g with no model", prediction.ChiSquared, prediction.DataChiSquared))
	return out.report(t)
}
