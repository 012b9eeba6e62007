//go:build unix

// Command gridding times visage's gridder beside ducc0's, on one file, and
// checks both against the direct sum. It prints a table in Markdown.
//
//	go run ./bench/gridding -python PYTHON -size 1024 -cell 1arcsec obs.uvfits
//
// With -wide and no file, it does so for a range of simulated observations.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/visage/visage/bench/internal/harness"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/simd"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
)

// job is the settings that both sides get.
type job struct {
	Size, Threads, Runs int
	Cell, Accuracy      float64
	IgnoreW             bool
}

// workload is the data to grid, and the model to degrid.
type workload struct {
	band    uvdata.Band
	model   *sky.Image
	sources []int // the model's pixels that are not zero
}

func main() {
	log.SetFlags(0)
	var j job
	var cell sky.Angle
	python := flag.String("python", "python3", "an interpreter that has ducc0")
	c := harness.ClockFlag()
	wide := flag.Bool("wide", false, "time a range of simulated observations, in place of a file")
	flag.IntVar(&j.Size, "size", 1024, "pixels along each side; ducc0 needs an even number")
	flag.TextVar(&cell, "cell", sky.Arcsec, "the size of a pixel")
	flag.Float64Var(&j.Accuracy, "accuracy", gridding.DefaultAccuracy, "asked of both sides")
	flag.IntVar(&j.Threads, "threads", runtime.GOMAXPROCS(0), "for both sides")
	flag.IntVar(&j.Runs, "runs", 5, "the number of runs behind each median")
	flag.Parse()
	if flag.NArg() > 1 || *wide == (flag.NArg() == 1) || min(j.Size, j.Threads, j.Runs) < 1 {
		log.Fatal("usage: gridding [flags] FILE|-wide, with a size, threads and runs of at least 1")
	}
	j.Cell = float64(cell)
	ctx := context.Background()
	if *wide {
		printWide(ctx, *python, j, c)
		return
	}
	w := newWorkload(harness.Must(uvdata.Load(ctx, flag.Arg(0), uvdata.Selection{}, nil)), sky.Grid{Width: j.Size, Height: j.Size, Cell: cell})
	fmt.Printf("%s: %d rows × %d channels, %d² pixels of %v, accuracy %g, %d threads, %v. Medians of %d runs, in ms of %s time.\n\n",
		filepath.Base(flag.Arg(0)), len(w.band.Rows), len(w.band.Freq), j.Size, cell, j.Accuracy, j.Threads, simd.Active, j.Runs, c)
	fmt.Println("| Work | ducc0 | visage, planning included | visage, plan reused | Error of ducc0 | Error of visage |")
	fmt.Println("|---|--:|--:|--:|--:|--:|")
	var notes string
	for _, j.IgnoreW = range []bool{false, true} {
		peer, exact := harness.Must(runPeer(ctx, *python, j, w)), directSums(w, j.IgnoreW)
		term := map[bool]string{false: "with w", true: "without w"}[j.IgnoreW]
		row := func(work string, peerTimes []harness.Timing, peerError float64, times [2][]harness.Timing, ourError float64) {
			fmt.Printf("| %s %s | %.1f |", work, term, c.Median(peerTimes))
			for _, t := range times {
				fmt.Printf(" %.1f (%.1f×) |", c.Median(t), c.Median(peerTimes)/c.Median(t))
			}
			fmt.Printf(" %.1e | %.1e |\n", peerError, ourError)
		}
		ours := runVisage(ctx, j, w, true)
		row("Gridding", peer.Grid, exact.imageError(peer.dirty), ours.grid, exact.imageError(ours.dirty))
		row("Degridding", peer.Degrid, exact.visibilityError(peer.predicted), ours.degrid, exact.visibilityError(ours.predicted))
		notes += fmt.Sprintf("\n- The plan %s: %s.", term, ours.plan)
		if j.IgnoreW {
			notes += fmt.Sprintf("\n- ducc0 is version %s. Errors are relative rms against the direct sum, at %d pixels and %d visibilities.",
				peer.Version, len(exact.pixels), len(exact.samples))
		}
	}
	fmt.Println(notes)
}

// newWorkload joins the windows that have the first one's rows, since ducc0
// takes one table, and scatters point sources over the grid.
func newWorkload(set *uvdata.Set, grid sky.Grid) workload {
	w := workload{band: uvdata.Band{Rows: set.Bands[0].Rows}, model: sky.NewImage(grid)}
	bands := slices.DeleteFunc(set.Bands, func(b uvdata.Band) bool { return !b.SharesRows(&w.band) })
	for _, band := range bands {
		w.band.Freq = append(w.band.Freq, band.Freq...)
	}
	for r := range w.band.Rows {
		for _, band := range bands {
			n := len(band.Freq)
			w.band.Vis, w.band.Weight = append(w.band.Vis, band.Vis[r*n:][:n]...), append(w.band.Weight, band.Weight[r*n:][:n]...)
		}
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		if pixel := w.randomPixel(random); w.model.Pix[pixel] == 0 {
			w.model.Pix[pixel], w.sources = 0.5+random.Float32(), append(w.sources, pixel)
		}
	}
	return w
}

// randomPixel is above the horizon.
func (w workload) randomPixel(random *rand.Rand) int {
	for {
		pixel := random.IntN(w.model.Len())
		if l, m := w.model.Cosines(pixel%w.model.Width, pixel/w.model.Width); l*l+m*m < 1 {
			return pixel
		}
	}
}

// result is what visage made, with the times of the table's two columns.
type result struct {
	plan         string
	grid, degrid [2][]harness.Timing
	dirty        []float32
	predicted    []complex64
}

func runVisage(ctx context.Context, j job, w workload, reuse bool) result {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(j.Threads))
	var r result
	bands, options := []uvdata.Band{w.band}, gridding.Options{Accuracy: j.Accuracy, IgnoreW: j.IgnoreW}
	grid := func(p *gridding.Plan) {
		r.dirty = harness.Must(p.Adjoint(ctx, [][]complex64{w.band.Vis}, [][]float32{w.band.Weight})).Pix
	}
	degrid := func(p *gridding.Plan) { r.predicted = harness.Must(p.Predict(ctx, w.model))[0] }
	plan := func() *gridding.Plan { return harness.Must(gridding.NewPlan(bands, w.model.Grid, options)) }
	r.grid[0] = measure(j.Runs, memory.Trim, func() { grid(plan()) })
	r.degrid[0] = measure(j.Runs, memory.Trim, func() { degrid(plan()) })
	if !reuse {
		return r
	}
	reused := plan()
	r.plan = reused.String()
	r.grid[1] = measure(j.Runs, func() {}, func() { grid(reused) })
	r.degrid[1] = measure(j.Runs, func() {}, func() { degrid(reused) })
	return r
}

// measure times runs after one to warm up. Each starts with no free memory in
// the heap, and so pays for touching what it allocates.
func measure(runs int, prepare, call func()) []harness.Timing {
	var times []harness.Timing
	for range runs + 1 {
		prepare()
		debug.FreeOSMemory()
		times = append(times, harness.Measure(call))
	}
	return times[1:]
}
