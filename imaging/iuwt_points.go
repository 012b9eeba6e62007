package imaging

import (
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/internal/robust"
	"github.com/visage/visage/sky"
)

const (
	// A point reaches pointSigma times the noise.
	pointSigma = 6
	// Its components lie within pointReach beams, and its background out to backgroundReach.
	pointReach, backgroundReach = 1.5, 2.5
	// Its spread is at most that of a Gaussian of 0.45 beams, plus the inverse of its signal-to-noise ratio.
	pointSpread = 0.17
)

// pointsOf returns the part of a CLEAN model that is unresolved sources, less
// their backgrounds. The wavelets' penalty would widen a point, as would a
// model that cannot be negative if it lies between pixels; and a source that
// is too wide needs too much flux to fit the data.
func pointsOf(model *sky.Image, beam sky.Beam, noise float64) *sky.Image {
	points, seen := sky.NewImage(model.Grid), clean.NewRestorer(model.Grid, beam).Convolve(model)
	around := surroundings(model.Grid, beam)
	for i, peak := range seen.Pix {
		x, y := i%model.Width, i/model.Width
		if float64(peak) < pointSigma*noise || !isPeak(seen, x, y) {
			continue
		}
		var inner []neighbour
		var outer []float32
		for _, n := range around {
			if n.x, n.y = n.x+x, n.y+y; n.x < 0 || n.y < 0 || n.x >= model.Width || n.y >= model.Height {
				continue
			}
			if math.Hypot(n.along, n.across) <= pointReach {
				inner = append(inner, n)
			} else {
				outer = append(outer, model.At(n.x, n.y))
			}
		}
		background := max(0, robust.Median(outer))
		if height, spread := measurePeak(model, inner, background); height < pointSigma*noise || spread > pointSpread+noise/height {
			continue
		}
		for _, n := range inner {
			if flux := model.At(n.x, n.y); flux != 0 {
				points.Row(n.y)[n.x] = flux - background
			}
		}
	}
	return points
}

func isPeak(image *sky.Image, x, y int) bool {
	for j := max(0, y-1); j <= min(image.Height-1, y+1); j++ {
		for i := max(0, x-1); i <= min(image.Width-1, x+1); i++ {
			if image.At(i, j) > image.At(x, y) {
				return false
			}
		}
	}
	return true
}

// neighbour is a pixel near a peak, with its offset in FWHMs of the beam's axes.
type neighbour struct {
	x, y          int
	along, across float64
}

// surroundings returns the neighbours of the pixel (0, 0), out to backgroundReach.
func surroundings(g sky.Grid, beam sky.Beam) (around []neighbour) {
	radius := min(max(g.Width, g.Height), int(backgroundReach*beam.Major.In(g.Cell)))
	sin, cos := math.Sincos(float64(beam.PA))
	for y := -radius; y <= radius; y++ {
		for x := -radius; x <= radius; x++ {
			east, north := g.Cosines(g.Width/2+x, g.Height/2+y)
			n := neighbour{x, y, (east*sin + north*cos) / float64(beam.Major), (east*cos - north*sin) / float64(beam.Minor)}
			if math.Hypot(n.along, n.across) <= backgroundReach {
				around = append(around, n)
			}
		}
	}
	return around
}

// measurePeak weighs a model by the beam, so that only what the data resolve
// counts. It returns the height above a background, in Jy/beam, and the spread:
// the variance along the long axis, over the beam's. A Gaussian of θ beams has θ²/(1+θ²).
func measurePeak(model *sky.Image, pixels []neighbour, background float32) (height, spread float64) {
	var a, b, aa, ab, bb float64
	for _, n := range pixels {
		w := float64(model.At(n.x, n.y)-background) * math.Exp2(-4*(n.along*n.along+n.across*n.across))
		height, a, b = height+w, a+w*n.along, b+w*n.across
		aa, ab, bb = aa+w*n.along*n.along, ab+w*n.along*n.across, bb+w*n.across*n.across
	}
	aa, ab, bb = aa-a*a/height, ab-a*b/height, bb-b*b/height
	return height, 8 * math.Ln2 * ((aa+bb)/2 + math.Hypot((aa-bb)/2, ab)) / height
}
