package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/imaging/simulate"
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
		target := simulate.Sky{Image: imaging.FitInto(must(fits.ReadImage(path)).Planes[0], skySide)}
		for ratio := range strings.SplitSeq(*ratios, ",") {
			simulation := must(imaging.DefaultConfig().Simulation(*preset))
			simulation.CellsPerBeam, simulation.PeakOverNoise = cellsPerBeam, must(strconv.ParseFloat(ratio, 64))
			observed := must(simulation.Observe(ctx, target))
			truth := observed.Truth
			settings.Size, settings.Cell = skySide, truth.Cell
			result := must(imaging.Run(ctx, observed.Data, settings, nil))

			baseline, ddrm := both(result)
			smoothed := imaging.BestSmoothing(baseline.Model, truth)
			raw, best, ours := metrics.SNR(baseline.Model, truth), metrics.SNR(smoothed, truth), metrics.SNR(ddrm.Model, truth)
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
