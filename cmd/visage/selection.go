package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all" // the file formats
)

// addSelectionFlags adds the flags of every command that reads visibilities.
func addSelectionFlags(cmd *cobra.Command, selection *uvdata.Selection) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&selection.Field, "field", "", "ID or name of the field, for a file that has several")
	flags.StringVar(&selection.Windows, "spw", "", "spectral windows, counted from 0, such as 0,2-3 (default all)")
	flags.StringVar(&selection.Channels, "channels", "", "channels of each window, counted from 0, such as 4-59 (default all)")
	flags.StringVar(&selection.Time, "time", "", "ranges of UTC, such as 2017-04-11T02:00~03:30 (default all)")
	flags.StringVar(&selection.Stations, "stations", "", "baselines among AA,AP,LM; or AA&LM; or AA&*; -AA leaves one out (default all)")
	flags.StringVar(&selection.UVRange, "uv-range", "", "baseline lengths, such as 10~500klambda or <2km (default all)")
	flags.StringVar(&selection.Column, "column", "", "column of a Measurement Set (default CORRECTED_DATA if present, else DATA)")
	flags.Func("frequency", "`frequency` of a table that does not say, such as 230GHz", func(text string) (err error) {
		if selection.Frequency, err = sky.ParseFrequency(text); err == nil && selection.Frequency <= 0 {
			return fmt.Errorf("%q is not above zero", text)
		}
		return err
	})
	flags.Func("uv-unit", "`unit` of u and v in a table that does not say: m or lambda", func(text string) error {
		switch strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "s") {
		case "m", "metre", "meter":
			selection.UVUnit = uvdata.Metres
		case "lambda", "λ", "wavelength":
			selection.UVUnit = uvdata.Wavelengths
		default:
			return fmt.Errorf("%q is not m or lambda", text)
		}
		return nil
	})
	flags.Func("phase-centre", "`RA,DEC` of a table that does not say, such as 12h30m49.42s,+12d23m28.0s", func(text string) error {
		centre, err := sky.ParseDirection(text)
		selection.PhaseCentre = &centre
		return err
	})
}

// addMosaicFlags follows addSelectionFlags in the commands that make images.
func addMosaicFlags(cmd *cobra.Command, selection *uvdata.Selection) {
	selection.Mosaic = true
	flags := cmd.Flags()
	flags.Lookup("field").Usage = "ID or name of the field, or a mosaic's, such as 3-25 or 'NGC4038*' (default all)"
	flags.StringVar(&selection.Shift, "shift", "", "centre the image on RA,DEC, or move it by EAST,NORTH, such as 12arcsec,-3arcsec")
	flags.Func("primary-beam", "`model` of every dish: none, "+primarybeam.Choices+" (default by telescope)", func(text string) (err error) {
		selection.PrimaryBeam, err = primarybeam.Parse(text)
		return err
	})
}

// addLineFlags adds the flags that subtract a continuum, and change the frame of rest, as the visibilities are read.
func addLineFlags(cmd *cobra.Command, selection *uvdata.Selection) {
	frames, continuum := []string{"auto", "lsrk", "barycent", "geocentr", "topocent"}, &selection.Continuum
	cmd.Flags().Func("spectral-frame", "`frame` of rest: "+strings.Join(frames, ", ")+" (default auto: the file's, but lsrk for velocities from topocentric data)", func(text string) error {
		text = strings.ToLower(strings.TrimSpace(text))
		i := slices.IndexFunc(frames, func(frame string) bool {
			return len(text) >= 3 && (strings.HasPrefix(frame, text) || strings.HasPrefix(text, frame))
		})
		if i < 0 {
			return fmt.Errorf("%q is not one of %s", text, strings.Join(frames, ", "))
		}
		selection.Frame = strings.ToUpper(strings.TrimPrefix(frames[i], "auto"))
		return nil
	})
	_ = cmd.RegisterFlagCompletionFunc("spectral-frame", cobra.FixedCompletions(frames, cobra.ShellCompDirectiveNoFileComp))
	cmd.Flags().StringVar(&continuum.Channels, "continuum-channels", "", "subtract a continuum that is fitted to these line-free channels of each window, such as 2-15,48-61")
	cmd.Flags().IntVar(&continuum.Order, "continuum-order", 1, "order of that polynomial in frequency")
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "pol" { // as WSClean calls it
			return "stokes"
		}
		return pflag.NormalizedName(name)
	})
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("continuum-order") && continuum.Channels == "" {
			return usageError(cmd, "--continuum-order needs --continuum-channels")
		}
		return nil
	}
}
