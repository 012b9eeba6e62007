package main

import (
	"fmt"
	"slices"

	"github.com/visage/visage/imaging"
)

// labelledScores is a line of the tables.
type labelledScores struct {
	noise, method string
	*imaging.Scores
}

// linesOf gives a baseline a line for each way in which it was run.
func linesOf(e *imaging.Evaluation) (lines []labelledScores) {
	for _, r := range e.Rows {
		add := func(label string, scores *imaging.Scores) {
			if scores != nil {
				lines = append(lines, labelledScores{fmt.Sprintf("%.3g", r.Noise), r.Describe() + label, scores})
			}
		}
		if r.Untuned == nil {
			add("", &r.Scores)
			continue
		}
		add(", defaults", r.Untuned)
		add(", defaults, at the beam", r.Restored)
		add(", tuned to the truth", &r.Scores)
	}
	return lines
}

func printEvaluation(t table, e *imaging.Evaluation) error {
	lines := linesOf(e)
	t.row(fmt.Sprintf("Skies: %d. Means over them, with standard errors:", len(e.Skies)))
	t.row()
	t.row("Noise", "Method", "MSE", "PSNR (dB)", "SNR (dB)", "SSIM", "Flux error (%)", "Time (s)")
	for _, r := range lines {
		t.row(r.noise, r.method, withError("%.2e", 1, r.MSE), withError("%.2f", 1, r.PSNR),
			withError("%.2f", 1, r.SNR), withError("%.4f", 1, r.SSIM), withError("%.1f", 100, r.FluxError), withError("%.2f", 1, r.Time))
	}
	t.row()
	t.row("The rms error of pixels, by their true brightness:")
	t.row()
	heads := []any{"Noise", "Method", "blank"}
	for _, bin := range e.Rows[0].ByBrightness[1:] {
		heads = append(heads, fmt.Sprint("to ", bin.UpTo))
	}
	t.row(heads...)
	for _, r := range lines {
		cells := []any{r.noise, r.method}
		for _, bin := range r.ByBrightness {
			cells = append(cells, withError("%.1e", 1, imaging.Estimate{Value: bin.RMS}))
		}
		t.row(cells...)
	}
	printCalibration(t, e)
	return t.Flush()
}

func printCalibration(t table, e *imaging.Evaluation) {
	rows := slices.DeleteFunc(slices.Clone(e.Rows), func(r imaging.TrialScores) bool { return r.Calibration == nil })
	if len(rows) == 0 {
		return
	}
	t.row()
	t.row("How often the intervals hold the truth:")
	t.row()
	t.row("Noise", "Method", "Of", "Count", "68% interval (%)", "95% interval (%)", "Squared error / variance")
	for _, r := range rows {
		for _, part := range r.Calibration.Parts() {
			t.row(fmt.Sprintf("%.3g", r.Noise), r.Describe(), part.Name, part.Count,
				withError("%.1f", 100, part.Coverage68), withError("%.1f", 100, part.Coverage95), withError("%.2f", 1, part.VarianceRatio))
		}
	}
}

func withError(format string, scale float64, e imaging.Estimate) string {
	switch {
	case e.Value == nil:
		return "-"
	case e.Error == nil:
		return fmt.Sprintf(format, scale**e.Value)
	}
	return fmt.Sprintf(format+" ± "+format, scale**e.Value, scale**e.Error)
}
