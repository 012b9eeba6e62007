package main

import (
	"fmt"

	"github.com/visage/visage/imaging"
)

func printEvaluation(t table, e *imaging.Evaluation) error {
	t.row(fmt.Sprintf("Skies: %d. Means over them, with standard errors:", len(e.Skies)))
	t.row()
	t.row("Noise", "Method", "MSE", "PSNR (dB)", "SNR (dB)", "SSIM", "Flux error (%)", "Time (s)")
	for _, r := range e.Rows {
		t.row(fmt.Sprintf("%.3g", r.Noise), describeTrial(r.Trial), withError("%.2e", 1, r.MSE), withError("%.2f", 1, r.PSNR),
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
	for _, r := range e.Rows {
		cells := []any{fmt.Sprintf("%.3g", r.Noise), describeTrial(r.Trial)}
		for _, bin := range r.ByBrightness {
			cells = append(cells, withError("%.1e", 1, imaging.Estimate{Value: bin.RMS}))
		}
		t.row(cells...)
	}
	return t.Flush()
}

func describeTrial(t imaging.Trial) string {
	text := t.Method
	if t.Weight != "" {
		text += ", " + t.Weight
	}
	if t.Steps > 0 {
		text += fmt.Sprintf(", %d %s, told %s", t.Steps, t.Schedule, t.Told)
	}
	return text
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
