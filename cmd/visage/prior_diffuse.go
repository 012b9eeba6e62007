package main

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/visage/visage"
	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
)

// diffuseSettings are the flags of prior diffuse.
type diffuseSettings struct {
	Plane     int    `mapstructure:"plane" json:"plane"`
	Timesteps []int  `mapstructure:"timesteps" json:"timesteps"`
	Copies    int    `mapstructure:"copies" json:"copies"`
	Seed      uint64 `mapstructure:"seed" json:"seed"`
}

const (
	mostTimesteps, mostCopies = 8, 1 << 20
	forwardSummaryVersion     = 1
)

func (s diffuseSettings) validate() error {
	switch {
	case len(s.Timesteps) < 1 || len(s.Timesteps) > mostTimesteps:
		return fmt.Errorf("--timesteps has %d values, but must have 1 to %d", len(s.Timesteps), mostTimesteps)
	case slices.Min(s.Timesteps) < 1 || slices.Max(s.Timesteps) > diffusion.Timesteps:
		return fmt.Errorf("--timesteps is %v, but each must be from 1 to %d", s.Timesteps, diffusion.Timesteps)
	case s.Copies < 1 || s.Copies > mostCopies:
		return fmt.Errorf("--copies is %d, but must be from 1 to %d", s.Copies, mostCopies)
	}
	return nil
}

// forwardRun is an image's way along the forward process, and the summary of it.
type forwardRun struct {
	Version   int                 `json:"version"`
	Program   string              `json:"program"`
	Input     string              `json:"input"`
	Settings  diffuseSettings     `json:"settings"`
	Timesteps []*diffusion.Copies `json:"timesteps"`

	clean *sky.Image
}

func newPriorDiffuseCommand() *cobra.Command {
	var s diffuseSettings
	cmd := &cobra.Command{
		Use:   "diffuse IMAGE.fits -o PREFIX",
		Short: "Draw an image along the forward process, and check it against its closed forms",
		Long: `Draw an image along the forward process, and check it against its closed forms.

The image is scaled to a peak of 1, and drawn many times at each timestep. The
mean of M copies is the image shrunk by √ᾱ; with that undone, it is off by σ/√M.
Clipping the copies to [0, 1] adds a bias that no number of them removes.

It writes PREFIX-forward.fits, .png and .json, and PREFIX-convergence.png.`,
		Example: `  visage prior diffuse galaxy.fits -o out/galaxy
  visage prior diffuse cube.fits --plane 3 --timesteps 100,500,900 --copies 4096 -o out/third`,
		Args: oneArgument("one FITS image"),
		RunE: func(cmd *cobra.Command, args []string) error { return runPriorDiffuse(cmd, args[0], s) },
	}
	cmd.Flags().SortFlags = false
	addOutputFlags(cmd, "prefix of the files to write, such as out/galaxy")
	cmd.Flags().IntVar(&s.Plane, "plane", 1, "which plane of a cube, counted from 1")
	cmd.Flags().IntSliceVar(&s.Timesteps, "timesteps", []int{25, 100, 400, 800}, "timesteps to draw, from 1 to 1000")
	cmd.Flags().IntVar(&s.Copies, "copies", 1024, "noisy copies at each timestep")
	cmd.Flags().Uint64Var(&s.Seed, "seed", 1, "the same seed gives the same noise")
	return cmd
}

func runPriorDiffuse(cmd *cobra.Command, input string, s diffuseSettings) error {
	prefix, err := prefixFlag(cmd)
	if err != nil {
		return err
	}
	if err := s.validate(); err != nil {
		return err
	}
	s.Timesteps = slices.Compact(slices.Sorted(slices.Values(s.Timesteps)))
	run := &forwardRun{Version: forwardSummaryVersion, Program: visage.Version(), Input: input, Settings: s}
	files := []atomicfile.File{
		{Path: prefix + "-forward.png", Fill: run.writePanels}, {Path: prefix + "-convergence.png", Fill: run.writePlots},
		{Path: prefix + "-forward.fits", Fill: run.writeCube}, {Path: prefix + "-forward.json", Fill: atomicfile.JSON(run)},
	}
	paths := atomicfile.Paths(files)
	if err := checkOutputs(cmd, paths, []string{input}); err != nil {
		return err
	}
	if run.clean, err = readUnitPlane(input, s.Plane); err != nil {
		return err
	}
	progress, finish := newProgress(cmd)
	defer finish()
	for i, t := range s.Timesteps {
		progress.Report("diffusing", i, len(s.Timesteps))
		copies, err := diffusion.DrawCopies(cmd.Context(), run.clean, t, s.Copies, s.Seed)
		if err != nil {
			return err
		}
		run.Timesteps = append(run.Timesteps, copies)
	}
	if err := atomicfile.WriteAll(cmd.Context(), overwriteFlag(cmd), files); err != nil {
		return err
	}
	finish()
	t := newTable(cmd.OutOrStdout())
	run.print(t)
	t.row()
	t.row(fmt.Sprintf("Wrote %s, %s and %d more files.", paths[0], paths[1], len(paths)-2))
	return t.Flush()
}

// readUnitPlane returns a plane, counted from 1, with a peak of 1.
func readUnitPlane(path string, number int) (*sky.Image, error) {
	planes, err := readPlanes([]string{path})
	if err != nil {
		return nil, err
	}
	if number < 1 || number > len(planes) {
		return nil, fmt.Errorf("--plane is %d, but the planes of total intensity in %s number %d: count from 1", number, path, len(planes))
	}
	plane, ok := unitPeak(planes[number-1])
	if !ok || math.IsInf(float64(slices.Min(plane.Pix)), 0) {
		return nil, fmt.Errorf("%s: plane %d has no positive pixel to scale by: give an image of emission", path, number)
	}
	return plane, nil
}

// print writes a column for each timestep.
func (r *forwardRun) print(t table) {
	line := func(label string, value func(c *diffusion.Copies) float64) {
		cells := []any{label}
		for _, c := range r.Timesteps {
			cells = append(cells, fmt.Sprintf("%.4g", value(c)))
		}
		t.row(cells...)
	}
	pair := func(label, form string, of func(c *diffusion.Copies) diffusion.Measurement) {
		line(label, func(c *diffusion.Copies) float64 { return of(c).Measured })
		line("  "+form, func(c *diffusion.Copies) float64 { return of(c).Expected })
	}
	all := len(r.Timesteps[0].Errors) - 1
	line("Timestep", func(c *diffusion.Copies) float64 { return float64(c.Timestep) })
	pair("Error of one copy", "σ", func(c *diffusion.Copies) diffusion.Measurement { return c.Errors[0].Plain })
	pair(fmt.Sprint("Error of the mean of ", r.Settings.Copies), "σ/√M", func(c *diffusion.Copies) diffusion.Measurement { return c.Errors[all].Plain })
	pair("Shrinkage", "√ᾱ", func(c *diffusion.Copies) diffusion.Measurement { return c.Shrinkage })
	line("  standard error", func(c *diffusion.Copies) float64 { return c.ShrinkageError })
	pair("Bias from clipping", "closed form", func(c *diffusion.Copies) diffusion.Measurement { return c.ClipBias })
	pair("Error of the clipped mean", "closed form", func(c *diffusion.Copies) diffusion.Measurement { return c.Errors[all].Clipped })
}

// writeCube stores one copy at each timestep, without coordinates: the third axis is no frequency.
func (r *forwardRun) writeCube(w io.Writer) error {
	var planes []*sky.Image
	for _, c := range r.Timesteps {
		planes = append(planes, &sky.Image{Grid: sky.Grid{Width: c.First.Width, Height: c.First.Height}, Pix: c.First.Pix})
	}
	return fits.WriteCube(w, planes, fits.Meta{History: imaging.History([]string{r.Input}, &r.Settings)})
}
