// Command gen draws the radio galaxy of testdata, and writes it to standard
// output as a gzipped FITS image.
package main

import (
	"compress/gzip"
	"log"
	"math"
	"math/rand/v2"
	"os"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

// Positions and widths are in cells, which are arcseconds, east and north of the core.
const size = 256

// quantum, in Jy/pixel, is what pixels are rounded to, so that the file compresses.
const quantum = 0x1p-21

type canvas struct {
	*sky.Image
	random *rand.Rand
}

// blob adds a round Gaussian of the given deviation and flux in Jy.
func (c canvas) blob(east, north, sigma, flux float64) {
	x0, y0 := size/2-east, size/2+north
	for y := max(0, int(y0-5*sigma)); y < min(size, int(y0+5*sigma)+2); y++ {
		for x := max(0, int(x0-5*sigma)); x < min(size, int(x0+5*sigma)+2); x++ {
			r := math.Hypot(float64(x)-x0, float64(y)-y0) / sigma
			c.Row(y)[x] += float32(flux * math.Exp(-r*r/2) / (2 * math.Pi * sigma * sigma))
		}
	}
}

// jet runs from the core to (east, north), bowed sideways, widening, with knots.
func (c canvas) jet(east, north, bow, flux float64) {
	const steps = 200
	for i := range steps {
		t := float64(i) / steps
		aside := bow*math.Sin(math.Pi*t) + 0.012*t*math.Sin(5*math.Pi*t)
		knots := 0.6 + 2.5*math.Pow(math.Sin(4.4*math.Pi*t), 8)*(1-t)
		c.blob(t*east-aside*north, t*north+aside*east, 0.7+0.9*t, flux*knots/steps)
	}
}

// lobe is a hot spot at (east, north) and the filaments that flow back from
// it along heading, in degrees north through east.
func (c canvas) lobe(east, north, heading, length, hotSpot, flux float64) {
	const filaments, steps = 26, 60
	c.blob(east, north, 1.5, hotSpot)
	for i := range filaments {
		fan := 2*(float64(i)+0.5)/filaments - 1
		x, y, turn := east, north, 0.0
		stride, width := length*(0.55+0.45*c.random.Float64())/steps, 0.9+3.2*c.random.Float64()
		for step := range steps {
			t := float64(step) / steps
			turn = 0.93*turn + 0.2*c.random.NormFloat64()
			sin, cos := math.Sincos(heading*float64(sky.Degree) + 1.35*fan*math.Exp(-2.8*t) + turn)
			x, y = x+stride*sin, y+stride*cos
			c.blob(x, y, width*(0.8+0.6*t), flux*6*t*(1-t)/(filaments*steps))
		}
	}
}

func main() {
	c := canvas{sky.NewImage(sky.Grid{Width: size, Height: size, Cell: sky.Arcsec}), rand.New(rand.NewPCG(3, 4))}
	c.Row(size / 2)[size/2] = 0.04
	c.jet(-72, 46, 0.07, 0.09)
	c.lobe(-72, 46, 136, 80, 0.06, 0.8)
	c.jet(58, -44, 0.09, 0.02)
	c.lobe(58, -44, -28, 72, 0.025, 0.6)
	c.blob(66, 62, 0.8, 0.004) // a background source
	for i, value := range c.Pix {
		c.Pix[i] = float32(math.Round(float64(value)/quantum) * quantum)
	}
	out := gzip.NewWriter(os.Stdout)
	meta := fits.Meta{Unit: fits.JyPerPixel, Object: "Simulated galaxy", Centre: fits.NewDirection(150, 40, "ICRS", 2000), Frequency: 1.4e9}
	if err := fits.WriteImage(out, c.Image, meta); err != nil {
		log.Fatal(err)
	}
	if err := out.Close(); err != nil {
		log.Fatal(err)
	}
}
