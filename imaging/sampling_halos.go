package imaging

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/sparse"
)

const (
	// haloShare is the deviation of a halo's flux before the data, over that of
	// the extended emission. docs/errors.md says how it was chosen.
	haloShare = 0.05
	// There are up to mostHalos, of 1, 2, 4, ... times the beam's width.
	mostHalos = 6
)

// halos are copies of a model's extended emission, each blurred twice as widely
// as the last. A network sees too little of the sky at once to judge such
// smooth emission, so their fluxes get a Gaussian posterior of their own.
type halos struct {
	beam    sky.Beam
	allowed []bool // by pixel; nil is everywhere
	seed    uint64

	blur  sparse.Operator // with the natural PSF
	noise float64         // of the natural dirty image
}

// addTo moves a posterior by the halos that fit its model's natural residual,
// and gives each sample its own draw of them. One sample alone stays as it is.
func (h halos) addTo(p posterior, residual *sky.Image) {
	if !(h.noise > 0) || p.mean == nil && len(p.samples) == 1 {
		return
	}
	model := p.model()
	shapes := h.shapesOf(model)
	mean, about := h.fit(shapes, residual)
	if about == nil {
		return
	}
	move := sky.NewImage(model.Grid)
	addShapes(move, shapes, mean)
	for i, v := range model.Pix {
		move.Pix[i] = max(move.Pix[i], -max(v, 0)) // no pixel turns negative
	}
	draws, average := make([][]float64, len(p.samples)), make([]float64, len(shapes))
	for n := range draws {
		draws[n] = about.Rand(nil)
		floats.AddScaled(average, 1/float64(len(draws)), draws[n])
	}
	if p.mean != nil {
		addShapes(p.mean, []*sky.Image{move}, []float64{1})
		clear(average) // only a model that is the samples' average needs centred draws
	}
	parallel.For(len(draws), func(_, n int) {
		floats.Sub(draws[n], average)
		addShapes(p.samples[n], append(slices.Clip(shapes), move), append(draws[n], 1))
	})
}

// shapesOf returns the halos that fit in a model's image, each with haloShare of the extended flux.
func (h halos) shapesOf(model *sky.Image) (shapes []*sky.Image) {
	extended := eroded(model, int(math.Ceil(h.beam.Minor.In(model.Cell)/2)))
	if extended.Peak() == 0 {
		return nil
	}
	for beam := h.beam; len(shapes) < mostHalos && beam.Minor.In(model.Cell) <= float64(min(model.Width, model.Height)); {
		shape := fits.Scaled(clean.NewRestorer(model.Grid, beam).Convolve(extended), haloShare/max(beam.Area(model.Cell), 1))
		for i, allowed := range h.allowed {
			if !allowed {
				shape.Pix[i] = 0
			}
		}
		shapes, beam.Major, beam.Minor = append(shapes, shape), 2*beam.Major, 2*beam.Minor
	}
	return shapes
}

// fit returns the posterior mean of the shapes' amplitudes, and the distribution
// about it. That is nil without shapes, or if their precision is not definite.
func (h halos) fit(shapes []*sky.Image, residual *sky.Image) ([]float64, *distmv.Normal) {
	if len(shapes) == 0 {
		return nil, nil
	}
	n, seen, variance := len(shapes), sky.NewImage(residual.Grid), h.noise*h.noise
	precision, pull := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for i, shape := range shapes {
		h.blur(seen.Pix, shape.Pix)
		for k, other := range shapes[:i+1] {
			precision.SetSym(i, k, dot(seen, other)/variance)
		}
		const rounding = 1e-6 // of float32 transforms
		precision.SetSym(i, i, 1+(1+rounding)*precision.At(i, i))
		pull.SetVec(i, dot(residual, shape)/variance)
	}
	about, ok := distmv.NewNormalPrecision(make([]float64, n), precision, rand.NewPCG(h.seed, 0))
	if !ok {
		return nil, nil
	}
	var covariance mat.SymDense
	about.CovarianceMatrix(&covariance)
	mean := mat.NewVecDense(n, nil)
	mean.MulVec(&covariance, pull)
	return mean.RawVector().Data, about
}

// dot is the sum of two images' products.
func dot(a, b *sky.Image) (sum float64) {
	for i, v := range a.Pix {
		sum += float64(v) * float64(b.Pix[i])
	}
	return sum
}

func addShapes(dst *sky.Image, shapes []*sky.Image, amplitudes []float64) {
	for k, shape := range shapes {
		addScaled(dst.Pix, shape.Pix, float32(amplitudes[k]))
	}
}

// eroded gives each pixel the least of its own value and those at reach along
// its row and column, or zero. That removes points, and leaves what is wider.
func eroded(model *sky.Image, reach int) *sky.Image {
	least := sky.NewImage(model.Grid)
	for y := reach; y < model.Height-reach; y++ {
		for x := reach; x < model.Width-reach; x++ {
			least.Row(y)[x] = max(0, min(model.At(x, y), model.At(x-reach, y), model.At(x+reach, y), model.At(x, y-reach), model.At(x, y+reach)))
		}
	}
	return least
}
