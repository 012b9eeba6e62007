package imaging

import (
	"context"
	"errors"
	"image"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const (
	// facetPhase bounds the error, in radians, that a facet's geometry adds on the longest baseline.
	facetPhase = 1e-3
	maxFacets  = 256
)

// facet is a part of a model that gridding can take as an image of its own,
// with no resampling. The pixel at (l, m, n) from its anchor lies, in the data's
// l, m and n−1, at origin + l·east + m·north + (n−1)·up. So its visibilities are
// those of a centred image on baselines projected onto those three vectors,
// turned by the phase of the origin. That is exact for a SIN image anchored at
// its reference pixel, and holds in any projection for a part that is small enough.
type facet struct {
	part                    image.Rectangle
	anchor                  image.Point
	origin, east, north, up r3.Vec
}

// facets splits the model's emission until each part is a facet. longest is the
// longest baseline, in wavelengths.
func (m *Model) facets(centre sky.Direction, longest float64) (facets []facet, err error) {
	// Positions are good to a few 1e-16 radians, which shows on baselines to space.
	tolerance := max(facetPhase/(2*math.Pi*longest), 1e-14)
	whole := image.Rect(0, 0, m.pixels.Width, m.pixels.Height)
	reference := image.Pt(int(math.Round(m.cube.RefX)), int(math.Round(m.cube.RefY)))
	for queue := []image.Rectangle{whole}; len(queue) > 0; queue = queue[1:] {
		part := emission(m.pixels, queue[0])
		if part.Empty() {
			continue
		}
		middle := part.Min.Add(part.Size().Div(2))
		f, misfit := m.fitFacet(part, middle, centre)
		if queue[0] == whole && misfit > tolerance/100 && reference.In(whole) {
			f, misfit = m.fitFacet(part, reference, centre)
		}
		switch {
		case misfit <= tolerance:
			facets = append(facets, f)
		case part.Size() == image.Pt(1, 1): // off the sky
		case len(facets)+len(queue) >= maxFacets:
			return nil, errors.New("the model is too wide for its projection to be followed; regrid it as SIN about the phase centre")
		case part.Dx() > part.Dy():
			queue = append(queue, image.Rect(part.Min.X, part.Min.Y, middle.X, part.Max.Y), image.Rect(middle.X, part.Min.Y, part.Max.X, part.Max.Y))
		default:
			queue = append(queue, image.Rect(part.Min.X, part.Min.Y, part.Max.X, middle.Y), image.Rect(part.Min.X, middle.Y, part.Max.X, part.Max.Y))
		}
	}
	return facets, nil
}

// emission returns the smallest rectangle that holds a part's pixels that are not zero.
func emission(pixels *sky.Image, part image.Rectangle) (bounds image.Rectangle) {
	for y := part.Min.Y; y < part.Max.Y; y++ {
		row := pixels.Row(y)[:part.Max.X]
		if first := slices.IndexFunc(row[part.Min.X:], isSet); first >= 0 {
			for !isSet(row[len(row)-1]) {
				row = row[:len(row)-1]
			}
			bounds = bounds.Union(image.Rect(part.Min.X+first, y, len(row), y+1))
		}
	}
	return bounds
}

// reach returns how many pixels the facet extends from its anchor along each axis, at least 1.
func (f *facet) reach() (x, y int) {
	return max(1, f.anchor.X-f.part.Min.X, f.part.Max.X-1-f.anchor.X), max(1, f.anchor.Y-f.part.Min.Y, f.part.Max.Y-1-f.anchor.Y)
}

// fitFacet returns a facet, and how far, in radians, it misplaces a pixel at worst.
func (m *Model) fitFacet(part image.Rectangle, anchor image.Point, centre sky.Direction) (f facet, misfit float64) {
	cell := float64(m.pixels.Cell)
	at := func(dx, dy float64) r3.Vec {
		direction, ok := m.cube.Locate(float64(anchor.X)+dx, float64(anchor.Y)+dy)
		if !ok {
			return r3.Vec{X: math.NaN()}
		}
		return centre.Cosines(direction)
	}
	f = facet{part: part, anchor: anchor, origin: at(0, 0)}
	reachX, reachY := f.reach()
	step := 0.7 * float64(max(reachX, reachY))
	f.east = r3.Scale(0.5/(step*cell), r3.Sub(at(-step, 0), at(step, 0)))
	f.north = r3.Scale(0.5/(step*cell), r3.Sub(at(0, step), at(0, -step)))
	// Below this size, in radians, rounding hides the curvature, which then does not matter.
	const flat = 1e-5
	if f.up = r3.Add(f.origin, r3.Vec{Z: 1}); step*cell > flat {
		ring := r3.Add(r3.Add(at(-step, 0), at(step, 0)), r3.Add(at(0, -step), at(0, step)))
		f.up = r3.Scale(1/sky.NMinusOne(step*cell*step*cell), r3.Sub(r3.Scale(0.25, ring), f.origin))
	}
	if math.IsNaN(f.origin.X + f.east.X + f.north.X + f.up.X) {
		return f, math.Inf(1)
	}
	const lattice = 8
	for i := range (lattice + 1) * (lattice + 1) {
		dx := float64(part.Min.X-anchor.X) + float64((part.Dx()-1)*(i%(lattice+1)))/lattice
		dy := float64(part.Min.Y-anchor.Y) + float64((part.Dy()-1)*(i/(lattice+1)))/lattice
		l, north, want := -dx*cell, dy*cell, at(dx, dy)
		got := r3.Add(r3.Add(f.origin, r3.Scale(l, f.east)), r3.Add(r3.Scale(north, f.north), r3.Scale(sky.NMinusOne(l*l+north*north), f.up)))
		if math.IsNaN(want.X) {
			continue
		} else if math.IsNaN(got.X) {
			return f, math.Inf(1)
		}
		misfit = max(misfit, r3.Norm(r3.Sub(got, want)))
	}
	return f, misfit
}

// addTo adds the facet's visibilities to those of the bands.
func (f *facet) addTo(ctx context.Context, bands []uvdata.Band, pixels *sky.Image) error {
	reachX, reachY := f.reach()
	part := sky.NewImage(sky.Grid{Width: max(MinSize, 2*reachX+2), Height: max(MinSize, 2*reachY+2), Cell: pixels.Cell})
	for y := f.part.Min.Y; y < f.part.Max.Y; y++ {
		copy(part.Row(y - f.anchor.Y + part.Height/2)[f.part.Min.X-f.anchor.X+part.Width/2:], pixels.Row(y)[f.part.Min.X:f.part.Max.X])
	}
	along := func(row *uvdata.Row, v r3.Vec) float64 { return row.U*v.X + row.V*v.Y + row.W*v.Z }
	projected := slices.Clone(bands)
	for b, band := range bands {
		if b > 0 && band.SharesRows(&bands[b-1]) {
			projected[b].Rows = projected[b-1].Rows
			continue
		}
		projected[b].Rows = make([]uvdata.Row, len(band.Rows))
		for r, row := range band.Rows {
			projected[b].Rows[r] = uvdata.Row{U: along(&row, f.east), V: along(&row, f.north), W: along(&row, f.up)}
		}
	}
	plan, err := gridding.NewPlan(projected, part.Grid, gridding.Options{Accuracy: gridding.BestAccuracy})
	if err != nil {
		return err
	}
	vis, err := plan.Predict(ctx, part)
	if err != nil {
		return err
	}
	for b, band := range bands {
		parallel.Chunks(len(band.Rows), 1024, func(_, lo, hi int) {
			for r := lo; r < hi; r++ {
				perHertz := 2 * math.Pi * along(&band.Rows[r], f.origin) / uvdata.SpeedOfLight
				for c, frequency := range band.Freq {
					sin, cos := math.Sincos(perHertz * frequency)
					band.Vis[r*len(band.Freq)+c] += vis[b][r*len(band.Freq)+c] * complex(float32(cos), float32(sin))
				}
			}
		})
	}
	return nil
}
