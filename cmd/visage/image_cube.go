package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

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

// runCube is visage image for settings that ask for planes.
func runCube(cmd *cobra.Command, inputs []string, selection uvdata.Selection, settings imaging.Settings, prefix string) error {
	progress, finish := newProgress(cmd)
	defer finish()
	cube, err := imaging.PlanCube(cmd.Context(), inputs, selection, settings, progress)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(prefix), 0o777); err != nil {
		return err
	}
	folder, err := os.MkdirTemp(filepath.Dir(prefix), filepath.Base(prefix)+"-planes-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	planes := make([]int, cube.Planes())
	for index := range planes {
		planes[index] = index
	}
	if err := cube.ImagePlanes(cmd.Context(), planes, folder, progress); err != nil {
		return err
	}
	return writeCube(cmd, cube, folder, prefix, progress, finish)
}

// writeCube assembles the planes in a folder, ends the progress display, and reports.
func writeCube(cmd *cobra.Command, cube *imaging.Cube, folder, prefix string, progress sky.Progress, finish func()) error {
	progress.Report("writing", 0, 1)
	summary, err := cube.Assemble(cmd.Context(), folder, prefix, overwriteFlag(cmd))
	if err != nil {
		return err
	}
	finish()
	return printCube(cmd, cube, summary, prefix)
}

func printCube(cmd *cobra.Command, cube *imaging.Cube, summary *imaging.CubeSummary, prefix string) error {
	printWarnings(cmd, summary.Warnings)
	t, last := newTable(cmd.OutOrStdout()), cube.Axis.Planes-1
	t.row("Field", strings.TrimSpace(cube.Meta.Object+" at "+cube.Meta.Centre.String()))
	t.row("Data", fmt.Sprintf("%d visibilities, at %s", summary.Data.Counts.Usable, sky.Frequency(summary.Data.Frequency)))
	t.notes(cube.Notes)
	t.choice(cube.Choice)
	t.row("Weights", describeWeights(cube.Settings))
	if last > 0 {
		t.row("Channels", fmt.Sprintf("%d of %s, from %s to %s (%s)", last+1, sky.Frequency(cube.Axis.Step),
			cube.ChannelLabel(0), cube.ChannelLabel(last), cmp.Or(cube.Meta.SpectralFrame, "TOPOCENT")))
	}
	t.row("Beam", describeBeams(summary.Planes))
	t.row()
	main := "dirty.fits"
	if cube.Settings.Method != "dirty" {
		main = "image.fits"
		t.stokes(cube, summary.Planes)
		t.row()
	}
	written, _ := cube.Paths(prefix)
	t.row(fmt.Sprintf("Wrote %[1]s-preview.png, %[1]s-%s and %d more files.", prefix, main, len(written)-2))
	return t.Flush()
}

func describeBeams(planes []imaging.PlaneSummary) string {
	beam := func(p imaging.PlaneSummary) sky.Beam {
		return sky.Beam{Major: sky.Angle(p.Beam.Major) * sky.Arcsec, Minor: sky.Angle(p.Beam.Minor) * sky.Arcsec, PA: sky.Angle(p.Beam.PA) * sky.Degree}
	}
	byArea := func(a, b imaging.PlaneSummary) int { return cmp.Compare(beam(a).Area(1), beam(b).Area(1)) }
	least, most := beam(slices.MinFunc(planes, byArea)), beam(slices.MaxFunc(planes, byArea))
	if least == most {
		return most.String()
	}
	return fmt.Sprintf("one for each channel, from %v to %v", least, most)
}

// stokes writes a row for each Stokes parameter, about its channel with the most flux.
func (t table) stokes(cube *imaging.Cube, planes []imaging.PlaneSummary) {
	t.row("Stokes", "Flux", "At", "Residual rms", "χ²")
	for channels := range slices.Chunk(planes, cube.Axis.Planes) {
		best := slices.MaxFunc(channels, func(a, b imaging.PlaneSummary) int {
			return cmp.Or(cmp.Compare(a.Final().Flux*a.Final().Flux, b.Final().Flux*b.Final().Flux), a.Visibilities-b.Visibilities)
		})
		final := best.Final()
		t.row(best.Stokes, sky.Flux(final.Flux), cube.ChannelLabel(best.Channel), sky.Flux(final.ResidualRMS).String()+"/beam", fmt.Sprintf("%.3f", final.ChiSquared))
	}
}
