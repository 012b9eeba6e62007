package gridding

import (
	"math"
	"slices"
	"testing"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// sixHours observes at declination 30° near 1.4 GHz with a Y of 27 dishes, like the VLA's B array.
func sixHours(times, channels int) []uvdata.Band {
	var dishes [][3]float64
	sinLatitude, cosLatitude := math.Sincos(float64(34 * sky.Degree))
	for i := range 27 {
		east, north := math.Sincos(float64(sky.Angle(120*(i/9)-5) * sky.Degree))
		radius := 6400 * math.Pow(float64(i%9+1)/9, 1.716)
		dishes = append(dishes, [3]float64{-sinLatitude * north * radius, east * radius, cosLatitude * north * radius})
	}
	var band uvdata.Band
	for c := range channels {
		band.Freq = append(band.Freq, 1.3e9+256e6*float64(c)/float64(channels))
	}
	sinDec, cosDec := math.Sincos(float64(30 * sky.Degree))
	for time := range times {
		sin, cos := math.Sincos(math.Pi / 2 * (float64(time)/float64(times) - 0.5))
		for i, a := range dishes {
			for _, b := range dishes[:i] {
				x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2]
				towards := cos*x - sin*y
				band.Rows = append(band.Rows, uvdata.Row{U: sin*x + cos*y, V: cosDec*z - sinDec*towards, W: cosDec*towards + sinDec*z})
			}
		}
	}
	band.Vis = slices.Repeat([]complex64{1}, len(band.Rows)*channels)
	band.Weight = slices.Repeat([]float32{1}, len(band.Vis))
	return []uvdata.Band{band}
}

func BenchmarkOperator(b *testing.B) {
	for _, c := range []struct {
		name                  string
		times, channels, side int
	}{{"few", 15, 1, 256}, {"small", 180, 16, 1024}, {"large", 720, 64, 4096}} {
		b.Run(c.name, func(b *testing.B) {
			bands, grid := sixHours(c.times, c.channels), sky.Grid{Width: c.side, Height: c.side, Cell: sky.Arcsec}
			operator, model := must(NewOperator(bands, grid, Weighting{}, Options{})), randomModel(grid, 1)
			b.Log(operator.Plan())
			must(operator.Fit(b.Context(), model))
			step := func(name string, run func()) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						run()
					}
				})
			}
			step("plan", func() { must(NewPlan(bands, grid, Options{})) })
			step("natural", func() { must(NewOperator(bands, grid, Weighting{}, Options{})) })
			step("briggs", func() { must(operator.Reweighted(Weighting{Scheme: Briggs})) })
			step("dirty", func() { must(operator.Dirty(b.Context())) })
			step("fit", func() { must(operator.Fit(b.Context(), model)) })
			step("doubled", func() { must(operator.DoubledPSF(b.Context())) })
		})
	}
}
