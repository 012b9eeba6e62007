//go:build unix

package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/bench/internal/harness"
	"github.com/visage/visage/internal/simd"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// observation is six hours of noise from a random array.
type observation struct {
	stations, times, channels int
	radius, frequency         float64 // in metres and Hz
	flagged                   float64 // the share of the samples
}

// wideCase is work that the gridder was not tuned on.
type wideCase struct {
	name string
	observation
	size    int
	cell    sky.Angle
	threads int         // 0 is as asked
	level   *simd.Level // nil is the fastest
}

func wideCases() []wideCase {
	usual := observation{stations: 27, times: 90, channels: 16, radius: 5e3, frequency: 1.4e9}
	with := func(change func(o *observation)) observation {
		o := usual
		change(&o)
		return o
	}
	cases := []wideCase{
		{name: "The usual", observation: usual, size: 1024, cell: sky.Arcsec},
		{name: "Ten times the samples", observation: with(func(o *observation) { o.times *= 10 }), size: 1024, cell: sky.Arcsec},
		{name: "Ten times the pixels", observation: usual, size: 3240, cell: sky.Arcsec / 3},
		{name: "VLBI", observation: observation{10, 111, 1, 4e6, 15e9, 0}, size: 256, cell: sky.Arcsec / 1e4},
		{name: "One channel", observation: with(func(o *observation) { o.times, o.channels = 1440, 1 }), size: 1024, cell: sky.Arcsec},
		{name: "Low frequency, 17° wide", observation: observation{64, 30, 4, 1.5e3, 150e6, 0}, size: 1024, cell: sky.Arcmin},
		{name: "A side of 2 × 499", observation: usual, size: 998, cell: sky.Arcsec},
		{name: "A small image", observation: usual, size: 64, cell: sky.Arcsec},
		{name: "A third flagged at random", observation: with(func(o *observation) { o.flagged = 1.0 / 3 }), size: 1024, cell: sky.Arcsec},
		{name: "One thread", observation: usual, size: 1024, cell: sky.Arcsec, threads: 1},
	}
	for _, level := range slices.Backward(simd.Levels()) {
		if level < simd.Active {
			cases = append(cases, wideCase{name: fmt.Sprintf("The %v kernels", level), observation: usual, size: 1024, cell: sky.Arcsec, level: &level})
		}
	}
	return cases
}

func (o observation) observe() *uvdata.Set {
	random := rand.New(rand.NewPCG(3, 0))
	stations := make([][3]float64, o.stations)
	for i := range stations { // denser in the middle, on flat ground at a latitude of 37°
		east, north := math.Sincos(2 * math.Pi * random.Float64())
		radius := o.radius * math.Pow(random.Float64(), 1.5)
		stations[i] = [3]float64{-0.6 * north * radius, east * radius, 0.8 * north * radius}
	}
	var band uvdata.Band
	for c := range o.channels {
		band.Freq = append(band.Freq, o.frequency*(1+0.2*float64(c)/float64(o.channels)))
	}
	sinDec, cosDec := math.Sincos(float64(55 * sky.Degree))
	for time := range o.times {
		sin, cos := math.Sincos(math.Pi / 2 * (float64(time)/float64(o.times) - 0.5))
		for i, a := range stations {
			for _, b := range stations[:i] {
				x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2]
				towards := cos*x - sin*y
				band.Rows = append(band.Rows, uvdata.Row{U: sin*x + cos*y, V: cosDec*z - sinDec*towards, W: cosDec*towards + sinDec*z})
			}
		}
	}
	band.Vis, band.Weight = make([]complex64, len(band.Rows)*o.channels), make([]float32, len(band.Rows)*o.channels)
	for i := range band.Vis {
		if random.Float64() >= o.flagged {
			band.Vis[i], band.Weight[i] = complex(random.Float32()-0.5, random.Float32()-0.5), 1
		}
	}
	return &uvdata.Set{Bands: []uvdata.Band{band}}
}

// printWide times one gridding and one degridding for each case, with w, and each with its planning.
func printWide(ctx context.Context, python string, j job, c *harness.Clock) {
	fmt.Printf("Gridding plus degridding with w, each with its planning, at %g. Medians of %d runs, in ms of %s time.\n\n", j.Accuracy, j.Runs, c)
	fmt.Println("| Work | Samples | Pixels a side | ducc0 | visage | Ratio | Error of ducc0 | Error of visage |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|--:|")
	fastest, threads := simd.Active, j.Threads
	for _, wide := range wideCases() {
		j.Size, j.Cell, j.Threads, simd.Active = wide.size, float64(wide.cell), threads, fastest
		if wide.threads > 0 {
			j.Threads = wide.threads
		}
		if wide.level != nil {
			simd.Active = *wide.level
		}
		w := newWorkload(wide.observe(), sky.Grid{Width: wide.size, Height: wide.size, Cell: wide.cell})
		peer, exact, ours := harness.Must(runPeer(ctx, python, j, w)), directSums(w, false), runVisage(ctx, j, w, false)
		theirs, mine := c.Median(peer.Grid)+c.Median(peer.Degrid), c.Median(ours.grid[0])+c.Median(ours.degrid[0])
		fmt.Printf("| %s | %d | %d | %.1f | %.1f | %.1f× | %.1e | %.1e |\n", wide.name, len(w.band.Vis), wide.size, theirs, mine, theirs/mine,
			max(exact.imageError(peer.dirty), exact.visibilityError(peer.predicted)), max(exact.imageError(ours.dirty), exact.visibilityError(ours.predicted)))
	}
}
