package imaging

import (
	"context"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/internal/atomicfile"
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
