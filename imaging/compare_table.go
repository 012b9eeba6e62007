package imaging

import (
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/sky"
)

// Title is the method's name for people, marked if its image is rejected.
func (e *Entry) Title() string { return markRejected(e.Reconstruction.Title(), e.Rejected) }

func markRejected(text string, rejected bool) string {
	if rejected {
		return text + " (rejected)"
	}
	return text
}

// Table returns the numbers as text: a row of titles, and then a row for each
// measure, whose first cell names it.
func (c *Comparison) Table() [][]string {
	var rows [][]string
	row := func(label string, cell func(e *Entry) string) {
		cells := []string{label}
		for _, e := range c.Entries {
			cells = append(cells, cell(e))
		}
		rows = append(rows, cells)
	}
	number := func(label, format string, value func(e *Entry) float64) {
		row(label, func(e *Entry) string {
			if ifFinite(value(e)) == nil {
				return "none"
			}
			return fmt.Sprintf(format, value(e))
		})
	}
	row("", (*Entry).Title)
	row("Flux", func(e *Entry) string { return e.Flux.String() })
	row("Residual rms", func(e *Entry) string { return sky.Flux(e.ResidualRMS).String() + "/beam" })
	row("Residual peak", func(e *Entry) string { return sky.Flux(e.ResidualPeak).String() + "/beam" })
	number("Residual whiteness", "%.3f", func(e *Entry) float64 { return e.Whiteness })
	number("χ²", "%#.4g", func(e *Entry) float64 { return e.ChiSquared })
	splits := len(c.Entries[0].HeldOut)
	if splits > 0 {
		row("Held-out χ²", func(e *Entry) string {
			return markRejected(fmt.Sprintf("%#.4g", e.HeldOutChiSquared()), slices.ContainsFunc(e.HeldOut, func(h HeldOut) bool { return h.Rejected }))
		})
	}
	for i := 0; splits > 1 && i < splits; i++ {
		row(fmt.Sprint("  in split ", i+1), func(e *Entry) string {
			return markRejected(fmt.Sprintf("%#.4g", e.HeldOut[i].ChiSquared), e.HeldOut[i].Rejected)
		})
	}
	number("Time", "%.2f s", func(e *Entry) float64 { return e.Elapsed.Seconds() })
	if c.Truth == nil {
		return rows
	}
	errorRows := func(of, per string, errors func(e *Entry) ImageErrors) {
		row(of+" rms error", func(e *Entry) string { return sky.Flux(math.Sqrt(errors(e).MSE)).String() + per })
		number(of+" PSNR", "%.1f dB", func(e *Entry) float64 { return errors(e).PSNR })
		number(of+" SNR", "%.1f dB", func(e *Entry) float64 { return errors(e).SNR })
		number(of+" SSIM", "%.4f", func(e *Entry) float64 { return errors(e).SSIM })
	}
	number("Flux error", "%+.1f%%", func(e *Entry) float64 { return 100 * e.FluxError })
	errorRows("Model", "/pixel", func(e *Entry) ImageErrors { return e.ModelErrors })
	errorRows("Image", "/beam", func(e *Entry) ImageErrors { return e.ImageErrors })
	return rows
}
