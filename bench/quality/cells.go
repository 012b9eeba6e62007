package main

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/sky"
)

// change compares two runs on the source pixels of the first. Both figures are
// rms over those pixels, since few samples leave each one's error map rough.
type change struct {
	mean   float64 // the difference of the beam-convolved means, over the error map
	errors float64 // the second error map over the first, less 1
}

// compareCells images the same data with half the cell and the same restoring
// beam, and for a yardstick with the same cell and another seed.
func compareCells(s imaging.Settings, paths []string) {
	printHead("Array", "Sky", "Peak / noise", "Source pixels", "Half the cell: change of the mean / error map", "Change of the error map",
		"Another seed: change of the mean / error map", "Change of the error map")
	var worst change
	skies := readSkies(paths, cmp.Or(*side, 128))
	for _, preset := range chosenPresets("vla-b") {
		array := arrayOf(preset)
		for _, target := range skies {
			for _, ratio := range chosenRatios("30,300") {
				observed := observe(array, target.image, ratio)
				result := image(observed, s)
				cleaned, first := both(result)
				mean := clean.NewRestorer(result.Grid, result.Beam).Convolve(first.Model)
				source := imaging.SourcePixels(mean, clean.Noise(cleaned.Residual))
				rerun := func(zoom int) change {
					again := s
					again.Size, again.Cell, again.Beam, again.Seed = zoom*mean.Width, mean.Cell/sky.Angle(zoom), result.Beam, s.Seed+1
					_, second := both(must(imaging.Run(context.Background(), observed.Data, again, nil)))
					other := clean.NewRestorer(second.Model.Grid, result.Beam).Convolve(second.Model)
					return changeOf(source, mean, first.ImageStd, other, second.ImageStd)
				}
				halved, reseeded := rerun(2), rerun(1)
				worst = change{max(worst.mean, halved.mean), max(worst.errors, math.Abs(halved.errors))}
				fmt.Printf("| %s | %s | %g | %d | %.2f | %+.0f%% | %.2f | %+.0f%% |\n", preset, target.name, ratio, len(source),
					halved.mean, 100*halved.errors, reseeded.mean, 100*reseeded.errors)
			}
		}
	}
	fmt.Printf("\nHalving the cell changes the mean by at most %.2f of its error map, and the error map by at most %.0f%%.\n", worst.mean, 100*worst.errors)
}

// changeOf takes a second run whose grid is the first's, or a whole number of times finer.
func changeOf(source []int, mean, errors, otherMean, otherErrors *sky.Image) change {
	zoom := otherMean.Width / mean.Width
	var moved, before, after float64
	for _, i := range source {
		x, y := otherMean.Width/2+zoom*(i%mean.Width-mean.Width/2), otherMean.Height/2+zoom*(i/mean.Width-mean.Height/2)
		moved = math.Hypot(moved, float64(otherMean.At(x, y)-mean.Pix[i]))
		before, after = math.Hypot(before, float64(errors.Pix[i])), math.Hypot(after, float64(otherErrors.At(x, y)))
	}
	return change{moved / before, after/before - 1}
}
