package imaging

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// ComparisonVersion is the version of compare.json's format. Adding a key does not change it.
const ComparisonVersion = 1

// ComparisonReport is a finished comparison, ready to be written.
type ComparisonReport struct {
	Inputs     []string // the files that Data came from, for the record
	Selection  uvdata.Selection
	TruthFile  string
	Data       *uvdata.Set
	Settings   Settings
	Comparison *Comparison
}

// ComparisonPaths names the files that a report writes: the page, and then the JSON.
func ComparisonPaths(prefix string) []string {
	return []string{productPath(prefix, "compare.html"), productPath(prefix, "compare.json")}
}

// Write stores both files under prefix, or neither if it fails. Without
// overwrite, one that exists is an error that matches fs.ErrExist.
func (r ComparisonReport) Write(ctx context.Context, prefix string, overwrite bool) error {
	paths := ComparisonPaths(prefix)
	return atomicfile.WriteAll(ctx, overwrite, []atomicfile.File{{Path: paths[0], Fill: r.Page().WriteHTML}, {Path: paths[1], Fill: atomicfile.JSON(r.Summary())}})
}

// ComparisonSummary is compare.json: a Summary with more to say of each method.
type ComparisonSummary struct {
	Summary
	Methods   []EntrySummary `json:"methods"`
	Yardstick string         `json:"noise_scales_from"`
	Truth     *TruthSummary  `json:"truth,omitempty"`
}

// TruthSummary says what the methods were scored against.
type TruthSummary struct {
	File string  `json:"file"`
	Flux float64 `json:"flux_jy"` // within the image
}

// EntrySummary holds the numbers of an Entry. One that has no finite value is nil.
type EntrySummary struct {
	MethodSummary
	Rejected          bool           `json:"rejected"`
	Whiteness         *float64       `json:"whiteness"`
	HeldOutChiSquared *float64       `json:"held_out_chi_squared"`
	Splits            []HeldOut      `json:"splits"`
	FluxError         *float64       `json:"flux_error,omitempty"`
	ModelErrors       *ErrorsSummary `json:"model_errors,omitempty"`
	ImageErrors       *ErrorsSummary `json:"image_errors,omitempty"`
}

// ErrorsSummary is an ImageErrors.
type ErrorsSummary struct {
	MSE  *float64 `json:"mse"`
	PSNR *float64 `json:"psnr_db"`
	SNR  *float64 `json:"snr_db"`
	SSIM *float64 `json:"ssim"`
}

func ifFinite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

func (e ImageErrors) summary() *ErrorsSummary {
	return &ErrorsSummary{ifFinite(e.MSE), ifFinite(e.PSNR), ifFinite(e.SNR), ifFinite(e.SSIM)}
}

// products presents the given reconstructions, and then the entries, as one run.
func (r ComparisonReport) products(first ...*Reconstruction) Products {
	result := r.Comparison.Result
	result.Reconstructions = slices.Clone(first)
	for _, entry := range r.Comparison.Entries {
		result.Reconstructions = append(result.Reconstructions, &entry.Reconstruction)
	}
	return Products{Inputs: r.Inputs, Selection: r.Selection, Data: r.Data, Settings: r.Settings, Result: &result}
}

// Summary returns what compare.json holds.
func (r ComparisonReport) Summary() ComparisonSummary {
	c := r.Comparison
	s := ComparisonSummary{Summary: r.products().Summary(), Yardstick: c.Final().Method}
	s.Version = ComparisonVersion
	delete(s.Settings, "method")
	if c.Truth != nil {
		s.Truth = &TruthSummary{r.TruthFile, float64(clean.Flux(c.Truth))}
	}
	for i, e := range c.Entries {
		entry := EntrySummary{
			MethodSummary: s.Summary.Methods[i], Rejected: e.Rejected, Whiteness: ifFinite(e.Whiteness),
			HeldOutChiSquared: ifFinite(e.HeldOutChiSquared()), Splits: append([]HeldOut{}, e.HeldOut...),
		}
		if c.Truth != nil {
			entry.FluxError, entry.ModelErrors, entry.ImageErrors = ifFinite(e.FluxError), e.ModelErrors.summary(), e.ImageErrors.summary()
		}
		s.Methods = append(s.Methods, entry)
	}
	return s
}

// HeldOutChiSquared is the mean over the splits, or NaN if there are none.
func (e *Entry) HeldOutChiSquared() float64 {
	var sum float64
	for _, split := range e.HeldOut {
		sum += split.ChiSquared
	}
	return sum / float64(len(e.HeldOut))
}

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
