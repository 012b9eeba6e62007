package gridding

import (
	"math"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// uvCell is a cell of the half plane v ≥ 0. Cells have corners at the origin,
// as in WSClean, so the other half is an exact mirror image.
type uvCell struct{ u, v int }

// density is the noise weight in each uv cell of an unpadded image.
type density struct {
	perU, perV   float64 // cells per metre and Hz
	halfU, sizeV int
	near         []float64 // cell (u, v) is at v*2*halfU + halfU + u
	far          map[uvCell]float64
}

func newDensity(loan *memory.Loan, grid sky.Grid, reach extent) *density {
	fieldU, fieldV := float64(grid.Width)*float64(grid.Cell), float64(grid.Height)*float64(grid.Cell)
	// The array holds no more cells than there are pixels or samples.
	limit := math.Sqrt(float64(max(grid.Len(), reach.samples)) / 2)
	d := &density{
		perU: fieldU / uvdata.SpeedOfLight, perV: fieldV / uvdata.SpeedOfLight,
		halfU: int(min(reach.u*fieldU, limit)) + 1, sizeV: int(min(reach.v*fieldV, limit)) + 1,
		far: map[uvCell]float64{},
	}
	d.near = memory.Borrow[float64](loan, 2*d.halfU*d.sizeV)
	parallel.Chunks(len(d.near), chunkSamples, func(_, lo, hi int) { clear(d.near[lo:hi]) })
	return d
}

// track is a row's place in cells per Hz, mirrored to v ≥ 0.
type track struct{ u, v float64 }

// track is zero for no density.
func (d *density) track(row *uvdata.Row) track {
	switch {
	case d == nil:
		return track{}
	case row.V < 0 || row.V == 0 && row.U < 0:
		return track{-row.U * d.perU, -row.V * d.perV}
	}
	return track{row.U * d.perU, row.V * d.perV}
}

func (t track) cell(freq float64) uvCell { return uvCell{int(math.Floor(t.u * freq)), int(t.v * freq)} }

func (d *density) add(bands []uvdata.Band, scale func(band int) float64) {
	for b, band := range bands {
		freqs, scale := band.Freq, scale(b)
		for r := range band.Rows {
			track := d.track(&band.Rows[r])
			for c, weight := range band.Weight[r*len(freqs):][:len(freqs)] {
				if !(weight > 0) {
					continue
				}
				cell := track.cell(freqs[c])
				if i, ok := d.index(cell); ok {
					d.near[i] += scale * float64(weight)
				} else {
					d.far[cell] += scale * float64(weight)
				}
			}
		}
	}
}

func (d *density) index(c uvCell) (int, bool) {
	return (2*c.v+1)*d.halfU + c.u, uint(c.v) < uint(d.sizeV) && uint(c.u+d.halfU) < uint(2*d.halfU)
}

func (d *density) at(c uvCell) float64 {
	if i, ok := d.index(c); ok {
		return d.near[i]
	}
	return d.far[c]
}

// weightedMean is ΣWₖ²/ΣWₖ.
func (d *density) weightedMean() float64 {
	var sum, squares float64
	for _, w := range d.near {
		sum, squares = sum+w, squares+w*w
	}
	for _, w := range d.far {
		sum, squares = sum+w, squares+w*w
	}
	return squares / sum
}
