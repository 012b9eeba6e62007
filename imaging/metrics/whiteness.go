package metrics

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

const (
	whitenessRings = 16
	// unseen is the share of the strongest mode's power below which a mode
	// counts as not measured.
	unseen = 1e-4
)

// Whiteness says how evenly a residual's power is spread over the scales that
// were measured: near 1 for noise of any level, and towards 0 as some scales
// stand out. It is NaN for a residual of zeros. Blank pixels count as zero.
//
// The power spectrum, under a Hann window, is summed in 16 rings and divided by
// that of noise. Whiteness is the geometric mean of those ratios over their
// arithmetic mean, each weighted by its ring's effective number of modes.
//
// psf is the autocorrelation of noise, which for a naturally weighted residual
// is its PSF, best at twice the size. Nil stands for independent pixels.
func Whiteness(residual, psf *sky.Image) float64 {
	width, height := residual.Width, residual.Height
	across, up := hann(width), hann(height)
	seen := make([]complex128, width*height)
	for i, v := range residual.Pix {
		seen[i] = complex(unblanked(v)*across[i%width]*up[i/width], 0)
	}
	transform(seen, width, height)
	expected := noisePower(psf, across, up)

	var strongest, reach float64
	for _, power := range expected {
		strongest = max(strongest, real(power))
	}
	radius := func(i int) float64 {
		x, y := i%width, i/width
		return math.Hypot(float64(min(x, width-x))/float64(width), float64(min(y, height-y))/float64(height))
	}
	for i, power := range expected {
		if real(power) > unseen*strongest {
			reach = max(reach, radius(i))
		}
	}
	var rings [whitenessRings]struct{ seen, expected, squares float64 }
	for i, mode := range seen {
		if power := real(expected[i]); power > unseen*strongest {
			ring := &rings[min(whitenessRings-1, int(whitenessRings*radius(i)/max(reach, math.SmallestNonzeroFloat32)))]
			ring.seen += real(mode)*real(mode) + imag(mode)*imag(mode)
			ring.expected, ring.squares = ring.expected+power, ring.squares+power*power
		}
	}
	var logs, ratios, total float64
	for _, ring := range rings {
		if ring.expected > 0 {
			modes, ratio := ring.expected*ring.expected/ring.squares, ring.seen/ring.expected
			logs, ratios, total = logs+modes*math.Log(ratio), ratios+modes*ratio, total+modes
		}
	}
	return math.Exp(logs/total) / (ratios / total)
}

// noisePower returns the mean power spectrum of windowed noise, up to a factor:
// the transform of the noise's autocorrelation times the window's.
func noisePower(psf *sky.Image, across, up []float64) []complex128 {
	if psf == nil {
		psf = &sky.Image{Grid: sky.Grid{Width: 1, Height: 1}, Pix: []float32{1}}
	}
	width, height := len(across), len(up)
	lagsAcross, lagsUp := autocorrelation(across), autocorrelation(up)
	power := make([]complex128, width*height)
	for i, v := range psf.Pix {
		x, y := i%psf.Width-psf.Width/2, i/psf.Width-psf.Height/2
		if dx, dy := max(x, -x), max(y, -y); dx < width && dy < height {
			power[(y+height)%height*width+(x+width)%width] += complex(unblanked(v)*lagsAcross[dx]*lagsUp[dy], 0)
		}
	}
	transform(power, width, height)
	return power
}

func unblanked(v float32) float64 {
	if math.IsNaN(float64(v)) {
		return 0
	}
	return float64(v)
}

func hann(n int) []float64 {
	window := make([]float64, n)
	for i := range window {
		window[i] = 1 - math.Cos(2*math.Pi*(float64(i)+0.5)/float64(n))
	}
	return window
}

func autocorrelation(window []float64) []float64 {
	lags := make([]float64, len(window))
	for lag := range lags {
		for i, v := range window[lag:] {
			lags[lag] += v * window[i]
		}
	}
	return lags
}

// transform replaces rows of any width and height by their Fourier transform.
func transform(values []complex128, width, height int) {
	const batch = 32 // lines for each plan, which holds scratch space
	pass := func(lines, lineStride, length, stride int) {
		parallel.For((lines+batch-1)/batch, func(_, b int) {
			plan, line := fourier.NewCmplxFFT(length), make([]complex128, length)
			for l := b * batch; l < min(lines, (b+1)*batch); l++ {
				for i := range line {
					line[i] = values[l*lineStride+i*stride]
				}
				for i, v := range plan.Coefficients(line, line) {
					values[l*lineStride+i*stride] = v
				}
			}
		})
	}
	pass(height, width, width, 1)
	pass(width, 1, height, width)
}
