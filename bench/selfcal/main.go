// Command selfcal prints the tables of docs/selfcal.md: the M87* ring from the
// EHT's files, known skies with spoilt gains, and VLA and VLBA data.
//
//	go run ./bench/selfcal [-methods hogbom,multiscale,iuwt,ddrm,ucos] [-tables rings,skies,gains,arrays]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/visage/visage/bench/internal/harness"
	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/internal/vlbitest"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
)

var (
	folder  = flag.String("data", "../shared/data/uvfits", "folder of the observations")
	methods = flag.String("methods", "ddrm", "methods for the EHT's tables")
	tables  = flag.String("tables", "rings,skies,gains,arrays", "tables to print")
	files   = flag.String("files", "SR1_M87_*netcal*", "the EHT's files")
	seed    = flag.Uint64("seed", 1002, "of the first random sky; those below 100 were tuned on")
	count   = flag.Uint64("skies", 8, "random skies of each kind")
	set     = flag.String("set", "", "settings to change, such as 'samples=4 robust=0'")
	ctx     = context.Background()
)

const april11 = "SR1_M87_2017_101_lo_hops_netcal_StokesI.uvfits"

func main() {
	flag.Parse()
	for name := range strings.SplitSeq(*tables, ",") {
		table, ok := map[string]func(){"rings": rings, "skies": skies, "gains": gains, "arrays": arrays}[name]
		if !ok {
			log.Fatalf("there is no table %q", name)
		}
		table()
		fmt.Println()
	}
}

func settings(preset, method string) imaging.Settings {
	s, changes := harness.Must(imaging.DefaultConfig().Settings(preset)), map[string]any{}
	s.Method, s.Selfcal = method, true
	for change := range strings.FieldsSeq(*set) {
		key, value, _ := strings.Cut(change, "=")
		changes[key] = value
	}
	return harness.Must(s, options.Apply(&s, changes))
}

func heading(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func closures(r *imaging.Reconstruction) string {
	return fmt.Sprintf("%.2f, %.2f", r.Closures.Phase, r.Closures.LogAmplitude)
}

func load(path string) *uvdata.Set {
	return harness.Must(uvdata.Load(ctx, path, uvdata.Selection{}, nil))
}

func rings() {
	heading("File", "Method", "Diameter: image, model (µas)", "Centre / ring: image, model", "Bright side", "Closure χ²: phase, amplitude", "Flux (Jy)", "Time (s)")
	for _, path := range harness.Must(filepath.Glob(filepath.Join(*folder, *files))) {
		for method := range strings.SplitSeq(*methods, ",") {
			started := time.Now()
			r := harness.Must(imaging.Run(ctx, load(path), settings("eht", method), nil)).Final()
			elapsed := time.Since(started).Seconds()
			image, model := vlbitest.MeasureRing(r.Image), vlbitest.MeasureRing(blurred(r.Model, 10))
			fmt.Printf("| %s | %s | %.1f, %.1f | %.2f, %.2f | %.0f° | %s | %.2f | %.1f |\n", strings.Join(strings.Split(filepath.Base(path), "_")[3:5], " "),
				r.Method, image.Diameter, model.Diameter, image.Centre, model.Centre, image.Bright, closures(r), float64(r.Flux), elapsed)
		}
	}
}

func blurred(model *sky.Image, microarcsec sky.Angle) *sky.Image {
	return clean.NewRestorer(model.Grid, sky.Beam{Major: microarcsec * sky.Microarcsec, Minor: microarcsec * sky.Microarcsec}).Convolve(model)
}

// skies observes each shape at the samples of April 11, with as much flux again beyond the image.
func skies() {
	heading("Sky", "Method", "Likeness to it", "To the likest other", "Flux / true", "Gains: scale, amplitude, phase", "Closure χ²: phase, amplitude")
	like := load(filepath.Join(*folder, april11))
	names := []string{"ring", "crescent", "disc", "double"}
	for i, name := range names {
		t := newTrial(like, vlbitest.Shapes[name], uint64(100+i))
		for method := range strings.SplitSeq(*methods, ",") {
			result := harness.Must(imaging.Run(ctx, t.data, settings("eht", method), nil))
			r := result.Final()
			var own, other float64
			for _, candidate := range names {
				likeness := vlbitest.Likeness(blurred(r.Model, 12).Reframe(80, 80), blurred(vlbitest.Shapes[candidate].Draw(1), 12).Reframe(80, 80), 8)
				if candidate == name {
					own = likeness
				} else {
					other = max(other, likeness)
				}
			}
			fmt.Printf("| %s | %s | %.3f | %.3f | %.2f | %s | %s |\n", name, r.Method, own, other, float64(r.Flux)/skyFlux, gainErrors(t.data, result, t.errors), closures(r))
		}
	}
}

// gains sets the errors of the gains beside two yardsticks, as the rms over random skies.
func gains() {
	heading("Skies", "Amplitudes: put in", "found", "linearised bound", "given the sky", "Scale: put in", "found", "Phases: found", "given the sky")
	like, s := load(filepath.Join(*folder, april11)), settings("eht", "dirty")
	for kind, name := range []string{"rings", "ellipses", "Gaussians"} {
		var rms [8]float64
		for i := range *count {
			own := (*seed/3+i)*3 + uint64(kind)
			t := newTrial(like, vlbitest.RandomShape(own), own)
			put, found, given := t.errors.Left(t.data, t.data), t.errors.Left(t.data, harness.Must(imaging.Run(ctx, t.data, s, nil)).Calibration.Data), t.givenTheSky(s)
			for k, value := range []float64{put.Amplitude, found.Amplitude, t.bound(s), given.Amplitude, put.Scale, found.Scale, found.Phase, given.Phase} {
				rms[k] = math.Hypot(rms[k], value/math.Sqrt(float64(*count)))
			}
		}
		fmt.Printf("| %s |", name)
		for _, share := range rms[:6] {
			fmt.Printf(" %.1f%% |", 100*share)
		}
		fmt.Printf(" %.1f° | %.1f° |\n", rms[6]*180/math.Pi, rms[7]*180/math.Pi)
	}
}

func gainErrors(data *uvdata.Set, result *imaging.Result, errors vlbitest.Errors) string {
	left := errors.Left(data, result.Calibration.Data)
	return fmt.Sprintf("%+.1f%%, %.1f%%, %.1f°", 100*left.Scale, 100*left.Amplitude, left.Phase*180/math.Pi)
}

// arrays self-calibrates calibrated data as they are and once spoilt, and compares both images with the plain one.
func arrays() {
	heading("Data", "Gains put in", "Flux (Jy)", "Peak (Jy/beam)", "Residual (mJy/beam)", "Likeness to the plain image", "Gains: scale, amplitude, phase", "Time (s)")
	for _, c := range []struct {
		name string
		size int
	}{{"3C273XC1.fits", 192}, {"mojave_M87.uvfits", 512}, {"3C111_Q_2014_05_08.uvf", 256}, {"a simulated VLA double", 128}, {"a simulated VLBA jet", 128}} {
		data := observed(c.name)
		s := settings("", "multiscale")
		s.Size, s.Selfcal = c.size, false
		plain := harness.Must(imaging.Run(ctx, data, s, nil))
		row := func(put string, r *imaging.Reconstruction, gains string, elapsed time.Duration) {
			fmt.Printf("| %s | %s | %.3f | %.3f | %.3g | %.4f | %s | %.1f |\n", c.name, put, float64(r.Flux), r.Image.Peak(), 1000*r.ResidualRMS,
				vlbitest.Likeness(r.Image, plain.Final().Image, map[bool]int{true: 12, false: 1}[c.size == 128]), gains, elapsed.Seconds())
		}
		row("none; no `--selfcal`", plain.Final(), "", plain.Final().Elapsed)
		s.Selfcal, s.Beam = true, plain.Beam
		for _, errors := range []vlbitest.Errors{{}, {Phase: 0.4, Amplitude: 0.1}, {Phase: 10, Amplitude: 0.1}} {
			put := map[float64]string{0: "none", 0.4: "23°, 10%", 10: "any phase, 10%"}[errors.Phase]
			spoilt, started := errors.Spoil(data), time.Now()
			result := harness.Must(imaging.Run(ctx, spoilt, s, nil))
			row(put, result.Final(), gainErrors(spoilt, result, errors), time.Since(started))
		}
	}
}

// observed reads or simulates one of the data sets of arrays.
func observed(name string) *uvdata.Set {
	var simulation imaging.Simulation
	var shape vlbitest.Shape
	switch name {
	case "a simulated VLA double":
		simulation, shape = harness.Must(imaging.DefaultConfig().Simulation("vla")), vlbitest.Shapes["double"]
		simulation.Track, simulation.Cell = 2*time.Hour, sky.Arcsec/2
	case "a simulated VLBA jet":
		simulation, shape = harness.Must(imaging.DefaultConfig().Simulation("vlba")), vlbitest.CoreAndJet
		simulation.Track, simulation.CellsPerBeam = 8*time.Hour, 6
	default:
		return load(filepath.Join(*folder, name))
	}
	simulation.Integration, simulation.Channels = 4*time.Minute, 1
	return harness.Must(simulation.Observe(ctx, simulate.Sky{Image: shape.Draw(1)})).Data
}
