// Package vlbitest makes the skies and the gain errors that tests and
// benchmarks of self-calibration share, and measures rings.
package vlbitest

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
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

// Errors says how to spoil data.
type Errors struct {
	Phase float64 // rms, in radians, new in each integration; above π is uniform
	// Amplitude is the rms of each station's logarithm. Half its variance holds
	// throughout, and half is new in each hour.
	Amplitude float64
	Poor      map[string]float64 // a further factor on some stations
	Seed      uint64
}

// Gain returns a station's gain at a modified Julian date.
func (e Errors) Gain(station string, mjd float64) complex128 {
	name := e.Seed
	for _, letter := range station {
		name = name*1000003 + uint64(letter)
	}
	draw := func(key float64) float64 {
		random := rand.New(rand.NewPCG(name*0x9e3779b97f4a7c15, uint64(key)*0xd1342543de82ef95))
		return random.NormFloat64()
	}
	amplitude := math.Exp(e.Amplitude * (draw(0) + draw(mjd*24)) / math.Sqrt2)
	if factor, ok := e.Poor[station]; ok {
		amplitude *= factor
	}
	return cmplx.Rect(amplitude, e.Phase*draw(math.Round(mjd*86400)))
}

// Spoil returns a copy of the data with the gains in them, and the weights to match.
func (e Errors) Spoil(data *uvdata.Set) *uvdata.Set {
	out := *data
	out.Bands = slices.Clone(data.Bands)
	for b := range out.Bands {
		band := &out.Bands[b]
		band.Vis, band.Weight = slices.Clone(band.Vis), slices.Clone(band.Weight)
		for r, row := range band.Rows {
			gain := e.baseline(data, row)
			for i := r * len(band.Freq); i < (r+1)*len(band.Freq); i++ {
				band.Vis[i] *= complex64(gain)
				band.Weight[i] /= float32(real(gain * cmplx.Conj(gain)))
			}
		}
	}
	return &out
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
