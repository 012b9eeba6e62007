package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/sky"
)

func init() { register(newSimulateCommand) }

func newSimulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate SKY.fits --preset NAME -o OUT.uvfits",
		Short: "Observe a FITS image with a real array, with thermal noise",
		Long: `Observe a FITS image with a real array, with elevation limits and thermal noise.

The preset gives the stations, band, track and sensitivity, in place of the
defaults below; flags override it.`,
		Example: `  visage simulate sky.fits --preset vla-b -o obs.uvfits
  visage simulate ring.fits --preset eht --declination 12.4deg --cell 2uas -o ring.uvfits`,
		Args: oneArgument("one FITS image"),
		RunE: func(cmd *cobra.Command, args []string) error { return runSimulate(cmd, args[0]) },
	}
	addOutputFlags(cmd, "UVFITS file to write")
	defaults, _ := imaging.DefaultConfig().Simulation("") // only a preset's name can be wrong
	addPresetFlag(cmd)
	addOptionFlags(cmd, &defaults)
	return cmd
}

func runSimulate(cmd *cobra.Command, input string) error {
	output, err := outputFlag(cmd)
	if err != nil {
		return err
	}
	simulation, err := resolve(cmd, imaging.Config.Simulation)
	if err != nil {
		return err
	}
	if err := checkOutputs(cmd, []string{output}, []string{input}); err != nil {
		return err
	}
	cube, err := fits.ReadImage(input)
	if err != nil {
		return err
	}
	target, err := simulate.FromFITS(cube)
	if err != nil {
		return fmt.Errorf("%s: %w", input, err)
	}
	progress, finish := newProgress(cmd)
	defer finish()
	progress.Report("observing", 0, 2)
	observation, err := simulation.Observe(cmd.Context(), target)
	if err != nil {
		return fmt.Errorf("cannot observe %s: %w", input, err)
	}
	progress.Report("writing", 1, 2)
	out := export{output, uvfitsFormat}
	if err := out.write(cmd, observation.Data, imaging.History([]string{input}, &simulation)); err != nil {
		return err
	}
	finish()
	printWarnings(cmd, observation.Warnings())
	return printObservation(newTable(cmd.OutOrStdout()), observation, simulation, output)
}

func printObservation(t table, o *simulate.Observation, s imaging.Simulation, output string) error {
	noise := sky.Flux(o.Noise).String() + "/beam with natural weights"
	if s.Noise == 0 && s.PeakOverNoise == 0 {
		noise = "none"
	}
	t.row("Sky", fmt.Sprintf("%d × %d cells of %s at %s", o.Truth.Width, o.Truth.Height, o.Truth.Cell, o.Data.Field.Centre))
	t.row("Array", fmt.Sprintf("%s, %d stations at %s", o.Data.Telescope, len(o.Data.Stations), s.Frequency))
	t.row("Data", describeCounts(o.Data.Counts))
	t.row("Resolution", o.Resolution)
	t.row("Noise", noise)
	t.row()
	t.row("Wrote " + output + ".")
	return t.Flush()
}
