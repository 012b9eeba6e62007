package imaging

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
)

// subbandOperator is the weighted mean of the operators of some sub-bands.
type subbandOperator struct {
	parts   []operator
	weights []float64 // they add up to 1
	origins [][]int   // for each part, the index among the job's data of each of its bands
	bands   int       // of the job's data
	spectra *spectralModel
	doubled []*sky.Image // each part's, once DoubledPSF has made them
}

// spectralModel is each sub-band's model, and their mean. It is empty until CLEAN has run.
type spectralModel struct {
	mean   *sky.Image
	models []*sky.Image
}

func loneSubband(o operator, bands int) *subbandOperator {
	origins := make([]int, bands)
	for b := range origins {
		origins[b] = b
	}
	return &subbandOperator{parts: []operator{o}, weights: []float64{1}, origins: [][]int{origins}, bands: bands}
}

// weigh gives the mean the least noise. Under natural weights, that makes it the image of all the data.
func (o *subbandOperator) weigh(natural bool) {
	o.weights = make([]float64, len(o.parts))
	for b, part := range o.parts {
		if o.weights[b] = math.Pow(part.Noise(), -2); natural {
			o.weights[b] = part.WeightSum()
		}
	}
	floats.Scale(1/floats.Sum(o.weights), o.weights)
}

func (o *subbandOperator) WeightSum() (sum float64) {
	for _, part := range o.parts {
		sum += part.WeightSum()
	}
	return sum
}

func (o *subbandOperator) Noise() (noise float64) {
	for b, part := range o.parts {
		noise = math.Hypot(noise, o.weights[b]*part.Noise())
	}
	return noise
}

func (o *subbandOperator) each(image func(b int, part operator) (*sky.Image, error)) (images []*sky.Image, err error) {
	images = make([]*sky.Image, len(o.parts))
	for b, part := range o.parts {
		if images[b], err = image(b, part); err != nil {
			return nil, err
		}
	}
	return images, nil
}

func (o *subbandOperator) mean(images []*sky.Image, err error) (*sky.Image, error) {
	if err != nil {
		return nil, err
	}
	return clean.Mean(images, o.weights), nil
}

func (o *subbandOperator) Dirty(ctx context.Context) (*sky.Image, error) {
	if mean := o.spectra.mean; mean != nil {
		dirty, _, err := o.Residual(ctx, sky.NewImage(mean.Grid))
		return dirty, err
	}
	return o.mean(o.each(func(_ int, part operator) (*sky.Image, error) { return part.Dirty(ctx) }))
}

func (o *subbandOperator) PSF(ctx context.Context) (*sky.Image, error) {
	return o.mean(o.each(func(_ int, part operator) (*sky.Image, error) { return part.PSF(ctx) }))
}

func (o *subbandOperator) DoubledPSF(ctx context.Context) (_ *sky.Image, err error) {
	if o.doubled == nil {
		o.doubled, err = o.each(func(_ int, part operator) (*sky.Image, error) { return part.DoubledPSF(ctx) })
	}
	return o.mean(o.doubled, err)
}

func (o *subbandOperator) NoiseImage(ctx context.Context, seed uint64) (*sky.Image, error) {
	const stride = 0x9e3779b97f4a7c15 // keeps each part's seeds far from any other's
	return o.mean(o.each(func(b int, part operator) (*sky.Image, error) { return part.NoiseImage(ctx, seed+uint64(b)*stride) }))
}

// residuals returns the residual of each part's own model, and the fit of them all.
func (o *subbandOperator) residuals(ctx context.Context, models []*sky.Image) ([]*sky.Image, gridding.Fit, error) {
	fits := make([]gridding.Fit, len(o.parts))
	images, err := o.each(func(b int, part operator) (residual *sky.Image, err error) {
		residual, fits[b], err = part.Residual(ctx, models[b])
		return residual, err
	})
	return images, o.merge(fits), err
}

func (o *subbandOperator) merge(fits []gridding.Fit) gridding.Fit {
	all := gridding.Fit{Bands: make([]gridding.ChiSquare, o.bands)}
	for b, fit := range fits {
		all.Sum, all.Samples = all.Sum+fit.Sum, all.Samples+fit.Samples
		for k, band := range fit.Bands {
			origin := &all.Bands[o.origins[b][k]]
			origin.Sum, origin.Samples = origin.Sum+band.Sum, origin.Samples+band.Samples
		}
	}
	return all
}

func (o *subbandOperator) Residual(ctx context.Context, model *sky.Image) (*sky.Image, gridding.Fit, error) {
	models, change := make([]*sky.Image, len(o.parts)), model.Plus(-1, o.spectra.mean)
	for b := range models {
		if models[b] = model; o.spectra.mean != nil {
			models[b] = change.Plus(1, o.spectra.models[b])
		}
	}
	residuals, fit, err := o.residuals(ctx, models)
	residual, err := o.mean(residuals, err)
	return residual, fit, err
}

func (o *subbandOperator) Fit(ctx context.Context, model *sky.Image) (gridding.Fit, error) {
	_, fit, err := o.Residual(ctx, model)
	return fit, err
}

func (o *subbandOperator) Reweighted(weighting gridding.Weighting) (operator, error) {
	out := &subbandOperator{origins: o.origins, bands: o.bands, spectra: o.spectra}
	for b, part := range o.parts {
		own := weighting
		if weighting.BandScale != nil {
			own.BandScale = nil
			for _, origin := range o.origins[b] {
				own.BandScale = append(own.BandScale, weighting.BandScale[origin])
			}
		}
		reweighted, err := part.Reweighted(own)
		if err != nil {
			return nil, err
		}
		out.parts = append(out.parts, reweighted)
	}
	out.weigh(weighting.Scheme == gridding.Natural)
	return out, nil
}
