package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/imaging/report"
	"github.com/visage/visage/imaging/simulate"
)

// skyScores gathers the cases of the table.
type skyScores struct {
	overPeer, overOwn []float64 // gains, in dB
	seenFlux, allFlux []float64 // magnitudes of the errors, as shares
}

// compareOnSkies scores each model against the truth, over all pixels, as
// 20·log₁₀ of the truth's norm over the error's. CLEAN's models are smoothed
// by the Gaussian that suits the truth best.
func compareOnSkies(s imaging.Settings, paths []string) {
	title := titleOf(s)
	printHead("Array", "Sky", "Peak / noise", "WSClean (dB)", "visage's CLEAN (dB)", title+" (dB)", "Gain over WSClean (dB)",
		"Flux on the shortest baselines", "Flux / true: WSClean, CLEAN, "+title)
	var scores skyScores
	skies := readSkies(paths, cmp.Or(*side, 256))
	for _, preset := range chosenPresets("vla-b,alma-c5") {
		array := arrayOf(preset)
		for _, target := range skies {
			for _, ratio := range chosenRatios("30,300,3000") {
				cells := scores.add(fmt.Sprintf("%s-%s-%g", target.name, preset, ratio), observe(array, target.image, ratio), s)
				fmt.Printf("| %s | %s | %g | %s |\n", preset, target.name, ratio, cells)
			}
		}
	}
	fmt.Println()
	if scores.overPeer != nil {
		fmt.Printf("Gain over WSClean: %+.2f dB on average, and %+.2f dB at the least.\n", stat.Mean(scores.overPeer, nil), slices.Min(scores.overPeer))
	}
	fmt.Printf("Gain over visage's CLEAN: %+.2f dB on average, and %+.2f dB at the least.\n", stat.Mean(scores.overOwn, nil), slices.Min(scores.overOwn))
	fmt.Printf("The shortest baselines see at least %.0f%% of the flux in %d of %d cases.", 100*imaging.SeenEnough, len(scores.seenFlux), len(scores.allFlux))
	if scores.seenFlux != nil {
		fmt.Printf(" The worst flux error among those is %.1f%%.", 100*slices.Max(scores.seenFlux))
	}
	fmt.Printf(" Among all, it is %.1f%%.\n", 100*slices.Max(scores.allFlux))
}

// add scores one case, and returns its cells of the table.
func (scores *skyScores) add(name string, observed *simulate.Observation, s imaging.Settings) string {
	truth := observed.Truth
	cleaned, sampled := both(image(observed, s))
	smoothed, flux := imaging.BestSmoothing(cleaned.Model, truth), clean.Flux(truth)
	own, ours := metrics.SNR(smoothed, truth), metrics.SNR(sampled.Model, truth)
	seen, miss := imaging.ShortestBaselines(observed.Data).Seen(truth), math.Abs(metrics.FluxError(sampled.Model, truth))
	scores.overOwn, scores.allFlux = append(scores.overOwn, ours-own), append(scores.allFlux, miss)
	if seen >= imaging.SeenEnough {
		scores.seenFlux = append(scores.seenFlux, miss)
	}
	scale := report.Brightness(observed.Noise/50, truth)
	panels := []report.Panel{
		{Title: "Truth", Image: truth, Scale: scale, Per: "pixel"},
		{Title: sampled.Title(), Image: sampled.Model, Scale: scale, Per: "pixel"},
		{Title: "visage's CLEAN, best smoothing", Image: smoothed, Scale: scale, Per: "pixel"},
	}
	peer, gain, peerFlux := "-", "-", "-"
	if *cache != "" {
		model := bestOfWSClean(name, observed)
		score := metrics.SNR(model, truth)
		peer, gain, peerFlux = fmt.Sprintf("%.1f", score), fmt.Sprintf("%+.1f", ours-score), fmt.Sprintf("%.2f", clean.Flux(model)/flux)
		scores.overPeer = append(scores.overPeer, ours-score)
		panels = append(panels, report.Panel{Title: "WSClean, best smoothing", Image: model, Scale: scale, Per: "pixel"})
	}
	draw(name, panels)
	return fmt.Sprintf("%s | %.1f | %.1f | %s | %.0f%% | %s, %.2f, %.2f", peer, own, ours, gain, 100*seen, peerFlux, cleaned.Flux/flux, sampled.Flux/flux)
}
