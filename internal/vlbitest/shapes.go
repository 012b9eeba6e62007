// Package vlbitest makes the skies and the gain errors that tests and
// benchmarks of self-calibration share, and measures rings.
package vlbitest

import (
	"math"
	"math/rand/v2"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
)

// Shape gives a sky's brightness at an offset in µas.
type Shape func(east, north float64) float64

// Shapes are skies of about the size of M87*.
var Shapes = map[string]Shape{
	"ring": func(e, n float64) float64 { return gaussian(math.Hypot(e, n)-22, 10) },
	"crescent": func(e, n float64) float64 { // bright in the north-east
		return gaussian(math.Hypot(e, n)-20, 10) * (1 + 0.7*math.Cos(math.Atan2(e, n)-math.Pi/4))
	},
	"disc": func(e, n float64) float64 { return 1 / (1 + math.Exp((math.Hypot(e, n)-32)/2)) },
	"double": func(e, n float64) float64 {
		return gaussian(math.Hypot(e+14, n+6), 18) + 0.7*gaussian(math.Hypot(e-22, n-12), 18)
	},
}

// CoreAndJet is a bright core at the centre, with two knots to the north-east.
var CoreAndJet Shape = func(e, n float64) float64 {
	return gaussian(math.Hypot(e, n), 4) + 0.04*gaussian(math.Hypot(e-16, n-10), 12) + 0.008*gaussian(math.Hypot(e-44, n-30), 24)
}

func gaussian(distance, fwhm float64) float64 {
	return math.Exp2(-4 * distance * distance / (fwhm * fwhm))
}

// Draw returns a shape on 128² pixels of 2 µas, with a flux in Jy.
func (s Shape) Draw(flux float64) *sky.Image {
	image := sky.NewImage(sky.Grid{Width: 128, Height: 128, Cell: 2 * sky.Microarcsec})
	for i := range image.Pix {
		l, m := image.Cosines(i%image.Width, i/image.Width)
		image.Pix[i] = float32(s(l/float64(sky.Microarcsec), m/float64(sky.Microarcsec)))
	}
	scale := float32(flux / float64(clean.Flux(image)))
	for i := range image.Pix {
		image.Pix[i] *= scale
	}
	return image
}

// RandomShape returns a sky of about that size: by the seed's remainder a
// lopsided ring, a soft-edged ellipse, or two to four Gaussians.
func RandomShape(seed uint64) Shape {
	random := rand.New(rand.NewPCG(seed, 3))
	between := func(low, high float64) float64 { return low + (high-low)*random.Float64() }
	angle := between(0, 2*math.Pi)
	switch seed % 3 {
	case 0:
		radius, width, lopsided := between(17, 27), between(8, 16), between(0, 0.8)
		return func(e, n float64) float64 {
			return gaussian(math.Hypot(e, n)-radius, width) * (1 + lopsided*math.Cos(math.Atan2(e, n)-angle))
		}
	case 1:
		major, ratio, edge := between(22, 36), between(0.6, 1), between(1.5, 4)
		sin, cos := math.Sincos(angle)
		return func(e, n float64) float64 {
			return 1 / (1 + math.Exp((math.Hypot(e*sin+n*cos, (e*cos-n*sin)/ratio)-major)/edge))
		}
	}
	blobs := make([]struct{ east, north, fwhm, flux float64 }, 2+random.IntN(3))
	for i := range blobs {
		blobs[i].east, blobs[i].north, blobs[i].fwhm, blobs[i].flux = between(-22, 22), between(-22, 22), between(10, 24), between(0.3, 1)
	}
	return func(e, n float64) (sum float64) {
		for _, b := range blobs {
			sum += b.flux / (b.fwhm * b.fwhm) * gaussian(math.Hypot(e-b.east, n-b.north), b.fwhm)
		}
		return sum
	}
}

// Likeness returns the normalised cross-correlation of two images on one grid,
// at the shift of up to reach pixels that makes it highest.
func Likeness(a, b *sky.Image, reach int) (best float64) {
	var squaresA, squaresB float64
	for i := range a.Pix {
		squaresA, squaresB = squaresA+float64(a.Pix[i]*a.Pix[i]), squaresB+float64(b.Pix[i]*b.Pix[i])
	}
	for dy := -reach; dy <= reach; dy++ {
		for dx := -reach; dx <= reach; dx++ {
			var sum float32
			for y := max(0, dy); y < min(a.Height, a.Height+dy); y++ {
				first, second := a.Row(y)[max(0, dx):min(a.Width, a.Width+dx)], b.Row(y - dy)[max(0, -dx):]
				for x, v := range first {
					sum += v * second[x]
				}
			}
			best = max(best, float64(sum)/math.Sqrt(squaresA*squaresB))
		}
	}
	return best
}
