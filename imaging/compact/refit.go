package compact

import (
	"context"
	"math"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
)

// contours are the shares of the peak at which Tighten tries a support.
var contours = []float32{0.2, 0.1, 0.04, 0.015}

const (
	// The contours are of the image at this resolution, in fringes.
	contourWidth = 0.7
	// A support may raise χ² by this share, and by tightMargin more.
	tightShare, tightMargin = 0.2, 0.15
)

// Tighten fits again within the highest contour that leaves χ² nearly as it
// was. That drops the faint ghosts that the data allow but do not ask for.
// The result always has a support.
func (f *Fit) Tighten(ctx context.Context) (tight *Fit, err error) {
	seen := blur(f.Model, contourWidth*f.Fringe)
	peak := float32(seen.Peak())
	for _, contour := range contours {
		p := f.Problem
		p.Support = make([]bool, p.Grid.Len())
		for i, v := range seen.Pix {
			p.Support[i] = v >= contour*peak && (f.Support == nil || f.Support[i])
		}
		if tight, err = p.Solve(ctx, p.Blur(f.Model), f.gains); err != nil || tight.ChiSquared <= f.ChiSquared+f.brightness*(tightShare*f.ChiSquared+tightMargin) {
			break
		}
	}
	return tight, err
}

// Centred moves a fit of no known position to the centre. With a support, it
// moves it to the middle of that, and fits again within it.
func (f *Fit) Centred(ctx context.Context, support []bool) (*Fit, error) {
	x, y := float64(f.Grid.Width/2), float64(f.Grid.Height/2)
	if support != nil {
		inside := sky.NewImage(f.Grid)
		for i, allowed := range support {
			if allowed {
				inside.Pix[i] = 1
			}
		}
		middle := momentsOf(inside)
		x, y = middle.x, middle.y
	}
	moved, from := *f, momentsOf(f.Blur(f.Model))
	moved.Model, moved.Support = Shifted(f.Model, x-from.x, y-from.y), support
	if support == nil {
		return &moved, nil
	}
	return moved.Solve(ctx, f.Blur(moved.Model), f.gains)
}

// Regridded fits again on another grid, within a support. If there is no
// extended flux, baselines within a site then count like all others.
func (f *Fit) Regridded(ctx context.Context, grid sky.Grid, support []bool) (*Fit, error) {
	p := f.Problem
	p.Grid, p.Support = grid, support
	if flux := float64(clean.Flux(f.Model)); f.Flux.Total > 0 && f.Flux.Extended(flux) == 0 {
		p.Flux = Flux{Least: flux}
	}
	return p.Solve(ctx, &sky.Image{Grid: grid, Pix: Resample(f.Blur(f.Model).Pix, f.Grid, grid)}, f.gains)
}

// Resample gives each pixel of a grid the value of another's nearest, or zero beyond it. Nil stays nil.
func Resample[T any](values []T, from, to sky.Grid) []T {
	if values == nil {
		return nil
	}
	out, ratio := make([]T, to.Len()), to.Cell.In(from.Cell)
	for i := range out {
		x := from.Width/2 + int(math.Round(float64(i%to.Width-to.Width/2)*ratio))
		y := from.Height/2 + int(math.Round(float64(i/to.Width-to.Height/2)*ratio))
		if x >= 0 && y >= 0 && x < from.Width && y < from.Height {
			out[i] = values[y*from.Width+x]
		}
	}
	return out
}

// WithFreePhases returns the χ² that the problem reaches once its station phases are free.
func (f *Fit) WithFreePhases(ctx context.Context) (float64, error) {
	observation, err := selfcal.New(f.Observation.Data)
	if err != nil {
		return f.ChiSquared, nil //nolint:nilerr // data with no stations have no phases to free
	}
	p := f.Problem
	observation.Variance, p.Observation, p.Support = f.Observation.Variance, observation, nil
	freed, err := p.Solve(ctx, p.Start(startWidths[0], 0, 0), &selfcal.Options{})
	if err != nil {
		return 0, err
	}
	return freed.ChiSquared, nil
}
