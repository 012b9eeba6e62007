package imaging

import (
	"slices"

	"github.com/visage/visage/sky"
)

// A hole is real, not an artefact of CLEAN, if it is deeper than both this
// many times the noise and this share of the peak.
const holeSigmas, holeShare = 6, 0.01

// holesOf returns the part of a model that makes real negative sources, such
// as absorption, or nil if it has none; seen is the model as the beam sees it.
// A prior for positive emission would fit their sidelobes with false sources.
func holesOf(model, seen *sky.Image, noise float64) *sky.Image {
	depth := float32(max(holeSigmas*noise, holeShare*float64(slices.Max(seen.Pix))))
	var deepest []int
	for i, v := range seen.Pix {
		if v < -depth {
			deepest = append(deepest, i)
		}
	}
	if deepest == nil {
		return nil
	}
	// Each hole reaches as far as it stands out from the noise.
	holes := sky.NewImage(model.Grid)
	for _, i := range flood(model.Grid, deepest, func(i int) bool { return float64(seen.Pix[i]) < -noise/2 }) {
		holes.Pix[i] = model.Pix[i]
	}
	return holes
}
