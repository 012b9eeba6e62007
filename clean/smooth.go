package clean

import (
	"math"
	"slices"

	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// Smooth takes an image in Jy/beam from one beam to another that encloses it,
// in place. Blank pixels count as zero, and stay blank. The kernel is applied
// by its transform, so it may be narrower than a cell.
func Smooth(image *sky.Image, from, to sky.Beam) {
	if from == to {
		return
	}
	kernel := to.Shape().Plus(-1, from.Shape())
	margin := int(min(beamReach*kernel.Beam().Major.In(image.Cell), float64(max(image.Width, image.Height)))) + lanczosRadius
	width, height := fft.GoodSize(image.Width+margin), fft.GoodSize(image.Height+margin)
	gain, peak := make([]float32, width*height), to.Area(1)/from.Area(1)
	// A mode's wavenumber, in turns per radian. That at the Nyquist limit has no sign.
	wavenumber := func(k, n int) (value, signed float64) {
		value = float64((k+n/2)%n-n/2) / (float64(n) * float64(image.Cell))
		if 2*k == n {
			return value, 0
		}
		return value, value
	}
	parallel.Chunks(height/2+1, rowsPerTask, func(_, first, last int) {
		const rate, deepest = math.Pi * math.Pi / (4 * math.Ln2), 20
		for y := first; y < last; y++ {
			north, signedNorth := wavenumber(y, height)
			for x := range width {
				west, signedWest := wavenumber(x, width)
				if decay := rate * (kernel.EastEast*west*west - 2*kernel.EastNorth*signedWest*signedNorth + kernel.NorthNorth*north*north); decay < deepest {
					value := float32(peak * math.Exp(-decay))
					gain[y*width+x], gain[(height-y)%height*width+(width-x)%width] = value, value
				}
			}
		}
	})
	var before []float32
	if isBlank := func(v float32) bool { return v*0 != 0 }; slices.ContainsFunc(image.Pix, isBlank) {
		before = slices.Clone(image.Pix)
	}
	for i, v := range before {
		if v*0 != 0 {
			image.Pix[i] = 0
		}
	}
	convolver := fft.NewConvolver(image.Width, image.Height, width, height)
	convolver.Apply(image.Pix, image.Pix, convolver.NewSpectrum(gain))
	for i, v := range before {
		image.Pix[i] += v * 0
	}
}
