package condition

import (
	"math"
	"slices"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/sky"
)

// The network sees H through its kernel under a Gaussian window of this
// deviation, in pixels, so that what it sees does not depend on the image's size.
const window = 16

// bands are ranges of spatial frequency, in cycles a pixel, whose mean gains
// tell the network about the beam. Each has a factor that makes it about 1 or more.
var bands = [3]struct{ from, to, factor float64 }{{0, 0.02, 1}, {0.08, 0.15, 5}, {0.2, 0.35, 50}}

// Coverage is what a conditional network knows of H.
type Coverage struct {
	local   device.Spectrum // of the windowed kernel
	peak    float64         // H's diagonal
	typical float64         // H's eigenvalues, averaged with themselves as weights
	bands   [len(bands)]float32
}

// NewCoverage describes the H that convolves with a centred kernel, for images of shape s.
func NewCoverage(kernel *sky.Image, s device.Shape) *Coverage {
	near := kernel.Reframe(6*window+1, 6*window+1)
	c := &Coverage{peak: float64(near.At(3*window, 3*window))}
	for i := range near.Pix {
		x, y := float64(i%near.Width-3*window), float64(i/near.Width-3*window)
		near.Pix[i] *= float32(math.Exp(-(x*x + y*y) / (2 * window * window)))
		c.typical += float64(near.Pix[i]) * float64(near.Pix[i]) / c.peak
	}
	w, h := fft.GoodSize(max(s.Width+2*window, near.Width)), fft.GoodSize(max(s.Height+2*window, near.Height))
	c.local = device.Spectrum{Width: w, Height: h, Gain: fft.KernelGain(near.Pix, near.Width, near.Height, w, h)}

	var sums, counts [len(bands)]float64
	for i, gain := range c.local.Gain {
		c.local.Gain[i] = max(gain, 0)
		kx, ky := float64(min(i%w, w-i%w))/float64(w), float64(min(i/w, h-i/w))/float64(h)
		for b, band := range bands {
			if k2 := kx*kx + ky*ky; k2 >= band.from*band.from && k2 < band.to*band.to {
				sums[b] += float64(c.local.Gain[i])
				counts[b]++
			}
		}
	}
	for b, band := range bands {
		c.bands[b] = float32(band.factor * sums[b] / counts[b] / c.typical)
	}
	return c
}

// Floor is the deviation of the white noise that hides as much of a sky as the
// data's noise does, given also an image of it with white noise of variance
// 1/precision.
func (c *Coverage) Floor(precision float64) float64 { return 1 / math.Sqrt(c.typical+precision) }

// wiener is about (H + precision + damping·typical)⁻¹.
func (c *Coverage) wiener(precision, damping float64) device.Spectrum {
	s, added := c.local, float32(precision+damping*c.typical)
	s.Gain = slices.Clone(s.Gain)
	for i, gain := range s.Gain {
		s.Gain[i] = 1 / (gain + added)
	}
	return s
}

// facts is an image that repeats four numbers in each 2×2 pixels: the bands'
// gains, and how far the precision matters.
func (c *Coverage) facts(precision float64, s device.Shape) []float32 {
	numbers := append(c.bands[:], float32(10*c.Floor(precision)*math.Sqrt(precision)))
	rows := slices.Concat(slices.Repeat(numbers[:2], s.Width/2), slices.Repeat(numbers[2:], s.Width/2))
	return slices.Repeat(rows, s.Height/2)
}

// FirstDeviation is the error to assume of a blank estimate, given b. A pixel's
// flux lies between its b over H's diagonal, for a point, and far less, for a
// plateau; sidelobes may hide a source anywhere.
func (c *Coverage) FirstDeviation(b []float32) []float32 {
	scale := float32(c.Floor(0) / math.Sqrt(c.peak))
	anywhere := 0.1 * max(slices.Max(b), 0)
	deviation := make([]float32, len(b))
	for i, v := range b {
		deviation[i] = scale * (max(v, 0) + anywhere)
	}
	return deviation
}
