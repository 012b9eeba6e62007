package main

import (
	"fmt"
	"io"

	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/imaging/report"
)

// describeLosses gives the training loss, and the last validation loss if there is one.
func describeLosses(r *train.Record) string {
	text := fmt.Sprintf("loss %.4g", r.Loss)
	if r.Step == 0 {
		text = "loss not yet known"
	}
	if len(r.History) == 0 {
		return text
	}
	last := r.History[len(r.History)-1]
	text += fmt.Sprintf("; validation loss %.4g on %s", last.Validation, r.Validation)
	if last.Step != r.Step {
		text += fmt.Sprint(" at step ", last.Step)
	}
	return text
}

// lossPlot returns what draws the record's history.
func lossPlot(r *train.Record) func(io.Writer) error {
	training, validation := report.Line{Label: "training"}, report.Line{Label: fmt.Sprint("validation, on ", r.Validation)}
	for _, point := range r.History {
		addPoint(&training, point.Step, point.Training) // zero at step 0, which the axis leaves out
		addPoint(&validation, point.Step, point.Validation)
	}
	loss := "Squared error over the noise's variance"
	if r.Recipe.Conditional {
		loss = "Rms error over the sky's rms"
	}
	return report.Chart{
		Title:    "Loss in training",
		Subtitle: fmt.Sprintf("%d images, and %.0f%% generated skies", r.Images, 100*r.Recipe.Generated),
		Rows: [][]report.Plot{{{
			X: report.Axis{Label: "Step"}, Y: report.Axis{Label: loss, Log: true},
			Lines: []report.Line{training, validation},
		}}},
	}.WritePNG
}
