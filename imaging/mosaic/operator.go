// Package mosaic images data that see the sky through several primary beams:
// those of different pointings, of different dishes, or both.
//
// The data fall into parts k, each with a pattern Pₖ, a dirty image Dₖ and a
// weight Wₖ = 1/σₖ². The response is S = √(ΣWₖPₖ²/W), with W such that it peaks
// at 1. The dirty image ΣWₖPₖDₖ/(WS) then has the same noise everywhere, and shows
// a source at S times its flux. Models are S times the sky too, so that a point
// peaks at its value wherever it lies, as deconvolution needs.
package mosaic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/blas/blas32"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// bytesPerPixel and bytesPerSample are about what a kept facet holds.
const bytesPerPixel, bytesPerSample = 16, 40

// keptBytes is the memory in which facets keep their plans between calls, by default.
var keptBytes = 2 << 30

// Operator is to a mosaic what a [gridding.Operator] is to one pointing. Its
// images are zero where the response is.
type Operator struct {
	*field
	weighting        gridding.Weighting
	terms            []term // for each facet
	weightSum, noise float64

	psf      *sky.Image // made on first use
	psfMutex sync.Mutex
}

// field is what the weightings of one mosaic share.
type field struct {
	data    *uvdata.Set
	grid    sky.Grid
	options gridding.Options
	facets  []*facet

	response, inverse *sky.Image // S and 1/S
	energy            float64    // ΣS²
}

// term is one facet under one weighting.
type term struct {
	operator           *gridding.Operator // nil unless the facet is kept
	weight, sum, noise float64            // Wₖ, the sum of its imaging weights, and σₖ
}

// NewOperator plans for data on grid. Each part gets its imaging weights by
// itself. It keeps referring to the data, which must not change.
func NewOperator(ctx context.Context, data *uvdata.Set, grid sky.Grid, weighting gridding.Weighting, options gridding.Options) (*Operator, error) {
	return NewOperatorWithin(ctx, data, grid, weighting, options, uvdata.Bytes(keptBytes))
}

// NewOperatorWithin is NewOperator with a bound on what it keeps between calls,
// which changes its speed but not its results.
func NewOperatorWithin(ctx context.Context, data *uvdata.Set, grid sky.Grid, weighting gridding.Weighting, options gridding.Options, kept uvdata.Bytes) (*Operator, error) {
	dishes, err := data.KnownDishes()
	if err != nil {
		return nil, err
	}
	f, budget := &field{data: data, grid: grid, options: options}, int(min(kept, math.MaxInt))
	for _, p := range split(data, dishes, nil) {
		if facet := newFacet(p, data, grid, cmp.Or(options.Accuracy, gridding.DefaultAccuracy)); facet != nil {
			budget -= bytesPerPixel*facet.grid.Len() + bytesPerSample*p.samples()
			f.facets, facet.kept = append(f.facets, facet), budget >= 0
		}
	}
	if f.facets == nil {
		return nil, errUnseen
	}
	o := &Operator{field: f, weighting: weighting}
	if err := o.weigh(ctx); err != nil {
		return nil, err
	}
	if err := o.measureResponse(ctx); err != nil {
		return nil, err
	}
	o.normalise()
	return o, nil
}

var errUnseen = errors.New("the image lies outside every primary beam: check the shift, or give a larger size")

// Reweighted returns an operator with another weighting. It shares the
// response, so a model means the same to both.
func (o *Operator) Reweighted(weighting gridding.Weighting) (*Operator, error) {
	other := &Operator{field: o.field, weighting: weighting}
	if err := other.weigh(context.Background()); err != nil {
		return nil, err
	}
	other.normalise()
	return other, nil
}

func (o *Operator) weigh(ctx context.Context) error {
	if scales := o.weighting.BandScale; scales != nil && len(scales) != len(o.data.Bands) {
		return fmt.Errorf("got weight scales for %d bands, not %d", len(scales), len(o.data.Bands))
	}
	o.terms = make([]term, len(o.facets))
	return each(ctx, 0, len(o.facets), func(k int) error {
		operator, err := o.operatorOf(k)
		if err != nil {
			return err
		}
		t := term{weight: operator.WeightSum(), sum: operator.WeightSum(), noise: operator.Noise()}
		if o.weighting.Scheme != gridding.Natural { // such weights have lost the scale of the noise
			t.weight = 1 / (t.noise * t.noise)
		}
		if f := o.facets[k]; f.kept {
			t.operator, f.operator, f.gain = operator, cmp.Or(f.operator, operator), f.gains()
		}
		o.terms[k] = t
		return nil
	})
}

func (o *Operator) operatorOf(k int) (*gridding.Operator, error) {
	switch f := o.facets[k]; {
	case o.terms[k].operator != nil:
		return o.terms[k].operator, nil
	case f.operator != nil:
		return f.operator.Reweighted(f.own(o.weighting))
	default:
		return gridding.NewOperator(f.bands(o.data), f.grid, f.own(o.weighting), o.options)
	}
}

// normalise sets the weight and the noise of a typical pixel.
func (o *Operator) normalise() {
	var variance float64
	for k, t := range o.terms {
		share := t.weight * o.facets[k].energy / o.energy
		o.weightSum, variance = o.weightSum+share, variance+share*t.weight*t.noise*t.noise
	}
	o.noise = math.Sqrt(variance) / o.weightSum
}

// Response returns S, which the caller must not change.
func (o *Operator) Response() *sky.Image { return o.response }

// WeightSum is W, by which every image has been divided.
func (o *Operator) WeightSum() float64 { return o.weightSum }

// Noise is the rms, in Jy/beam, that the noise weights predict for an image.
func (o *Operator) Noise() float64 { return o.noise }

// Dirty returns the flat-noise dirty image.
func (o *Operator) Dirty(ctx context.Context) (*sky.Image, error) {
	return o.combine(ctx, func(_ int, operator *gridding.Operator, _ *sky.Image) (*sky.Image, error) { return operator.Dirty(ctx) })
}

// NoiseImage returns a seeded draw of the dirty image of noise.
func (o *Operator) NoiseImage(ctx context.Context, seed uint64) (*sky.Image, error) {
	return o.combine(ctx, func(k int, operator *gridding.Operator, _ *sky.Image) (*sky.Image, error) {
		return operator.NoiseImage(ctx, seed+uint64(k)*0x9e3779b97f4a7c15)
	})
}

// Residual returns the dirty image of the data minus a model, and their fit.
// Parts that see nothing of the image are left out of the fit.
func (o *Operator) Residual(ctx context.Context, model *sky.Image) (*sky.Image, gridding.Fit, error) {
	intrinsic, err := o.intrinsic(model)
	if err != nil {
		return nil, gridding.Fit{}, err
	}
	fits := make([]gridding.Fit, len(o.facets))
	residual, err := o.combine(ctx, func(k int, operator *gridding.Operator, gain *sky.Image) (residual *sky.Image, err error) {
		var loan memory.Loan
		defer loan.Return()
		residual, fits[k], err = operator.Residual(ctx, o.facets[k].see(&loan, intrinsic, gain))
		return residual, err
	})
	return residual, o.total(fits), err
}

// Fit returns the fit of a model alone.
func (o *Operator) Fit(ctx context.Context, model *sky.Image) (gridding.Fit, error) {
	intrinsic, err := o.intrinsic(model)
	if err != nil {
		return gridding.Fit{}, err
	}
	fits := make([]gridding.Fit, len(o.facets))
	err = each(ctx, 0, len(o.facets), func(k int) error {
		operator, err := o.operatorOf(k)
		if f := o.facets[k]; err == nil {
			var loan memory.Loan
			defer loan.Return()
			fits[k], err = operator.Fit(ctx, f.see(&loan, intrinsic, f.gains()))
		}
		return err
	})
	return o.total(fits), err
}

// intrinsic returns the sky that a model stands for.
func (f *field) intrinsic(model *sky.Image) (*sky.Image, error) {
	if model.Grid != f.grid {
		return nil, fmt.Errorf("the model has %d×%d pixels of %v, but the mosaic %d×%d of %v",
			model.Width, model.Height, model.Cell, f.grid.Width, f.grid.Height, f.grid.Cell)
	}
	intrinsic := sky.NewImage(f.grid)
	multiply(intrinsic.Pix, model.Pix, f.inverse.Pix)
	return intrinsic, nil
}

// total gathers the facets' fits by the data's bands.
func (f *field) total(fits []gridding.Fit) gridding.Fit {
	total := gridding.Fit{Bands: make([]gridding.ChiSquare, len(f.data.Bands))}
	for k, fit := range fits {
		for i, chi := range fit.Bands {
			for _, sum := range []*gridding.ChiSquare{&total.ChiSquare, &total.Bands[f.facets[k].pieces[i].band]} {
				sum.Sum, sum.Samples = sum.Sum+chi.Sum, sum.Samples+chi.Samples
			}
		}
	}
	return total
}

// combine returns ΣWₖPₖDₖ/(WS) for the new images Dₖ that image makes.
func (o *Operator) combine(ctx context.Context, image func(k int, operator *gridding.Operator, gain *sky.Image) (*sky.Image, error)) (*sky.Image, error) {
	sum, err := o.sum(ctx, func(k int) (*sky.Image, error) {
		operator, err := o.operatorOf(k)
		if err != nil {
			return nil, err
		}
		gain := o.facets[k].gains()
		made, err := image(k, operator, gain)
		if err == nil {
			multiply(made.Pix, made.Pix, gain.Pix)
		}
		return made, err
	}, o.weightSum)
	if err == nil {
		multiply(sum.Pix, sum.Pix, o.inverse.Pix)
	}
	return sum, err
}

// sum adds an image of each facet, times Wₖ/unit. It makes several at a time, and
// adds them in order, so that the result does not depend on the number of cores.
func (o *Operator) sum(ctx context.Context, image func(k int) (*sky.Image, error), unit float64) (*sky.Image, error) {
	sum, batch := sky.NewImage(o.grid), make([]*sky.Image, 2*parallel.Workers())
	for first := 0; first < len(o.facets); first += len(batch) {
		end := min(first+len(batch), len(o.facets))
		if err := each(ctx, first, end, func(k int) (err error) {
			batch[k-first], err = image(k)
			return err
		}); err != nil {
			return nil, err
		}
		parallel.Chunks(o.grid.Height, rowsPerTask, func(_, lo, hi int) {
			for k := first; k < end; k++ {
				f := o.facets[k]
				for y := max(0, lo-f.corner.Y); y < min(f.grid.Height, hi-f.corner.Y); y++ {
					blas32.Axpy(float32(o.terms[k].weight/unit), vector(batch[k-first].Row(y)), vector(f.under(sum, y)))
				}
			}
		})
	}
	return sum, nil
}

func vector(values []float32) blas32.Vector {
	return blas32.Vector{N: len(values), Inc: 1, Data: values}
}

// each calls work for first ≤ k < end on all cores, and returns the first error.
func each(ctx context.Context, first, end int, work func(k int) error) error {
	errs := make([]error, end-first)
	parallel.For(end-first, func(_, i int) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			errs[i] = work(first + i)
		}
	})
	return cmp.Or(errs...)
}
