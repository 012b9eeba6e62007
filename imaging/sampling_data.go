package imaging

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/sparse"
)

// convolutionPhase is the w-term's phase, in radians, up to which H counts as a convolution.
const convolutionPhase = 0.05

// samplerData is a job's data, for a sampler that starts from CLEAN's model.
type samplerData struct {
	diffusion.Visibilities
	natural operator
	holes   *sky.Image // of CLEAN's model, which stay as they are; may be nil
	thermal float64    // the noise that the weights give the dirty image
	// shallow says that CLEAN's residual holds signal on purpose, and so does not show the noise.
	shallow bool
	pointed bool // the sky has a point too bright for bins
}

func (j *job) samplerData(ctx context.Context, cleaned *sky.Image) (*samplerData, error) {
	natural, err := j.likelihood()
	if err != nil {
		return nil, err
	}
	d := &samplerData{natural: natural, thermal: 1 / math.Sqrt(natural.WeightSum()), shallow: j.settings.Threshold != 0}
	d.Noise, d.Support = d.thermal, onSky(j.mask, j.Grid)
	if d.PSF, err = natural.DoubledPSF(ctx); err != nil {
		return nil, err
	}
	if d.Residual, _, err = natural.Residual(ctx, cleaned); err != nil {
		return nil, err
	}
	d.Emission = clean.NewRestorer(j.Grid, j.FittedBeam).Convolve(cleaned)
	d.holes = holesOf(cleaned, d.Emission, max(d.Noise, clean.Noise(d.Residual)))
	d.Start = cleaned.Plus(-1, d.holes)
	peaks := sharpPeaks(cleaned, d.Emission, j.FittedBeam, unbinnedPoint*d.Noise)
	d.Slack, d.pointed = coreSlackOf(peaks, d.Emission, d.Noise), peaks != nil
	if j.wPhase() > convolutionPhase {
		d.Refresh = d.residualOf
	}
	return d, nil
}

// residualOf returns the natural residual of a model that leaves out the holes.
func (d *samplerData) residualOf(ctx context.Context, model *sky.Image) (*sky.Image, error) {
	residual, _, err := d.natural.Residual(ctx, model.Plus(1, d.holes))
	return residual, err
}

// noiseOf returns the noise of a natural residual image. Errors of calibration
// raise it above that of the weights.
func (d *samplerData) noiseOf(residual *sky.Image) float64 {
	if d.shallow {
		return d.thermal
	}
	return max(d.thermal, clean.Noise(residual))
}

// tellResidualNoise gives a sampler the noise of CLEAN's residual in place of
// the weights'. Where that matters, the sampler may lower it to that of its own.
func (d *samplerData) tellResidualNoise() {
	const notable = 1.15
	const absorbed = 1.4 // makes up for the errors of calibration that a good model takes in
	if d.Noise = d.noiseOf(d.Residual); d.Noise > notable*d.thermal {
		d.NoiseOf = func(residual *sky.Image) float64 {
			noise := d.noiseOf(residual)
			return math.Hypot(d.thermal, absorbed*math.Sqrt(noise*noise-d.thermal*d.thermal))
		}
	}
}

// convolutionWith convolves images on a grid with a PSF of twice its sides.
func convolutionWith(psf *sky.Image, g sky.Grid) sparse.Operator {
	width, height := fft.GoodSize(psf.Width), fft.GoodSize(psf.Height)
	convolver := fft.NewConvolver(g.Width, g.Height, width, height)
	spectrum := convolver.NewSpectrum(fft.KernelGain(psf.Pix, psf.Width, psf.Height, width, height))
	return func(dst, src []float32) { convolver.Apply(dst, src, spectrum) }
}

// likelihoodScales are the noise scales, less the signal that a taper or a
// threshold leaves in CLEAN's residuals on purpose.
func (j *job) likelihoodScales() []float64 {
	scales := slices.Clone(j.NoiseScales)
	if j.settings.Taper == (Taper{}) && j.settings.Threshold == 0 {
		return scales
	}
	if bound := varianceBound(j.data.Bands); bound > 0 {
		floats.Scale(max(1, 1/(bound*stat.Mean(scales, nil))), scales)
	}
	return scales
}

// likelihood is the operator with the noise weights, less the baselines that a taper gives up.
func (j *job) likelihood() (operator, error) {
	return j.operator.Reweighted(gridding.Weighting{BandScale: j.likelihoodScales(), Taper: sky.Beam(j.settings.Taper)})
}
