// Package sparse deconvolves by compressed sensing: it finds the non-negative
// image that fits the data and has few bright pixels, or few wavelet
// coefficients. It sees only images and an operator.
//
// With H the convolution with the PSF and b the dirty image, it minimises
//
//	½·xᵀHx − bᵀx + λ·Σx + (the wavelets' penalty, if any)   over x ≥ 0
//
// by FISTA (Beck & Teboulle 2009) with the restarts of O'Donoghue & Candès 2015.
package sparse

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/sparse/internal/kernel"
)

// An Operator is H: it turns a model in Jy/pixel into its dirty image in
// Jy/beam. It is symmetric, has no negative eigenvalue, and has ones on its
// diagonal. dst is never src.
type Operator func(dst, src []float32)

// A Solver holds a problem and its solution so far. Each call of Solve goes on
// from the last.
type Solver struct {
	// Dirty is b, in Jy/beam. It may be replaced between calls of Solve.
	Dirty *sky.Image
	// Model is x, in Jy/pixel. It starts blank, and Solve changes it in place.
	Model *sky.Image
	// Support says, by pixel, where the model may have flux. Nil is everywhere.
	Support []bool

	operator  Operator
	curvature float64  // at least H's largest eigenvalue
	wavelets  *starlet // nil for L1
}

// NewL1 returns a solver for skies with few bright pixels.
func NewL1(dirty *sky.Image, h Operator) *Solver {
	return &Solver{Dirty: dirty, Model: sky.NewImage(dirty.Grid), operator: h, curvature: largestEigenvalue(h, dirty.Len())}
}

// largestEigenvalue is by the power method, with a margin, since that
// converges from below.
func largestEigenvalue(h Operator, pixels int) (value float64) {
	const iterations, margin = 30, 1.1
	v, next := make([]float32, pixels), make([]float32, pixels)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range v {
		v[i] = float32(random.NormFloat64())
	}
	for range iterations {
		h(next, v)
		length := math.Sqrt(dot(next, next))
		value = length / math.Sqrt(dot(v, v))
		for i := range v {
			v[i] = next[i] / float32(length)
		}
	}
	return margin * value
}

func dot(a, b []float32) (sum float64) {
	for i, v := range a {
		sum += float64(v) * float64(b[i])
	}
	return sum
}

// Solve takes the model towards the minimum for a threshold λ > 0, in Jy/beam.
// It returns the iterations taken: at most limit, and fewer if the model settles.
func (s *Solver) Solve(ctx context.Context, threshold float64, limit int) (int, error) {
	// settled is the step, over the threshold's pull, that ends the work.
	const settled = 1e-3
	// precision is the step, over the peak, that float32 loses.
	const precision = 1e-7
	x := s.Model.Pix
	ahead, gradient := s.Model.Clone().Pix, make([]float32, len(x))
	costs, curvature := slices.Repeat([]float32{float32(threshold)}, len(x)), s.curvature
	if s.wavelets != nil {
		curvature += s.wavelets.prepare(costs, x, threshold, s.curvature)
	}
	// What the gradient adds to Hx. A cost without bound keeps a pixel blank.
	kernel.AddScaled(costs, costs, s.Dirty.Pix, -1)
	for i, allowed := range s.Support {
		if !allowed {
			costs[i] = float32(math.Inf(1))
		}
	}
	step := float32(1 / curvature)
	enough := max(settled*step*float32(threshold), precision*float32(s.Model.Peak()))
	t := 1.0
	for n := range limit {
		if err := ctx.Err(); err != nil {
			return n, err
		}
		s.operator(gradient, ahead)
		if s.wavelets != nil {
			s.wavelets.addGradient(gradient, ahead)
		}
		uphill, largest := kernel.Descend(x, gradient, ahead, costs, step)
		if largest <= enough {
			return n + 1, nil
		}
		if uphill > 0 {
			t = 1
		}
		nextT := (1 + math.Sqrt(1+4*t*t)) / 2
		kernel.AddScaled(ahead, x, gradient, float32((t-1)/nextT))
		t = nextT
	}
	return limit, nil
}

// AddResidual is for data without noise: it adds what the model leaves of the
// data to Dirty, in a new image. Calls of it and of Solve in turn, at one low
// threshold, lead to the model of least penalty that fits the data exactly (Yin
// et al. 2008). That is best begun from a blank model: higher thresholds leave
// spikes that the data cannot see, and that fade very slowly.
func (s *Solver) AddResidual(data *sky.Image) {
	next := sky.NewImage(data.Grid)
	s.operator(next.Pix, s.Model.Pix)
	for i, response := range next.Pix {
		next.Pix[i] = s.Dirty.Pix[i] + (data.Pix[i] - response)
	}
	s.Dirty = next
}
