package diffusion

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/sky"
)

const toySide, toyPixels = 4, 16

// gaussianToy is a sky with a Gaussian prior, measured at three uv points.
type gaussianToy struct {
	problem
	precision  *mat.Dense // of the posterior: H plus the prior's
	covariance *mat.Dense
	mean       *mat.VecDense
}

func inverse(a mat.Matrix) *mat.Dense {
	var b mat.Dense
	if err := b.Inverse(a); err != nil {
		panic(err)
	}
	return &b
}

func plusDiagonal(a *mat.Dense, v float64) *mat.Dense {
	b := mat.DenseCopyOf(a)
	for i := range toyPixels {
		b.Set(i, i, b.At(i, i)+v)
	}
	return b
}

func newGaussianToy() *gaussianToy {
	psf := func(x, y float64) float64 {
		return (math.Cos(0.4*x+0.1*y) + math.Cos(0.9*y) + math.Cos(1.3*x-0.7*y)) / 3
	}
	grid, random := sky.Grid{Width: toySide, Height: toySide}, rand.New(rand.NewPCG(1, 2))
	g := &gaussianToy{problem: problem{grid: grid, unit: 1, kernel: sky.NewImage(sky.Grid{Width: 2 * toySide, Height: 2 * toySide}), dirty: sky.NewImage(grid)}}
	for i := range g.kernel.Pix {
		g.kernel.Pix[i] = float32(psf(float64(i%(2*toySide)-toySide), float64(i/(2*toySide)-toySide)))
	}
	normal, prior, b := mat.NewDense(toyPixels, toyPixels, nil), mat.NewDense(toyPixels, toyPixels, nil), mat.NewVecDense(toyPixels, nil)
	for i := range toyPixels {
		g.dirty.Pix[i] = float32(3 * random.NormFloat64())
		b.SetVec(i, float64(g.dirty.Pix[i]))
		for k := range toyPixels {
			x, y := float64(i%toySide-k%toySide), float64(i/toySide-k/toySide)
			normal.Set(i, k, psf(x, y))
			prior.Set(i, k, 2*math.Exp(-math.Hypot(x, y)/2))
		}
	}
	g.precision = inverse(prior)
	g.precision.Add(g.precision, normal)
	g.covariance, g.mean = inverse(g.precision), mat.NewVecDense(toyPixels, nil)
	g.mean.MulVec(g.covariance, b)
	return g
}

func vector(pix []float32, scale float64) *mat.VecDense {
	v := mat.NewVecDense(len(pix), nil)
	for i, p := range pix {
		v.SetVec(i, scale*float64(p))
	}
	return v
}

// walk is the sampler with the closed form of r in the network's place. It
// reads ξ from what the network would be shown.
func (g *gaussianToy) walk(t *testing.T, levels []float64, batch int, before func(n int, x []float32)) *walk {
	prior := unet.NewModel(unet.Architecture{Widths: []int{16}, Blocks: []int{1}, Conditional: true}, 1)
	prior.Tie = unet.NewTie(g.kernel)
	e := newEstimator(cpu.New(), prior, g.problem, batch)
	t.Cleanup(e.Free)
	set := func(item int, v *mat.VecDense) {
		for i := range toyPixels {
			e.Mean.Host[item*toyPixels+i] = float32(v.AtVec(i))
		}
	}
	w := &walk{canvas: e.canvas, levels: levels, noisy: e.Noisy, r: e.Mean, previous: e.batch()}
	w.reset = func() {
		for item := range batch {
			set(item, g.mean)
		}
	}
	w.estimate = func(_ context.Context, n int) error {
		before(n, e.Noisy.Host)
		precision := 1 / (levels[n] * levels[n])
		e.Show(e.NewLevel(&e.Arena, precision), e.z, e.guidance)
		gain := inverse(plusDiagonal(g.precision, precision))
		for item := range batch {
			var r mat.VecDense
			r.MulVec(gain, vector(e.z.Host[item*toyPixels:][:toyPixels], 1/e.Floor(precision)))
			set(item, &r)
		}
		return nil
	}
	w.setKeys(device.Key(1), 0, 0)
	return w
}

func TestTheAffineMapIsTheConditionalScore(t *testing.T) {
	g := newGaussianToy()
	for _, sigma := range []float64{0.3, 1, 3} {
		// The first step is Euler's: x′ = x + (σ − σ′)·σ·score.
		var x [2]*mat.VecDense
		must(g.walk(t, []float64{sigma, sigma / 2}, 1, func(n int, noisy []float32) { x[n] = vector(noisy, 1) }).run(t.Context(), func(int) {}))
		var got, want, off mat.VecDense
		got.SubVec(x[1], x[0])
		got.ScaleVec(2/(sigma*sigma), &got)
		off.SubVec(g.mean, x[0])
		want.MulVec(inverse(plusDiagonal(g.covariance, sigma*sigma)), &off)
		off.SubVec(&got, &want)
		if miss := off.Norm(2) / want.Norm(2); !(miss < 1e-4) {
			t.Errorf("at σ = %g, the score is off by %.2g", sigma, miss)
		}
	}
}

func TestSamplesHaveTheGaussianPosterior(t *testing.T) {
	const n = 4000
	g := newGaussianToy()
	samples := must(g.walk(t, must(Geometric.Levels(30, 0.03, 40)), n, func(int, []float32) {}).run(t.Context(), func(int) {}))
	table := mat.NewDense(n, toyPixels, nil)
	for row, sample := range samples {
		table.SetRow(row, vector(sample.Pix, 1).RawVector().Data)
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, table, nil)
	const limit = 4 // Monte Carlo errors
	for i := range toyPixels {
		variance := g.covariance.At(i, i)
		if off := (stat.Mean(mat.Col(nil, i, table), nil) - g.mean.AtVec(i)) / math.Sqrt(variance/n); math.Abs(off) > limit {
			t.Errorf("the mean of pixel %d is off by %.1f errors", i, off)
		}
		for k := range i + 1 {
			want := g.covariance.At(i, k)
			if off := (covariance.At(i, k) - want) / math.Sqrt((variance*g.covariance.At(k, k)+want*want)/n); math.Abs(off) > limit {
				t.Errorf("the covariance of pixels %d and %d is off by %.1f errors", i, k, off)
			}
		}
	}
}
