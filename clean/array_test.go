package clean

import (
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/visage/visage/sky"
)

// array is a toy interferometer that works by direct sums. Its u and v are in
// turns per pixel.
type array struct {
	u, v []float64
	vis  []complex128
	grid sky.Grid
}

// newArray has a Gaussian spread of baselines, whose PSF is beam pixels wide.
func newArray(width, height, samples int, beam float64) *array {
	random := rand.New(rand.NewPCG(1, uint64(samples)))
	a := &array{grid: sky.Grid{Width: width, Height: height, Cell: sky.Arcsec}, vis: make([]complex128, samples)}
	spread := fwhmPerSigma / (2 * math.Pi * beam)
	for range samples {
		a.u, a.v = append(a.u, spread*random.NormFloat64()), append(a.v, spread*random.NormFloat64())
	}
	return a
}

func fringe(frequency float64, n int) []complex128 {
	waves := make([]complex128, n)
	for i := range waves {
		waves[i] = cmplx.Rect(1, 2*math.Pi*frequency*float64(i-n/2))
	}
	return waves
}

func (a *array) image(grid sky.Grid, value func(k int) complex128) *sky.Image {
	sums := make([]float64, grid.Len())
	for k := range a.u {
		across, v := fringe(-a.u[k], grid.Width), value(k)
		for y, down := range fringe(-a.v[k], grid.Height) {
			row, down := sums[y*grid.Width:][:len(across)], down*v
			for x, wave := range across {
				row[x] += real(wave)*real(down) - imag(wave)*imag(down)
			}
		}
	}
	image := sky.NewImage(grid)
	for i, v := range sums {
		image.Pix[i] = float32(v / float64(len(a.u)))
	}
	return image
}

func (a *array) predict(model *sky.Image, k int) (vis complex128) {
	across := fringe(a.u[k], model.Width)
	for y, down := range fringe(a.v[k], model.Height) {
		var re, im float64
		for x, flux := range model.Row(y) {
			re, im = re+float64(flux)*real(across[x]), im+float64(flux)*imag(across[x])
		}
		vis += complex(re, im) * down
	}
	return vis
}

// observe returns the dirty image, which has the given noise.
func (a *array) observe(truth *sky.Image, noise float64, seed uint64) *sky.Image {
	random := rand.New(rand.NewPCG(seed, 2))
	sigma := noise * math.Sqrt(float64(len(a.u)))
	for k := range a.vis {
		a.vis[k] = a.predict(truth, k) + complex(sigma*random.NormFloat64(), sigma*random.NormFloat64())
	}
	return a.image(a.grid, func(k int) complex128 { return a.vis[k] })
}

func (a *array) psf() *sky.Image {
	return a.image(sky.Grid{Width: 2 * a.grid.Width, Height: 2 * a.grid.Height, Cell: a.grid.Cell}, func(int) complex128 { return 1 })
}

func (a *array) residual(_ context.Context, model *sky.Image) (*sky.Image, float64, error) {
	return a.image(a.grid, func(k int) complex128 { return a.vis[k] - a.predict(model, k) }), 0, nil
}

func (a *array) deconvolve(t *testing.T, dirty, psf *sky.Image, s Settings) *Result {
	t.Helper()
	result, err := Deconvolve(t.Context(), dirty, psf, a.residual, s, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func usual(scales ...float64) Settings {
	return Settings{Scales: scales, MaxComponents: 100000, Gain: 0.1, MajorGain: 0.8, AutoThreshold: 1, AutoMask: 4}
}

// addBlob adds a round Gaussian, or the part of it that fits.
func addBlob(m *sky.Image, x0, y0, fwhm, flux float64) {
	for y := range m.Height {
		for x := range m.Width {
			r := math.Hypot(float64(x)-x0, float64(y)-y0) / fwhm
			m.Row(y)[x] += float32(flux * 4 * math.Ln2 / (math.Pi * fwhm * fwhm) * math.Exp2(-4*r*r))
		}
	}
}

// boxFlux sums the pixels from (x0, y0) up to (x1, y1).
func boxFlux(m *sky.Image, x0, y0, x1, y1 int) (flux float64) {
	for y := y0; y < y1; y++ {
		flux += sum(m.Row(y)[x0:x1])
	}
	return flux
}

func distance(a, b *sky.Image) (rms, peak float64) {
	difference := a.Clone()
	addScaled(difference, b, -1)
	return Measure(difference)
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.6g, want %.6g ± %.2g", what, got, want, tolerance)
	}
}
