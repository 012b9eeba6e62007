package mosaic

import (
	"image"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const (
	// A facet's geometry may turn the longest baseline by facetPhase radians for
	// each unit of gridding accuracy, where the beam has fallen to faintLevel.
	facetPhase, faintLevel = 100, 0.1
	// Straight lines between this many knots follow a pattern to about 1e-4.
	knotsPerRadius = 90
	rowsPerTask    = 32
)

// facet is the window of the image that a part sees, gridded as an image of its
// own about its middle pixel, with no resampling.
type facet struct {
	*part
	grid   sky.Grid
	corner image.Point // in the whole image
	anchor r3.Vec      // l, m and n−1 of the middle pixel

	// A facet that fits the memory budget keeps its gain and operator; others make them for each use.
	kept     bool
	gain     *sky.Image
	operator *gridding.Operator

	energy  float64 // Σ gain²
	falloff float64 // per pixel²; of the gain, see falloff
}

// newFacet returns nil if a part does not see the image. Facets at the image's
// edge slide inwards rather than shrink, so that all have the same uv cells.
func newFacet(p *part, data *uvdata.Set, whole sky.Grid, accuracy float64) *facet {
	cell, reach := float64(whole.Cell), float64(p.pattern.Radius(0))
	x, y := float64(whole.Width/2)-p.pointing.X/cell, float64(whole.Height/2)+p.pointing.Y/cell
	if math.Hypot(max(0, -x, x-float64(whole.Width-1)), max(0, -y, y-float64(whole.Height-1)))*cell >= reach {
		return nil
	}
	side := 2*int(min(reach/cell, gridding.MaxSide)) + 4
	f := &facet{part: p, grid: sky.Grid{Width: min(side, whole.Width), Height: min(side, whole.Height), Cell: whole.Cell}}
	f.corner.X = max(0, min(int(math.Round(x))-f.grid.Width/2, whole.Width-f.grid.Width))
	f.corner.Y = max(0, min(int(math.Round(y))-f.grid.Height/2, whole.Height-f.grid.Height))
	l, m := whole.Cosines(f.corner.X+f.grid.Width/2, f.corner.Y+f.grid.Height/2)
	f.anchor = r3.Vec{X: l, Y: m, Z: sky.NMinusOne(l*l + m*m)}
	if !(f.phaseError(data) <= facetPhase*accuracy) { // the whole image is exact
		f.grid, f.corner, f.anchor = whole, image.Point{}, r3.Vec{}
	}
	return f
}

// phaseError is what bands leaves out of the w-term, in radians.
func (f *facet) phaseError(data *uvdata.Set) float64 {
	var deepest float64
	for _, piece := range f.pieces {
		band, w := &data.Bands[piece.band], 0.0
		for _, r := range piece.rows {
			w = max(w, math.Abs(band.Rows[r].W))
		}
		deepest = max(deepest, w*band.Freq[piece.first]/uvdata.SpeedOfLight)
	}
	out, n := math.Hypot(f.anchor.X, f.anchor.Y), 1+f.anchor.Z
	radius := float64(f.pattern.Radius(faintLevel)) + r3.Norm(r3.Sub(f.pointing, f.anchor))
	return math.Pi * deepest * out * radius * radius * (out + radius) / (n * n * n)
}

// bands returns the part's samples as seen from the anchor. A pixel at d from it
// has n = n₀ − anchor·d/n₀ − d²/2n₀ and a little more, so w tilts u and v.
func (f *facet) bands(data *uvdata.Set) []uvdata.Band {
	bands, n := make([]uvdata.Band, len(f.pieces)), 1+f.anchor.Z
	var previous uvdata.Band
	for i, piece := range f.pieces {
		source := piece.cut(data)
		bands[i] = uvdata.Band{Freq: source.Freq, Weight: source.Weight, Vis: make([]complex64, len(source.Vis))}
		source.Turn(bands[i].Vis, f.anchor)
		if i > 0 && source.SharesRows(&previous) {
			bands[i].Rows = bands[i-1].Rows
			continue
		}
		bands[i].Rows, previous = make([]uvdata.Row, len(source.Rows)), source
		for r, row := range source.Rows {
			bands[i].Rows[r] = uvdata.Row{U: row.U - row.W*f.anchor.X/n, V: row.V - row.W*f.anchor.Y/n, W: row.W / n}
		}
	}
	return bands
}

// gains returns the part's pattern on the facet.
func (f *facet) gains() *sky.Image {
	if f.gain != nil {
		return f.gain
	}
	return draw(f.pattern, f.grid, f.anchor, f.pointing)
}

// draw returns a pattern on a grid whose middle pixel lies at anchor.
func draw(pattern primarybeam.Pattern, grid sky.Grid, anchor, pointing r3.Vec) *sky.Image {
	gain, step := sky.NewImage(grid), max(1, int(min(pattern.Radius(0).In(grid.Cell)/knotsPerRadius, gridding.MaxSide)))
	at := func(x, y int) float32 {
		l, m := grid.Cosines(x, y)
		l, m = l+anchor.X, m+anchor.Y
		return pattern.AtSquare(r3.Norm2(r3.Sub(r3.Vec{X: l, Y: m, Z: math.Sqrt(1-l*l-m*m) - 1}, pointing)))
	}
	parallel.Chunks(grid.Height, rowsPerTask, func(_, lo, hi int) {
		for y := lo; y < hi; y++ {
			row, value := gain.Row(y), at(0, y)
			for x := 0; x < len(row); x += step {
				next := at(x+step, y)
				slope, run := (next-value)/float32(step), row[x:min(len(row), x+step)]
				for i := range run {
					run[i] = value + slope*float32(i)
				}
				value = next
			}
		}
	})
	return gain
}

// under returns the pixels of the whole image that lie under a row of the facet.
func (f *facet) under(whole *sky.Image, y int) []float32 {
	return whole.Row(f.corner.Y + y)[f.corner.X:][:f.grid.Width]
}

// see returns the facet's window of the sky, as the part sees it.
func (f *facet) see(loan *memory.Loan, whole, gain *sky.Image) *sky.Image {
	seen := &sky.Image{Grid: f.grid, Pix: memory.Borrow[float32](loan, f.grid.Len())}
	for y := range f.grid.Height {
		multiply(seen.Row(y), f.under(whole, y), gain.Row(y))
	}
	return seen
}

func multiply(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}
