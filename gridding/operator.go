package gridding

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Operator is a plan with the data and one weighting: what a major cycle needs.
// Its images are in Jy/beam, and its models in Jy/pixel on the plan's grid.
// Calls on operators that share a plan take turns.
type Operator struct {
	*observed
	weights   [][]float32
	weightSum float64
	noise     float64
}

// observed is what the weightings of one data set share.
type observed struct {
	plan         *Plan
	vis          [][]complex64
	noiseWeights [][]float32
}

// NewOperator plans for bands on grid. It copies none of their data, which must
// not change while the operator is in use.
func NewOperator(bands []uvdata.Band, grid sky.Grid, weighting Weighting, options Options) (*Operator, error) {
	options.Flagged = false
	plan, err := NewPlan(bands, grid, options)
	if err != nil {
		return nil, err
	}
	data := &observed{plan: plan, vis: make([][]complex64, len(bands)), noiseWeights: make([][]float32, len(bands))}
	for b, band := range bands {
		data.vis[b], data.noiseWeights[b] = band.Vis, band.Weight
	}
	if err := errors.Join(checkShape(bands, data.vis, "visibilities"), checkShape(bands, data.noiseWeights, "weights")); err != nil {
		return nil, err
	}
	return data.weigh(weighting)
}

// Reweighted returns an operator with another weighting, which shares the plan
// and the data.
func (o *Operator) Reweighted(weighting Weighting) (*Operator, error) { return o.weigh(weighting) }

func (d *observed) weigh(weighting Weighting) (*Operator, error) {
	o := &Operator{observed: d, weights: d.noiseWeights}
	if !weighting.isNoise() {
		all, err := memory.MakeFor[float32](o, d.plan.cache, countSamples(d.plan.bands))
		if err != nil {
			return nil, err
		}
		o.weights = byBand(d.plan.bands, all)
		if err := weighting.fill(o.weights, d.plan.bands, d.plan.grid); err != nil {
			return nil, err
		}
	}
	variance := 0.0
	for _, part := range mapChunks(d.plan.chunks, func(c chunk) [2]float64 {
		var sum, variance float64
		weights := partOf(c, o.weights)
		for i, noiseWeight := range partOf(c, d.noiseWeights) {
			if w := float64(weights[i]); noiseWeight > 0 {
				sum += w
				variance += w * w / float64(noiseWeight)
			}
		}
		return [2]float64{sum, variance}
	}) {
		o.weightSum += part[0]
		variance += part[1]
	}
	if !(o.weightSum > 0) {
		return nil, errors.New("no visibility has any weight: all are flagged, or the taper is too wide for the shortest baseline")
	}
	o.noise = math.Sqrt(variance) / o.weightSum
	return o, nil
}

// Plan returns the plan, whose [Plan.Predict] gives model visibilities.
func (o *Operator) Plan() *Plan { return o.plan }

// Weights returns the imaging weights, which the caller must not change, nor
// use for longer than the operator.
func (o *Operator) Weights() [][]float32 { return o.weights }

// WeightSum is ΣW, by which every image has been divided.
func (o *Operator) WeightSum() float64 { return o.weightSum }

// Noise is the rms, in Jy/beam, that the noise weights predict for an image.
func (o *Operator) Noise() float64 { return o.noise }

// Dirty returns Re AᴴWy / ΣW.
func (o *Operator) Dirty(ctx context.Context) (*sky.Image, error) {
	return o.image(ctx, o.plan, o.vis)
}

// PSF returns the dirty image of 1 Jy at the phase centre.
func (o *Operator) PSF(ctx context.Context) (*sky.Image, error) {
	return o.image(ctx, o.plan, nil)
}

func (o *Operator) image(ctx context.Context, plan *Plan, values [][]complex64) (*sky.Image, error) {
	defer runtime.KeepAlive(o) // weights in a cache last as long as it does
	return plan.image(ctx, values, o.weights, 1/o.weightSum)
}

// DoubledPSF returns the PSF without the w-term on a grid of twice the width
// and height, which holds the offset between any two pixels. In a narrow field,
// ΣW times the convolution with it is the normal operator H = Re AᴴWA.
func (o *Operator) DoubledPSF(ctx context.Context) (*sky.Image, error) {
	grid := sky.Grid{Width: 2 * o.plan.grid.Width, Height: 2 * o.plan.grid.Height, Cell: o.plan.grid.Cell}
	flat, err := NewPlan(o.plan.bands, grid, Options{Accuracy: o.plan.accuracy, IgnoreW: true})
	if err != nil {
		return nil, err
	}
	return o.image(ctx, flat, nil)
}

// Residual returns the dirty image of the data minus the model, and their fit.
func (o *Operator) Residual(ctx context.Context, model *sky.Image) (*sky.Image, Fit, error) {
	residuals, free, err := o.plan.scratch()
	if err != nil {
		return nil, Fit{}, err
	}
	defer free()
	fit, err := o.subtract(ctx, residuals, model)
	if err != nil {
		return nil, Fit{}, err
	}
	image, err := o.image(ctx, o.plan, residuals)
	return image, fit, err
}

// Fit returns the fit of a model alone, at half the cost of [Operator.Residual].
func (o *Operator) Fit(ctx context.Context, model *sky.Image) (Fit, error) {
	residuals, free, err := o.plan.scratch()
	if err != nil {
		return Fit{}, err
	}
	defer free()
	return o.subtract(ctx, residuals, model)
}

// NoiseImage returns a seeded draw of Re AᴴW^½z / ΣW, where each real part of z
// is standard normal: the dirty image of noise of variance 1/W. ΣW times it has
// covariance H.
func (o *Operator) NoiseImage(ctx context.Context, seed uint64) (*sky.Image, error) {
	noise, free, err := o.plan.scratch()
	if err != nil {
		return nil, err
	}
	defer free()
	parallel.For(len(o.plan.chunks), func(_, k int) {
		random, part := rand.New(rand.NewPCG(seed, uint64(k))), partOf(o.plan.chunks[k], noise)
		for i, weight := range partOf(o.plan.chunks[k], o.weights) {
			sigma := math.Sqrt(float64(weight))
			part[i] = complex(float32(sigma*random.NormFloat64()), float32(sigma*random.NormFloat64()))
		}
	})
	return o.plan.image(ctx, noise, nil, 1/o.weightSum)
}

// ChiSquare is Σ weight·|data − model|² over some samples, under the bands' own
// noise weights whatever the weighting.
type ChiSquare struct {
	Sum     float64
	Samples int
}

// Reduced is χ² per real number: 1 for a perfect model and true weights, and 0
// for no samples.
func (c ChiSquare) Reduced() float64 { return c.Sum / float64(max(1, 2*c.Samples)) }

func (c *ChiSquare) add(other ChiSquare) {
	c.Sum += other.Sum
	c.Samples += other.Samples
}

// Fit is how well a model matches the data, in all and in each band.
type Fit struct {
	ChiSquare
	Bands []ChiSquare
}

// subtract sets residuals to the data minus the model.
func (d *observed) subtract(ctx context.Context, residuals [][]complex64, model *sky.Image) (Fit, error) {
	chunks := d.plan.chunks
	parallel.For(len(chunks), func(_, i int) { copy(partOf(chunks[i], residuals), partOf(chunks[i], d.vis)) })
	if err := d.plan.predict(ctx, residuals, model, -1); err != nil {
		return Fit{}, err
	}
	fit := Fit{Bands: make([]ChiSquare, len(d.plan.bands))}
	for i, chi := range mapChunks(chunks, func(c chunk) ChiSquare {
		sum, samples, part := 0.0, 0, partOf(c, residuals)
		for i, weight := range partOf(c, d.noiseWeights) {
			if r := part[i]; weight > 0 {
				sum += float64(weight * (real(r)*real(r) + imag(r)*imag(r)))
				samples++
			}
		}
		return ChiSquare{sum, samples}
	}) {
		fit.Bands[chunks[i].band].add(chi)
		fit.add(chi)
	}
	return fit, nil
}
