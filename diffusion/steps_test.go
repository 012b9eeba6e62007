package diffusion

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/sky"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func randomImage(random *rand.Rand, grid sky.Grid, draw func(*rand.Rand) float64) *sky.Image {
	image := sky.NewImage(grid)
	for i := range image.Pix {
		image.Pix[i] = float32(draw(random))
	}
	return image
}

// stepInputs are the denoiser's input and outputs, in units of σ, and the fresh noise.
type stepInputs struct{ noisy, mean, deviation, fresh *sky.Image }

func randomInputs(random *rand.Rand, grid sky.Grid) stepInputs {
	normal := (*rand.Rand).NormFloat64
	return stepInputs{randomImage(random, grid, normal), randomImage(random, grid, normal),
		randomImage(random, grid, (*rand.Rand).Float64), randomImage(random, grid, normal)}
}

// oneStep returns the next noisy image. All is in the data's units but the inputs.
func oneStep(t *testing.T, data Data, in stepInputs, sigma, next float64) *sky.Image {
	t.Helper()
	p := must(data.problem())
	c := must(newChains(cpu.New(), unet.NewModel(unet.Architecture{Widths: []int{16, 16, 16}, Blocks: []int{1, 1, 1}}, 1), p, 1))
	defer c.Free()
	for image, buffer := range map[*sky.Image]device.Buffer{in.noisy: c.noisy, in.mean: c.mean, in.deviation: c.deviation, in.fresh: c.fresh} {
		c.Device.Upload(buffer, c.onCanvas(image, 1))
	}
	if err := c.step.prepare(t.Context(), 0, sigma/p.unit, next/p.unit); err != nil {
		t.Fatal(err)
	}
	c.step.call()
	return scaled(must(c.images(c.noisy))[0], next/p.unit)
}

// mode is one term of the orthonormal transform, by direct sum.
func mode(image *sky.Image, kx, ky int) complex128 {
	var sum complex128
	for i, v := range image.Pix {
		sum += cmplx.Rect(float64(v), -2*math.Pi*(float64(kx*(i%image.Width))/float64(image.Width)+float64(ky*(i/image.Width))/float64(image.Height)))
	}
	return sum / complex(math.Sqrt(float64(image.Len())), 0)
}

func TestSpectralStepFollowsTheThreeCases(t *testing.T) {
	const eta, sigma, next = 0.85, 0.5, 0.3
	random, grid := rand.New(rand.NewPCG(1, 2)), sky.Grid{Width: 10, Height: 9}
	mask := sky.NewImage(grid)
	measured := map[[2]int]bool{}
	for _, k := range [][2]int{{0, 0}, {1, 2}, {-3, 1}, {4, -4}, {0, 3}} {
		mask.Row(k[1] + grid.Height/2)[k[0]+grid.Width/2] = 1
		measured[k], measured[[2]int{-k[0], -k[1]}] = true, true
	}
	for _, s := range []float64{0, 0.1, 0.4} {
		in, observed := randomInputs(random, grid), randomImage(random, grid, (*rand.Rand).NormFloat64)
		got := oneStep(t, &Gridded{Mask: mask, Image: observed, Noise: s, Peak: 1, Eta: eta}, in, sigma, next)
		kept := complex(math.Sqrt(1-eta*eta)*next, 0)
		for i := range grid.Len() {
			kx, ky := i%grid.Width-grid.Width/2, i/grid.Width-grid.Height/2
			x, c, y, z := sigma*mode(in.noisy, kx, ky), sigma*mode(in.mean, kx, ky), mode(observed, kx, ky), mode(in.fresh, kx, ky)
			want := c + kept*(x-c)/sigma + eta*next*z
			if measured[[2]int{kx, ky}] && next < s {
				want = c + kept*(y-c)/complex(s, 0) + eta*next*z
			} else if measured[[2]int{kx, ky}] {
				want = y + complex(math.Sqrt(next*next-s*s), 0)*z
			}
			if !(cmplx.Abs(mode(got, kx, ky)-want) < 1e-5) {
				t.Fatalf("s = %g: mode (%d, %d) is %.5f, want %.5f", s, kx, ky, mode(got, kx, ky), want)
			}
		}
	}
}

func TestSmoothStepSolvesTheNormalEquations(t *testing.T) {
	// Four visibilities off the grid make H of rank 8, which 8 iterations nearly resolve.
	const noise, sigma, next = 0.02, 0.003, 0.002
	random, grid := rand.New(rand.NewPCG(3, 4)), sky.Grid{Width: 7, Height: 6}
	psfAt := func(dx, dy int) (sum float64) {
		for _, uv := range [][2]float64{{0.031, 0.113}, {-0.21, 0.07}, {0.33, 0.29}, {0.12, -0.41}} {
			sum += math.Cos(2*math.Pi*(uv[0]*float64(dx)+uv[1]*float64(dy))) / 4
		}
		return sum
	}
	psf := sky.NewImage(sky.Grid{Width: 14, Height: 12})
	for i := range psf.Pix {
		psf.Pix[i] = float32(psfAt(i%14-7, i/14-6))
	}
	small := func(r *rand.Rand) float64 { return 0.05 * r.NormFloat64() }
	in, start, residual := randomInputs(random, grid), randomImage(random, grid, small), randomImage(random, grid, small)
	got := oneStep(t, &Visibilities{PSF: psf, Noise: noise, Start: start, Residual: residual}, in, sigma, next)

	// H's typical eigenvalue is ΣPSF², over the offsets that the filter holds.
	var typical float64
	for _, v := range psf.Pix {
		typical += float64(v * v)
	}
	floor := blankFloor * sparse / (sparse + typical)

	n := grid.Len()
	system, misfit := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		sum := float64(residual.Pix[i]) / (noise * noise)
		for k := range n {
			h := psfAt(i%7-k%7, i/7-k/7) / (noise * noise)
			system.Set(i, k, h)
			sum -= h * (sigma*float64(in.mean.Pix[k]) - float64(start.Pix[k]))
		}
		misfit.SetVec(i, sum)
		system.Set(i, i, system.At(i, i)+math.Pow(sigma*(spreadGain*float64(in.deviation.Pix[i])+floor), -2))
	}
	var correction mat.VecDense
	if err := correction.SolveVec(system, misfit); err != nil {
		t.Fatal(err)
	}
	for i, v := range got.Pix {
		want := sigma*float64(in.mean.Pix[i]) + correction.AtVec(i) + next*float64(in.fresh.Pix[i])
		if !(math.Abs(float64(v)-want) < 1e-3*mat.Norm(&correction, math.Inf(1))) {
			t.Fatalf("pixel %d is %g, want %g", i, v, want)
		}
	}
}
