package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
)

// sampleSettings are the flags of prior sample. The tags name them in FITS HISTORY.
type sampleSettings struct {
	Size    int     `mapstructure:"size"`
	Samples int     `mapstructure:"samples"`
	Steps   int     `mapstructure:"steps"`
	SNR     float64 `mapstructure:"snr"`
	Seed    uint64  `mapstructure:"seed"`
}

const (
	leastSampleSize, mostSampleSize = 16, 2048
	mostSampleSteps                 = 10000
	mostCubePixels                  = 1 << 28 // a gibibyte
	shownSamples, sampleColumns     = 12, 4
)

func (s sampleSettings) validate() error {
	switch {
	case s.Size < leastSampleSize || s.Size > mostSampleSize:
		return fmt.Errorf("--size is %d, but must be from %d to %d", s.Size, leastSampleSize, mostSampleSize)
	case s.Samples < 1 || s.Samples > mostCubePixels/(s.Size*s.Size):
		return fmt.Errorf("--samples is %d, but at this size must be from 1 to %d", s.Samples, mostCubePixels/(s.Size*s.Size))
	case s.Steps < 2 || s.Steps > mostSampleSteps:
		return fmt.Errorf("--steps is %d, but must be from 2 to %d", s.Steps, mostSampleSteps)
	}
	return nil
}

func newPriorSampleCommand() *cobra.Command {
	var s sampleSettings
	cmd := &cobra.Command{
		Use:   "sample [PRIOR.safetensors] -o PREFIX",
		Short: "Draw skies from a prior, by default the built-in one, with no data",
		Long: `Draw skies from a prior, by default the built-in one, with no data.

They show what the prior expects. It knows no flux and no angle, so each sky is
scaled to a peak of 1 Jy/pixel and has no coordinates. The command writes the
cube PREFIX-samples.fits, and its first twelve planes as PREFIX-samples.png.`,
		Example: `  visage prior sample -o out/prior
  visage prior sample mine.safetensors -o out/mine --samples 100 --size 128`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return runPriorSample(cmd, priorArgument(args), s) },
	}
	addOutputFlags(cmd, "prefix of the files to write, such as out/prior")
	cmd.Flags().IntVar(&s.Size, "size", 64, "pixels a side")
	cmd.Flags().IntVar(&s.Samples, "samples", shownSamples, "skies to draw")
	cmd.Flags().IntVar(&s.Steps, "steps", 100, "noise levels that each sky passes through")
	cmd.Flags().Float64Var(&s.SNR, "snr", 2000, "a sky's root sum of squares over the last noise level; more gives fainter detail")
	cmd.Flags().Uint64Var(&s.Seed, "seed", 1, "the same seed gives the same skies")
	addHardwareFlags(cmd)
	return cmd
}

func runPriorSample(cmd *cobra.Command, path string, s sampleSettings) error {
	prefix, err := prefixFlag(cmd)
	if err != nil {
		return err
	}
	if err := s.validate(); err != nil {
		return err
	}
	cube, picture := prefix+"-samples.fits", prefix+"-samples.png"
	if err := checkOutputs(cmd, []string{cube, picture}, []string{path}); err != nil {
		return err
	}
	prior, err := diffusion.LoadPrior(path)
	if err != nil {
		return err
	}
	d, err := openHardware(cmd)
	if err != nil {
		return err
	}
	defer func() { _ = d.Close() }() // the results are on the host by then

	progress, finish := newProgress(cmd)
	defer finish()
	sampler := diffusion.Sampler{Prior: &prior.Model, Device: d, Steps: s.Steps, Schedule: diffusion.Geometric, Seed: s.Seed, Progress: progress}
	var samples []*sky.Image
	err = sampler.Sample(cmd.Context(), &diffusion.NoData{Grid: sky.Grid{Width: s.Size, Height: s.Size}, SNR: s.SNR}, s.Samples, func(sample *sky.Image) {
		scaled, _ := unitPeak(sample) // one with no emission stays as it is
		samples = append(samples, scaled)
	})
	if err != nil {
		return err
	}
	meta := fits.Meta{Unit: fits.JyPerPixel, History: imaging.History([]string{path}, &s)}
	err = atomicfile.WriteAll(cmd.Context(), overwriteFlag(cmd), []atomicfile.File{
		{Path: cube, Fill: func(w io.Writer) error { return fits.WriteCube(w, samples, meta) }},
		{Path: picture, Fill: sampleFigure(path, s, samples).WritePNG},
	})
	if err != nil {
		return err
	}
	finish()
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s and %s\n", cube, picture)
	return nil
}

func sampleFigure(path string, s sampleSettings, samples []*sky.Image) report.Figure {
	const faintest = 0.004 // of the peak
	var panels []report.Panel
	for i, sample := range samples[:min(len(samples), shownSamples)] {
		panels = append(panels, report.Panel{Title: fmt.Sprint("Sample ", i+1), Image: drawable(sample), Scale: report.Brightness(faintest, sample)})
	}
	return report.Figure{
		Title:    "Skies from the prior, with no data",
		Subtitle: fmt.Sprintf("Pixels drawn as 1 arcsec; seed %d; %s", s.Seed, path),
		Rows:     slices.Collect(slices.Chunk(panels, sampleColumns)),
	}
}
