package imaging

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/sky"
)

// EvaluationVersion is the version of an Evaluation's JSON. Adding a key does not change it.
const EvaluationVersion = 1

// Evaluation is the outcome of an Experiment.
type Evaluation struct {
	Version int    `json:"version"`
	Program string `json:"visage"`
	// Inputs and UVMask name the files, for the record. The caller sets them.
	Inputs   []string       `json:"inputs"`
	UVMask   string         `json:"uv_mask,omitempty"`
	Settings map[string]any `json:"settings"`
	Skies    []int          `json:"skies"` // those that were scored, counted from 0
	Rows     []TrialScores  `json:"rows"`
}

// Estimate is a mean over the skies. Value is nil if no sky defines it, and
// Error, its standard error, if fewer than two do.
type Estimate struct {
	Value *float64 `json:"value"`
	Error *float64 `json:"error"`
}

// TrialScores are a trial's results. A baseline's own Scores are those of the
// settings and the smoothing that suit each truth best.
type TrialScores struct {
	Trial
	Scores
	// Untuned is a baseline with its default settings, which know nothing of the
	// truth. Restored is that model of CLEAN's, smoothed by the restoring beam.
	Untuned  *Scores `json:"defaults,omitempty"`
	Restored *Scores `json:"defaults_at_beam,omitempty"`
	// Calibration is a diffusion method's, if it has error maps.
	Calibration *Calibration `json:"calibration,omitempty"`
}

// Scores compare models with the truth. SNR and the flux errors leave out blank skies.
type Scores struct {
	MSE Estimate `json:"mse"`
	// PSNR is −10·log₁₀ of the mean MSE, and so not the mean of the skies' own.
	PSNR              Estimate        `json:"psnr_db"`
	SNR               Estimate        `json:"snr_db"`
	SSIM              Estimate        `json:"ssim"`
	FluxError         Estimate        `json:"flux_error"` // as a share of the true flux, with its sign
	AbsoluteFluxError Estimate        `json:"absolute_flux_error"`
	Time              Estimate        `json:"time_s"`
	ByBrightness      []BrightnessBin `json:"by_brightness"`
	SkyMSE            []float64       `json:"mse_by_sky"`
}

// BrightnessBin is the error of the pixels whose true value is above the
// previous bin's UpTo, and at most this one's. Bias and RMS are nil if there are none.
type BrightnessBin struct {
	UpTo   float64  `json:"up_to"`
	Pixels int      `json:"pixels"`
	Bias   *float64 `json:"bias"`
	RMS    *float64 `json:"rms"`
}

var brightnessEdges = [...]float64{0, 0.01, 0.03, 0.1, 0.3, 1}

// trialTally gathers one trial's results, sky by sky.
type trialTally struct {
	best, untuned, restored tally
	calibration             calibrationTally
}

func (t *trialTally) add(c *contestant) {
	t.best.add(c.best, c.truth)
	t.untuned.add(c.untuned, c.truth)
	t.restored.add(c.restored, c.truth)
}

func (t *trialTally) row(trial Trial) TrialScores {
	return TrialScores{trial, *t.best.scores(), t.untuned.scores(), t.restored.scores(), t.calibration.scores()}
}

// tally gathers Scores.
type tally struct {
	mse, snr, ssim, flux, absoluteFlux, seconds []float64

	bins [len(brightnessEdges)]struct{ pixels, sum, squares float64 }
}

// add ignores a model that is nil.
func (t *tally) add(timed timedModel, truth *sky.Image) {
	model := timed.model
	if model == nil {
		return
	}
	t.mse, t.ssim = append(t.mse, metrics.MSE(model, truth)), append(t.ssim, metrics.SSIM(model, truth, 1))
	t.seconds = append(t.seconds, timed.elapsed.Seconds())
	if truth.Peak() > 0 {
		flux := metrics.FluxError(model, truth)
		t.snr, t.flux, t.absoluteFlux = append(t.snr, metrics.SNR(model, truth)), append(t.flux, flux), append(t.absoluteFlux, math.Abs(flux))
	}
	for i, v := range truth.Pix {
		bin := &t.bins[sort.SearchFloat64s(brightnessEdges[:], min(1, float64(v)))]
		miss := float64(model.Pix[i] - v)
		bin.pixels, bin.sum, bin.squares = bin.pixels+1, bin.sum+miss, bin.squares+miss*miss
	}
}

// scores is nil if there was no model.
func (t *tally) scores() *Scores {
	if t.mse == nil {
		return nil
	}
	mse, spread := meanAndError(t.mse)
	row := &Scores{
		MSE: estimateOf(mse, spread), PSNR: estimateOf(-10*math.Log10(mse), 10/math.Ln10*spread/mse),
		SNR: estimateOf(meanAndError(t.snr)), SSIM: estimateOf(meanAndError(t.ssim)),
		FluxError: estimateOf(meanAndError(t.flux)), AbsoluteFluxError: estimateOf(meanAndError(t.absoluteFlux)),
		Time: estimateOf(meanAndError(t.seconds)), SkyMSE: t.mse,
	}
	for i, bin := range t.bins {
		row.ByBrightness = append(row.ByBrightness, BrightnessBin{
			brightnessEdges[i], int(bin.pixels), ifFinite(bin.sum / bin.pixels), ifFinite(math.Sqrt(bin.squares / bin.pixels)),
		})
	}
	return row
}

// meanAndError gives NaN for what too few values leave undefined.
func meanAndError(values []float64) (mean, standardError float64) {
	mean, deviation := stat.MeanStdDev(values, nil)
	return mean, stat.StdErr(deviation, float64(len(values)))
}

func estimateOf(value, standardError float64) Estimate {
	return Estimate{ifFinite(value), ifFinite(standardError)}
}

// record returns the settings as flags and config files spell them.
func (e Experiment) record() map[string]any {
	record := options.Values(&e)
	record["image"] = options.Values(&e.Settings)
	if e.UVMask == nil {
		record["simulate"] = options.Values(&e.Simulation)
	}
	return record
}
