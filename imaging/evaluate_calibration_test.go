package imaging

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/sky"
)

// calibrateToy scores a posterior that is white noise about a blob. The truth
// is drawn from it; the samples are too, with their spread scaled and their mean shifted.
func calibrateToy(samples int, meanGiven bool, spread, shift float64) *Calibration {
	blob, random := blobSky(8).Reframe(20, 20), rand.New(rand.NewPCG(3, 4))
	blob.Cell = sky.Arcsec
	draw := func(spread, shift float64) *sky.Image {
		image := blob.Clone()
		for i := range image.Pix {
			image.Pix[i] += float32(0.01 * (shift + spread*random.NormFloat64()))
		}
		return image
	}
	convolve := clean.NewRestorer(blob.Grid, sky.Beam{Major: 2 * sky.Arcsec, Minor: sky.Arcsec}).Convolve
	var tally calibrationTally
	for range 800 {
		var p posterior
		if meanGiven {
			p.mean = blob
		}
		for range samples {
			p.samples = append(p.samples, draw(spread, shift))
		}
		r := &Reconstruction{Model: p.model()}
		p.describe(r, convolve)
		tally.add(sampled{r, convolve, 0.1}, draw(1, 0))
	}
	return tally.scores()
}

func TestATruePosteriorIsCalibratedWithFewSamples(t *testing.T) {
	for _, meanGiven := range []bool{false, true} {
		c := calibrateToy(3, meanGiven, 1, 0)
		for _, part := range c.Parts() {
			for name, score := range map[string]struct {
				Estimate
				want float64
			}{"68%": {part.Coverage68, 0.6827}, "95%": {part.Coverage95, 0.95}, "variance": {part.VarianceRatio, 1}} {
				within(t, part.Name+": "+name, *score.Value, score.want, 3.5**score.Error)
			}
			within(t, part.Name+": 30%", part.Curve[2], 0.3, 0.05)
			for _, count := range part.Ranks {
				within(t, part.Name+": a rank's share", float64(count)/float64(part.Count), 0.25, 0.05)
			}
		}
		within(t, "the binomial error", *c.Flux.Coverage68.Error, math.Sqrt(0.6827*0.3173/800), 0.001)
		if c.Flux.Count != 800 || c.Faint.Count+c.Middle.Count+c.Bright.Count != c.Pixels.Count || *c.Pixels.Coverage68.Error > 0.005 {
			t.Errorf("the scores are %+v", c)
		}
	}
}

func TestCalibrationFindsNarrowAndBiasedPosteriors(t *testing.T) {
	narrow := calibrateToy(2, true, 0.5, 0).Pixels
	// The miss over the samples' rms is twice a Student's t of 2, whose P(|t| < x) is x/√(2 + x²).
	x := metrics.Draws{Samples: 2, MeanGiven: true}.Student(metrics.OneSigma) / 2
	within(t, "the coverage", *narrow.Coverage68.Value, x/math.Sqrt(2+x*x), 0.015)
	within(t, "the variance ratio", *narrow.VarianceRatio.Value, 4, 0.15)
	if min(narrow.Ranks[0], narrow.Ranks[2]) < 2*narrow.Ranks[1]*9/10 {
		t.Errorf("the ranks %v are no U", narrow.Ranks)
	}
	if high := calibrateToy(3, false, 1, 0.5).Pixels; !slices.IsSortedFunc(high.Ranks, func(a, b int) int { return b - a }) || high.Ranks[0] < high.Count/2 {
		t.Errorf("samples that lie too high give the ranks %v", high.Ranks)
	}
}

func TestTheWalkFindsTheBestSmoothing(t *testing.T) {
	truth, random := blobSky(7), rand.New(rand.NewPCG(1, 1))
	truth.Cell = sky.Arcsec
	var s smoother
	for _, noise := range []float64{1, 0.05, 0.3} {
		model := truth.Clone()
		for i := range model.Pix {
			model.Pix[i] += float32(noise * random.NormFloat64())
		}
		if best := BestSmoothing(model, truth); !slices.Equal(s.nearestBest(model, truth).Pix, best.Pix) || best == model {
			t.Errorf("at noise %g, the walk ends at rung %d", noise, s.rung)
		}
	}
}
