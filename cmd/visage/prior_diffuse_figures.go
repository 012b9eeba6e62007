package main

import (
	"fmt"
	"io"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/sky"
)

// writePanels draws a column for the image and one for each timestep.
func (r *forwardRun) writePanels(w io.Writer) error {
	scale := report.Brightness(0.04, r.clean)
	panel := func(title, note string, image *sky.Image, scale report.Scale) report.Panel {
		return report.Panel{Title: title, Note: note, Image: drawable(image), Scale: scale}
	}
	original := panel("The image", "t = 0", r.clean, scale)
	rows := [][]report.Panel{{original}, {original}, {original}}
	for _, c := range r.Timesteps {
		at, errors := fmt.Sprint("t = ", c.Timestep), c.Errors[len(c.Errors)-1]
		rows[0] = append(rows[0], panel("One copy", fmt.Sprintf("%s, σ = %.3g", at, c.Sigma), c.First, report.Sidelobes(c.First)))
		rows[1] = append(rows[1], panel(fmt.Sprint("Mean of ", errors.Copies), fmt.Sprintf("%s, error %.2g", at, errors.Plain.Measured), c.Mean, scale))
		rows[2] = append(rows[2], panel("Clipped, then averaged", fmt.Sprintf("%s, error %.2g", at, errors.Clipped.Measured), c.ClippedMean, scale))
	}
	subtitle := "The means are divided by √ᾱ, and have the image's colours"
	if r.clean.Cell == 0 {
		subtitle += "; pixels drawn as 1 arcsec"
	}
	return report.Figure{Title: "The forward process", Subtitle: subtitle + "; " + r.Input, Rows: rows}.WritePNG(w)
}

// writePlots draws each measurement over its closed form.
func (r *forwardRun) writePlots(w io.Writer) error {
	copies, rms := report.Axis{Label: "Copies, M", Log: true}, report.Axis{Label: "rms error over the peak", Log: true}
	timestep := report.Axis{Label: "Timestep, t"}
	clipped := r.againstCopies("closed form", func(e diffusion.MeanError) diffusion.Measurement { return e.Clipped })
	shrinkage := r.againstTimestep("√ᾱ", func(c *diffusion.Copies) diffusion.Measurement { return c.Shrinkage })
	for i, c := range r.Timesteps {
		shrinkage[0].Error = append(shrinkage[0].Error, c.ShrinkageError)
		clipped[i].Label = "" // the first plot names them, and these lines leave no room
	}
	return report.Chart{Title: "The mean of noisy copies", Subtitle: r.Input, Rows: [][]report.Plot{{
		{Title: "It returns to the image", X: copies, Y: rms, Lines: r.againstCopies("σ/√M", func(e diffusion.MeanError) diffusion.Measurement { return e.Plain })},
		{Title: "Clipped to [0, 1], it stops short", X: copies, Y: rms, Lines: clipped},
	}, {
		{Title: "Shrinkage", X: timestep, Y: report.Axis{Label: "Slope against the image"}, Lines: shrinkage},
		{Title: "Bias from clipping", X: timestep, Y: report.Axis{Label: "Mean over pixels, over the peak"}, Lines: r.againstTimestep("closed form", func(c *diffusion.Copies) diffusion.Measurement { return c.ClipBias })},
	}}}.WritePNG(w)
}

// againstCopies returns a line for each timestep, and one broken line of their closed forms.
func (r *forwardRun) againstCopies(form string, of func(diffusion.MeanError) diffusion.Measurement) []report.Line {
	var lines []report.Line
	expected := report.Line{Label: form, Dashed: true}
	for _, c := range r.Timesteps {
		measured := report.Line{Label: fmt.Sprint("t = ", c.Timestep)}
		for _, e := range c.Errors {
			addPoint(&measured, e.Copies, of(e).Measured)
			addPoint(&expected, e.Copies, of(e).Expected)
		}
		addPoint(&expected, 0, 0) // which logarithmic axes leave out
		lines = append(lines, measured)
	}
	return append(lines, expected)
}

func (r *forwardRun) againstTimestep(form string, of func(*diffusion.Copies) diffusion.Measurement) []report.Line {
	measured, expected := report.Line{Label: "measured"}, report.Line{Label: form, Dashed: true}
	for _, c := range r.Timesteps {
		addPoint(&measured, c.Timestep, of(c).Measured)
		addPoint(&expected, c.Timestep, of(c).Expected)
	}
	return []report.Line{measured, expected}
}

func addPoint(line *report.Line, x int, y float64) {
	line.X, line.Y = append(line.X, float64(x)), append(line.Y, y)
}
