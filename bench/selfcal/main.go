// Command selfcal prints the tables of docs/selfcal.md: the M87* ring from the
// EHT's files, known skies with spoilt gains, and VLA and VLBA data.
//
//	go run ./bench/selfcal [-methods hogbom,multiscale,iuwt,ddrm,ucos] [-tables rings,skies,arrays]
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
	tables  = flag.String("tables", "rings,skies,arrays", "tables to print")
	files   = flag.String("files", "SR1_M87_*netcal*", "the EHT's files")
	set     = flag.String("set", "", "settings to change, such as 'samples=4 robust=0'")
	ctx     = context.Background()
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	flag.Parse()
	for name := range strings.SplitSeq(*tables, ",") {
		table, ok := map[string]func(){"rings": rings, "skies": skies, "arrays": arrays}[name]
		if !ok {
			log.Fatalf("there is no table %q", name)
		}
		table()
		fmt.Println()
	}
}

func settings(preset, method string) imaging.Settings {
	s, changes := must(imaging.DefaultConfig().Settings(preset)), map[string]any{}
	s.Method, s.Selfcal = method, true
	for change := range strings.FieldsSeq(*set) {
		key, value, _ := strings.Cut(change, "=")
		changes[key] = value
	}
	return must(s, options.Apply(&s, changes))
}

func heading(columns ...string) {
	fmt.Printf("| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func closures(r *imaging.Reconstruction) string {
	return fmt.Sprintf("%.2f, %.2f", r.Closures.Phase, r.Closures.LogAmplitude)
}

func load(path string) *uvdata.Set { return must(uvdata.Load(ctx, path, uvdata.Selection{}, nil)) }

func rings() {
	heading("File", "Method", "Diameter: image, model (µas)", "Centre / ring: image, model", "Bright side", "Closure χ²: phase, amplitude", "Flux (Jy)", "Time (s)")
	for _, path := range must(filepath.Glob(filepath.Join(*folder, *files))) {
		for method := range strings.SplitSeq(*methods, ",") {
			started := time.Now()
			r := must(imaging.Run(ctx, load(path), settings("eht", method), nil)).Final()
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
	heading("Sky", "Method", "Likeness to it", "To the likest other", "Flux / true", "Gains: amplitude, phase rms", "Closure χ²: phase, amplitude")
	like := load(filepath.Join(*folder, "SR1_M87_2017_101_lo_hops_netcal_StokesI.uvfits"))
	names := []string{"ring", "crescent", "disc", "double"}
	for seed, name := range names {
		errors := vlbitest.Errors{Phase: 10, Amplitude: 0.1, Poor: map[string]float64{"LM": 0.65}, Seed: uint64(100 + seed)}
		data := errors.Spoil(must(vlbitest.Observe(ctx, like, vlbitest.Shapes[name].Draw(0.6), 0.6, errors.Seed)))
		for method := range strings.SplitSeq(*methods, ",") {
			result := must(imaging.Run(ctx, data, settings("eht", method), nil))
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
			fmt.Printf("| %s | %s | %.3f | %.3f | %.2f | %s | %s |\n", name, r.Method, own, other, float64(r.Flux)/0.6, gainErrors(data, result, errors), closures(r))
		}
	}
}

func gainErrors(data *uvdata.Set, result *imaging.Result, errors vlbitest.Errors) string {
	amplitude, phase := errors.Left(data, result.Calibration.Data)
	return fmt.Sprintf("%.1f%%, %.1f°", 100*amplitude, phase*180/math.Pi)
}

// arrays self-calibrates calibrated data as they are and once spoilt, and compares both images with the plain one.
func arrays() {
	heading("Data", "Gains put in", "Flux (Jy)", "Peak (Jy/beam)", "Residual (mJy/beam)", "Likeness to the plain image", "Gains: amplitude, phase rms", "Time (s)")
	for _, c := range []struct {
		name string
		size int
	}{{"3C273XC1.fits", 192}, {"mojave_M87.uvfits", 512}, {"3C111_Q_2014_05_08.uvf", 256}, {"a simulated VLA double", 128}} {
		var data *uvdata.Set
		if strings.Contains(c.name, " ") {
			simulation := must(imaging.DefaultConfig().Simulation("vla"))
			simulation.Track, simulation.Integration, simulation.Channels, simulation.Cell = 2*time.Hour, 4*time.Minute, 1, sky.Arcsec/2
			data = must(simulation.Observe(ctx, simulate.Sky{Image: vlbitest.Shapes["double"].Draw(1)})).Data
		} else {
			data = load(filepath.Join(*folder, c.name))
		}
		s := settings("", "multiscale")
		s.Size, s.Selfcal = c.size, false
		plain := must(imaging.Run(ctx, data, s, nil))
		row := func(put string, r *imaging.Reconstruction, gains string, elapsed time.Duration) {
			fmt.Printf("| %s | %s | %.3f | %.3f | %.3g | %.4f | %s | %.1f |\n", c.name, put, float64(r.Flux), r.Image.Peak(), 1000*r.ResidualRMS,
				vlbitest.Likeness(r.Image, plain.Final().Image, map[bool]int{true: 12, false: 1}[c.size == 128]), gains, elapsed.Seconds())
		}
		row("none; no `--selfcal`", plain.Final(), "", plain.Final().Elapsed)
		s.Selfcal, s.Beam = true, plain.Beam
		for _, errors := range []vlbitest.Errors{{}, {Phase: 0.4, Amplitude: 0.1}, {Phase: 10, Amplitude: 0.1}} {
			put := map[float64]string{0: "none", 0.4: "23°, 10%", 10: "any phase, 10%"}[errors.Phase]
			spoilt, started := errors.Spoil(data), time.Now()
			result := must(imaging.Run(ctx, spoilt, s, nil))
			row(put, result.Final(), gainErrors(spoilt, result, errors), time.Since(started))
		}
	}
}
