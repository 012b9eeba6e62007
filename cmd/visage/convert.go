package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/uvdata"
)

func init() { register(newConvertCommand) }

// averageFlags are no keys of a config file: a default must not smear data.
type averageFlags struct {
	Time     time.Duration `mapstructure:"average-time" zero:"none" help:"average each baseline over this time, such as 30s"`
	Channels int           `mapstructure:"average-channels" zero:"none" help:"average this many adjacent channels"`
}

func newConvertCommand() *cobra.Command {
	var selection uvdata.Selection
	cmd := &cobra.Command{
		Use:   "convert INPUT... OUTPUT",
		Short: "Write visibilities as UVFITS or a uv-table, with averaging",
		Long: `Write the Stokes I visibilities of one field as UVFITS or a uv-table.

Polarisation is not kept, nor are flagged samples and autocorrelations.`,
		Example: `  visage convert obs.ms obs.uvfits --field 3
  visage convert obs.ms disc.txt --format frank --average-time 30s --average-channels 64`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 {
				return usageError(cmd, "give the files to read, and then the file to write")
			}
			return runConvert(cmd, args[:len(args)-1], args[len(args)-1], selection)
		},
	}
	addFormatFlag(cmd)
	cmd.Flags().Bool("overwrite", false, "replace an existing output")
	addOptionFlags(cmd, &averageFlags{})
	addSelectionFlags(cmd, &selection)
	return cmd
}

func runConvert(cmd *cobra.Command, inputs []string, output string, selection uvdata.Selection) error {
	var flags averageFlags
	if err := options.Apply(&flags, typedFlags(cmd)); err != nil {
		return err
	}
	if flags.Time < 0 {
		return fmt.Errorf("average-time is %s, but must be above 0", flags.Time)
	}
	out, err := newExport(cmd, output, inputs)
	if err != nil {
		return err
	}
	progress, finish := newProgress(cmd)
	defer finish()
	data, err := uvdata.LoadAll(cmd.Context(), inputs, selection, progress)
	if err != nil {
		return err
	}
	written, averaging := data, uvdata.Averaging{Time: flags.Time, Channels: flags.Channels}
	if averaging.Time > 0 || averaging.Channels > 1 {
		progress.Report("averaging", 0, 1)
		if written, err = data.Average(averaging); err != nil {
			return fmt.Errorf("%s: %w; leave out --average-time", strings.Join(inputs, ", "), err)
		}
	}
	progress.Report("writing", 0, 1)
	if err := out.write(cmd, written, append(imaging.History(inputs, &flags), imaging.SelectionHistory(data, selection)...)); err != nil {
		return err
	}
	finish()
	t := newTable(cmd.OutOrStdout())
	t.data(data)
	if written != data {
		t.row("Averaged", fmt.Sprintf("to %d visibilities; a source within %s of the centre keeps 99%% of its amplitude", written.Counts.Usable, data.Reach(averaging)))
	}
	return out.report(t)
}
