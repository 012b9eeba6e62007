package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func init() { register(newImageCommand) }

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
	addJobFlags(cmd, flags)
}

// imageOnce makes and writes the one image of a job that is neither a cube nor a survey.
func imageOnce(cmd *cobra.Command, inputs []string, selection uvdata.Selection, settings imaging.Settings, prefix string) error {
	progress, finish := newProgress(cmd)
	defer finish()
	data, err := imaging.Load(cmd.Context(), inputs, selection, settings, progress)
	if err != nil {
		return err
	}
	defer data.Close()
	result, err := imaging.Run(cmd.Context(), data, settings, progress)
	if err != nil {
		return fmt.Errorf("cannot image %s: %w", strings.Join(inputs, ", "), err)
	}
	progress.Report("writing", 0, 1)
	products := imaging.Products{Inputs: inputs, Selection: selection, Data: data, Settings: settings, Result: result}
	if err := products.Write(cmd.Context(), prefix, overwriteFlag(cmd)); err != nil {
		return err
	}
	finish()
	printWarnings(cmd, result.Warnings)
	written, _ := products.Paths(prefix)
	return printProducts(newTable(cmd.OutOrStdout()), products, prefix, written)
}

func printWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}

func prefixFlag(cmd *cobra.Command) (string, error) {
	prefix, err := outputFlag(cmd)
	if err != nil {
		return "", err
	}
	if base := filepath.Base(prefix); os.IsPathSeparator(prefix[len(prefix)-1]) || base == "." || base == ".." {
		return "", fmt.Errorf("-o %s names only a folder: add the start of the files' names, as in %s", prefix, filepath.Join(prefix, "m87"))
	}
	return prefix, nil
}

func printProducts(t table, p imaging.Products, prefix string, written []string) error {
	r := p.Result
	t.data(p.Data)
	t.choice(r.Choice)
	t.row("Weights", describeWeights(p.Settings))
	t.row("Beam", r.Beam)
	t.response(p)
	t.calibration(r, p.Settings)
	t.row("Dirty peak", sky.Flux(r.Dirty.Peak()).String()+"/beam")
	t.row()
	if len(r.Reconstructions) > 0 {
		t.methods(r.Reconstructions)
		t.row()
		t.fluxes(r.Fluxes)
	}
	main := "image.fits"
	if r.Final() == nil {
		main = "dirty.fits"
	}
	t.row(fmt.Sprintf("Wrote %[1]s-preview.png, %[1]s-%s and %d more files.", prefix, main, len(written)-2))
	return t.Flush()
}

func describeWeights(s imaging.Settings) string {
	text := s.Weight
	if s.Weight == "briggs" {
		text = fmt.Sprintf("Briggs, robust %g", s.Robust)
	}
	if s.Taper.Major > 0 {
		text += ", tapered to " + s.Taper.String()
	}
	return text
}

func describeCounts(c uvdata.Counts) string {
	var dropped []string
	note := func(count int, what string) {
		if count > 0 {
			dropped = append(dropped, fmt.Sprint(count, " ", what))
		}
	}
	note(c.Flagged, "flagged")
	note(c.NotFinite, "not finite")
	note(c.Autocorrelations, "autocorrelations")
	if len(dropped) == 0 {
		return fmt.Sprint(c.Usable, " visibilities")
	}
	return fmt.Sprintf("%d visibilities (dropped: %s)", c.Usable, strings.Join(dropped, ", "))
}
