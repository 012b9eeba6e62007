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
	var edge []int
	for i, v := range seen.Pix {
		if v < -depth {
			edge = append(edge, i)
		}
	}
	if edge == nil {
		return nil
	}
	// Each hole reaches as far as the image stays below the noise.
	holes, visited := sky.NewImage(model.Grid), make([]bool, model.Len())
	for len(edge) > 0 {
		i := edge[len(edge)-1]
		edge = edge[:len(edge)-1]
		if visited[i] || float64(seen.Pix[i]) > -noise/2 {
			continue
		}
		visited[i], holes.Pix[i] = true, model.Pix[i]
		x, y := i%model.Width, i/model.Width
		edge = append(edge, y*model.Width+max(x-1, 0), y*model.Width+min(x+1, model.Width-1),
			max(y-1, 0)*model.Width+x, min(y+1, model.Height-1)*model.Width+x)
	}
	return holes
}

// plus returns a + sign·b, which is a itself if b is nil.
func plus(a *sky.Image, sign float32, b *sky.Image) *sky.Image {
	if b == nil {
		return a
	}
	sum := a.Clone()
	for i, v := range b.Pix {
		sum.Pix[i] += sign * v
	}
	return sum
}
