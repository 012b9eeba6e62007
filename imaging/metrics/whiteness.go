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

// Noise is the power spectrum that residuals of one size are compared with.
type Noise struct {
	across, up []float64 // the window
	ringOf     []int8    // by mode; −1 for one that was not measured
	rings      [whitenessRings]struct{ power, squares float64 }
}

// NewNoise describes noise on a grid by its autocorrelation, which for a
// naturally weighted residual is the PSF, best at twice the grid's size. Nil
// stands for independent pixels.
func NewNoise(grid sky.Grid, psf *sky.Image) *Noise {
	width, height := grid.Width, grid.Height
	n := &Noise{across: hann(width), up: hann(height), ringOf: make([]int8, grid.Len())}
	expected := noisePower(psf, n.across, n.up)
	var strongest float64
	for _, power := range expected {
		strongest = max(strongest, real(power))
	}
	radius := func(i int) float64 {
		x, y := i%width, i/width
		u, v := float64(min(x, width-x))/float64(width), float64(min(y, height-y))/float64(height)
		return math.Sqrt(u*u + v*v)
	}
	reach := math.SmallestNonzeroFloat32
	for i, power := range expected {
		if real(power) > unseen*strongest {
			reach = max(reach, radius(i))
		}
	}
	for i, mode := range expected {
		n.ringOf[i] = -1
		if power := real(mode); power > unseen*strongest {
			n.ringOf[i] = min(whitenessRings-1, int8(whitenessRings*radius(i)/reach))
			ring := &n.rings[n.ringOf[i]]
			ring.power, ring.squares = ring.power+power, ring.squares+power*power
		}
	}
	return n
}

// Whiteness says how evenly a residual's power is spread over the scales that
// were measured: near 1 for noise of any level, and towards 0 as some scales
// stand out. It is NaN for a residual of zeros. Blank pixels count as zero.
//
// The power spectrum, under a Hann window, is summed in 16 rings and divided by
// that of noise. Whiteness is the geometric mean of those ratios over their
// arithmetic mean, each weighted by its ring's effective number of modes.
func (n *Noise) Whiteness(residual *sky.Image) float64 {
	width, height := len(n.across), len(n.up)
	mustMatch(residual, &sky.Image{Grid: sky.Grid{Width: width, Height: height}})
	spectrum := make([]complex128, width*height)
	for y, up := range n.up {
		for x, v := range residual.Row(y) {
			spectrum[y*width+x] = complex(unblanked(v)*n.across[x]*up, 0)
		}
	}
	transform(spectrum, width, height)
	var seen [whitenessRings]float64
	for i, mode := range spectrum {
		if ring := n.ringOf[i]; ring >= 0 {
			seen[ring] += real(mode)*real(mode) + imag(mode)*imag(mode)
		}
	}
	var logs, ratios, total float64
	for i, ring := range n.rings {
		if ring.power > 0 {
			modes, ratio := ring.power*ring.power/ring.squares, seen[i]/ring.power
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
	for y := max(-psf.Height/2, 1-height); y < min((psf.Height+1)/2, height); y++ {
		from, to, up := psf.Row(y+psf.Height/2), power[(y+height)%height*width:], lagsUp[max(y, -y)]
		for x := max(-psf.Width/2, 1-width); x < min((psf.Width+1)/2, width); x++ {
			folded := x
			if x < 0 {
				folded += width
			}
			to[folded] += complex(unblanked(from[x+psf.Width/2])*lagsAcross[max(x, -x)]*up, 0)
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
