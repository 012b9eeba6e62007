package compact

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// startWidths are the FWHMs, in fringes, of the round Gaussians that a search starts from.
var startWidths = []float64{1, 2.5}

// The search ends once halving lowers the cost by less than leastGain.
const mostHalvings, leastGain = 3, 0.02

// Search fits the image and the gains from Gaussians of several widths, and
// returns the fit of the least cost. Its position is arbitrary.
//
// Free phases cannot tell a source well from two copies of it side by side, so
// it then starts again from each half of the best fit.
func (p Problem) Search(ctx context.Context, gains selfcal.Options) (*Fit, error) {
	var starts []*sky.Image
	for _, width := range startWidths {
		starts = append(starts, p.Start(width, 0, 0))
	}
	best, err := p.cheapest(ctx, starts, gains)
	if err != nil {
		return nil, err
	}
	for range mostHalvings {
		next, err := p.cheapest(ctx, p.halves(best.Model), gains)
		if err != nil {
			return nil, err
		}
		gain := best.Cost - next.Cost
		if gain > 0 {
			best = next
		}
		if !(gain > leastGain*best.brightness) {
			break
		}
	}
	return best, nil
}

func (p Problem) cheapest(ctx context.Context, starts []*sky.Image, gains selfcal.Options) (*Fit, error) {
	fits, errs := make([]*Fit, len(starts)), make([]error, len(starts))
	parallel.For(len(starts), func(_, i int) { fits[i], errs[i] = p.Solve(ctx, starts[i], &gains) })
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return slices.MinFunc(fits, func(a, b *Fit) int { return cmp.Compare(a.Cost, b.Cost) }), nil
}

// halves returns a model twice, blurred and faded towards either end of its long axis.
func (p Problem) halves(model *sky.Image) (halves []*sky.Image) {
	blurred := p.Blur(model)
	m := momentsOf(blurred)
	sin, cos := math.Sincos(math.Atan2(2*m.xy, m.xx-m.yy) / 2)
	spread := math.Sqrt(m.xx*cos*cos + 2*m.xy*sin*cos + m.yy*sin*sin)
	for _, side := range []float64{-spread, spread} {
		half := blurred.Clone()
		for i := range half.Pix {
			distance := math.Hypot(float64(i%half.Width)-m.x-side*cos, float64(i/half.Width)-m.y-side*sin) / spread
			half.Pix[i] *= float32(math.Exp(-min(30, distance*distance/2)))
		}
		halves = append(halves, half)
	}
	return halves
}

// moments are in pixels: the centroid, and the variances about it.
type moments struct{ x, y, xx, xy, yy float64 }

// momentsOf weighs pixels by their squares, so that a faint halo counts for little.
func momentsOf(image *sky.Image) (m moments) {
	sum := 0.0
	for i, v := range image.Pix {
		x, y, w := float64(i%image.Width), float64(i/image.Width), float64(v)*float64(v)
		sum, m = sum+w, moments{m.x + w*x, m.y + w*y, m.xx + w*x*x, m.xy + w*x*y, m.yy + w*y*y}
	}
	x, y := m.x/sum, m.y/sum
	return moments{x, y, m.xx/sum - x*x, m.xy/sum - x*y, m.yy/sum - y*y}
}
