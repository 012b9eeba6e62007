package main

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/sky"
)

const skySide, cellsPerBeam = 256, 4

// compareOnSkies scores each model against the truth, over all pixels, as
// 20·log₁₀ of the truth's norm over the error's.
func compareOnSkies(settings imaging.Settings, paths []string) {
	ctx := context.Background()
	fmt.Println("| Sky | Peak / noise | CLEAN (dB) | CLEAN, best smoothing (dB) | DDRM (dB) | Gain over the smoothed (dB) | Flux / true: CLEAN, DDRM |")
	fmt.Println("|---|---|---|---|---|---|---|")
	var overRaw, overSmoothed, cases float64
	for _, path := range paths {
		target := simulate.Sky{Image: fitted(must(fits.ReadImage(path)).Planes[0])}
		for ratio := range strings.SplitSeq(*ratios, ",") {
			simulation := must(imaging.DefaultConfig().Simulation(*preset))
			simulation.CellsPerBeam, simulation.PeakOverNoise = cellsPerBeam, must(strconv.ParseFloat(ratio, 64))
			observed := must(simulation.Observe(ctx, target))
			truth := observed.Truth
			settings.Size, settings.Cell = skySide, truth.Cell
			result := must(imaging.Run(ctx, observed.Data, settings, nil))

			baseline, ddrm := both(result)
			smoothed := bestSmoothing(baseline.Model, truth)
			raw, best, ours := score(baseline.Model, truth), score(smoothed, truth), score(ddrm.Model, truth)
			flux := clean.Flux(truth)
			fmt.Printf("| %s | %s | %.1f | %.1f | %.1f | %+.1f | %.2f, %.2f |\n", nameOf(path), ratio, raw, best, ours, ours-best, baseline.Flux/flux, ddrm.Flux/flux)
			overRaw, overSmoothed, cases = overRaw+ours-raw, overSmoothed+ours-best, cases+1

			scale := report.Brightness(observed.Noise/50, truth)
			draw(nameOf(path)+"-"+ratio, []report.Panel{
				{Title: "Truth", Image: truth, Scale: scale, Per: "pixel"},
				{Title: "CLEAN, best smoothing", Image: smoothed, Scale: scale, Per: "pixel"},
				{Title: "DDRM", Image: ddrm.Model, Scale: scale, Per: "pixel"},
			})
		}
	}
	fmt.Printf("\nMean gain: %+.2f dB over CLEAN's model, %+.2f dB over its best smoothing\n", overRaw/cases, overSmoothed/cases)
}

// fitted centres an image in skySide², shrinking it by area if it is larger.
// Negative and blank pixels become zero.
func fitted(image *sky.Image) *sky.Image {
	side := max(skySide, image.Width, image.Height)
	square, out := image.Reframe(side, side), sky.NewImage(sky.Grid{Width: skySide, Height: skySide})
	zoom := float64(skySide) / float64(side)
	// Pixel i overlaps the new pixels first and first+1.
	overlap := func(i int) (first int, shares [2]float64) {
		first = int(float64(i) * zoom)
		share := min(1, (float64(first+1)-float64(i)*zoom)/zoom)
		return first, [2]float64{share, 1 - share}
	}
	for i, v := range square.Pix {
		x, across := overlap(i % side)
		y, up := overlap(i / side)
		for corner := range 4 {
			if dx, dy := corner%2, corner/2; v > 0 && x+dx < skySide && y+dy < skySide {
				out.Row(y + dy)[x+dx] += v * float32(across[dx]*up[dy])
			}
		}
	}
	return out
}

func score(model, truth *sky.Image) float64 {
	var signal, miss float64
	for i, v := range truth.Pix {
		off := float64(model.Pix[i] - v)
		signal, miss = signal+float64(v)*float64(v), miss+off*off
	}
	return 10 * math.Log10(signal/miss)
}

// bestSmoothing convolves a model with the Gaussian that brings it closest to
// the truth, which gives CLEAN an advantage that no user has.
func bestSmoothing(model, truth *sky.Image) *sky.Image {
	best := model
	point := sky.NewImage(model.Grid)
	point.Row(model.Height / 2)[model.Width/2] = 1
	for width := 0.7; width < 30; width *= 1.12 {
		fwhm := sky.Angle(width) * model.Cell
		restorer := clean.NewRestorer(model.Grid, sky.Beam{Major: fwhm, Minor: fwhm})
		smoothed, area := restorer.Convolve(model), float32(clean.Flux(restorer.Convolve(point)))
		for i := range smoothed.Pix {
			smoothed.Pix[i] /= area
		}
		if score(smoothed, truth) > score(best, truth) {
			best = smoothed
		}
	}
	return best
}
