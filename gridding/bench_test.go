package gridding

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/visage/visage/internal/testenv"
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
			operator, model := testenv.Must(NewOperator(bands, grid, Weighting{}, Options{})), randomModel(grid, 1)
			b.Log(operator.Plan())
			testenv.Must(operator.Fit(b.Context(), model))
			step := func(name string, run func()) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						run()
					}
				})
			}
			step("plan", func() { testenv.Must(NewPlan(bands, grid, Options{})) })
			step("natural", func() { testenv.Must(NewOperator(bands, grid, Weighting{}, Options{})) })
			step("briggs", func() { testenv.Must(operator.Reweighted(Weighting{Scheme: Briggs})) })
			step("dirty", func() { testenv.Must(operator.Dirty(b.Context())) })
			step("fit", func() { testenv.Must(operator.Fit(b.Context(), model)) })
			step("doubled", func() { testenv.Must(operator.DoubledPSF(b.Context())) })
		})
	}
}

// BenchmarkKernels counts cycles for each sample, on the blocks of a crowded tile.
func BenchmarkKernels(b *testing.B) {
	const repeats = 100
	bands, grid := sixHours(180, 16), sky.Grid{Width: 1024, Height: 1024, Cell: sky.Arcsec}
	vis, weights := valuesOf(bands)
	for _, ignoreW := range []bool{false, true} {
		p := testenv.Must(NewPlan(bands, grid, Options{IgnoreW: ignoreW}))
		t, g, sources := new(p.newTileWork()), &p.groups[0], p.sources(vis, weights)
		runs := slices.MaxFunc(g.jobs[0], func(a, b job) int { return len(a.runs) - len(b.runs) }).runs
		n := p.take(t, p.aim, new(runs), sources)
		cycles := func(name string, work testenv.Work, call func()) {
			testenv.Cycles(b, name, repeats*n, work, func() {
				for range repeats {
					call()
				}
			})
		}
		support := p.kernel.support
		s, vectors := float64(support), float64(flatVectors(support))
		if ignoreW {
			cycles("flat taps, a sample", testenv.Work{Multiplies: tapTerms + 1}, func() { p.flatTaps(t.taps, &t.uv[0][0], n, p.tapTable, support) })
			cycles(fmt.Sprintf("flat gather of %d², a sample", support), testenv.Work{Loads: s*(vectors+1) + vectors + 2}, func() { p.gatherFlat[support](t.tile, t.taps, &t.uv[0][0], n) })
			cycles(fmt.Sprintf("flat spread of %d², a sample", support), testenv.Work{Stores: s * vectors}, func() { p.spreadFlat[support](t.tile, t.taps, &t.uv[0][0], n) })
			continue
		}
		cycles("place and fetch, a sample", testenv.Work{Stores: 3}, func() { p.take(t, p.load, new(runs), sources) })
		polynomials := float64((support+1)/2*(tapTerms-1)*2)/float64(p.lanes) + float64(p.w.terms)
		cycles("taps and w-weights, a sample", testenv.Work{Multiplies: polynomials}, func() { p.prepare(t, g, n) })
		cycles(fmt.Sprintf("spread of %d², a sample", support), testenv.Work{Stores: s * s}, func() { p.spread[support](t.tile, t.weights, t.taps, t.uv[:n]) })
		cycles(fmt.Sprintf("gather of %d², a sample", support), testenv.Work{Loads: s*s + 2*s}, func() { p.gather[support](t.tile, t.sums, t.taps, t.uv[:n]) })

		end := p.begin()
		strip := p.work.workers[0].strip
		clear(strip)
		clear(p.canvasOf(0))
		testenv.Cycles(b, "w-screen, a vector of pixels", 2*len(p.rows), testenv.Work{Multiplies: 9.5}, func() { p.addPlane(p.canvasOf(0), strip, p.phasesOf(0), p.rows, 1) })
		end()
	}
}
