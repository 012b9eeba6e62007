package imaging

import (
	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/sky"
)

// Calibration says how well a diffusion method's errors hold the truth. The
// pixels are the SourcePixels of the beam-convolved model; each sky's are split
// into thirds by that brightness. Flux is the whole model's.
type Calibration struct {
	Pixels CalibrationScores `json:"pixels"`
	Faint  CalibrationScores `json:"faint"`
	Middle CalibrationScores `json:"middle"`
	Bright CalibrationScores `json:"bright"`
	Flux   CalibrationScores `json:"flux"`
}

// CalibrationScores are pooled over the skies: see metrics.Calibration.
type CalibrationScores struct {
	Name          string    `json:"-"`
	Count         int       `json:"count"`
	Coverage68    Estimate  `json:"coverage_68"`
	Coverage95    Estimate  `json:"coverage_95"`
	VarianceRatio Estimate  `json:"squared_error_over_variance"`
	Curve         []float64 `json:"coverage_by_tenths"` // of the intervals of 10%, 20%, ... 90%
	Ranks         []int     `json:"ranks"`
}

// Parts lists the scores in the order of the fields.
func (c *Calibration) Parts() []*CalibrationScores {
	return []*CalibrationScores{&c.Pixels, &c.Faint, &c.Middle, &c.Bright, &c.Flux}
}

var calibrationNames = [...]string{"source pixels", "faint third", "middle third", "bright third", "flux"}

// sampled is a diffusion method's answer for one sky.
type sampled struct {
	*Reconstruction
	convolve func(*sky.Image) *sky.Image // with the restoring beam
	noise    float64                     // of the dirty image; above zero
}

// calibrationTally has a part for each of calibrationNames, once a sky has error maps.
type calibrationTally []*metrics.Calibration

func (t *calibrationTally) add(s sampled, truth *sky.Image) {
	if s.ImageStd == nil {
		return
	}
	for len(*t) < len(calibrationNames) {
		*t = append(*t, metrics.NewCalibration(s.draws()))
	}
	mean, seen := s.convolve(s.Model), s.convolve(&sky.Image{Grid: s.Model.Grid, Pix: truth.Pix})
	source := SourcePixels(mean, s.noise)
	pixels := make([]metrics.Estimate, len(source))
	for n, i := range source {
		pixels[n] = metrics.Estimate{Miss: float64(mean.Pix[i]-seen.Pix[i]) / s.noise, Error: float64(s.ImageStd.Pix[i]) / s.noise}
	}
	trueFlux := clean.Flux(truth)
	flux := metrics.Estimate{Miss: float64(clean.Flux(s.Model)-trueFlux) / s.noise, Error: float64(s.FluxStd()) / s.noise}
	for _, sample := range s.Samples {
		if clean.Flux(sample) < trueFlux {
			flux.Rank++
		}
		sample = s.convolve(sample)
		for n, i := range source {
			if sample.Pix[i] < seen.Pix[i] {
				pixels[n].Rank++
			}
		}
	}
	low, high := len(pixels)/3, 2*len(pixels)/3
	for i, group := range [][]metrics.Estimate{pixels, pixels[:low], pixels[low:high], pixels[high:], {flux}} {
		(*t)[i].Add(group...)
	}
}

func (t calibrationTally) scores() *Calibration {
	if t == nil {
		return nil
	}
	var all Calibration
	for i, part := range all.Parts() {
		c := t[i]
		*part = CalibrationScores{
			Name: calibrationNames[i], Count: c.Count(), Ranks: c.Ranks, VarianceRatio: estimateOf(c.VarianceRatio()),
			Coverage68: estimateOf(c.Coverage(metrics.OneSigma)), Coverage95: estimateOf(c.Coverage(0.95)),
		}
		for tenth := 1; tenth < 10 && part.Count > 0; tenth++ {
			share, _ := c.Coverage(float64(tenth) / 10)
			part.Curve = append(part.Curve, share)
		}
	}
	return &all
}
