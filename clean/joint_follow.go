package clean

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/visage/visage/clean/internal/kernel"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// A follower is one band of a joint deconvolution. It repeats the steps that
// were taken on the mean image, each with the flux that its own residual gives.
// So it needs its residual only where those steps fell.
type follower struct {
	patches *patches // of its own PSF; their scales borrow the deconvolver's planes
	found   []component
}

func newFollowers(d *deconvolver, psfs []*sky.Image) []*follower {
	if len(psfs) == 1 {
		return []*follower{{}}
	}
	followers := make([]*follower, len(psfs))
	parallel.For(len(psfs), func(_, b int) {
		var scales []*scale
		beam := beamWidth(psfs[b])
		for _, s := range d.scales {
			seen := max(response(psfs[b], s.fwhm), leastResponse(beam, s.fwhm))
			scales = append(scales, &scale{fwhm: s.fwhm, step: s.step, response: float32(seen), weight: 1})
		}
		followers[b] = &follower{patches: newPatches(psfs[b], scales)}
	})
	return followers
}

// follow gives each band its share of some new components. It overwrites the scales' residuals.
func (j *joint) follow(found []component, residuals []*sky.Image) {
	if len(j.followers) == 1 {
		j.followers[0].found = j.found
		return
	}
	for _, f := range j.followers {
		// A band's own, higher sidelobes would ask for far larger patches, which the next major cycle makes needless.
		if f.patches.reach != j.patches.reach {
			f.patches.reach = j.patches.reach
			clear(f.patches.made)
		}
		for i, s := range f.patches.scales {
			s.residual = j.scales[i].residual
		}
	}
	places := j.followers[0].blocksOf(found)
	tile, offset := make([]int, len(found)), make([]int, len(found))
	for i, c := range found {
		tile[i], offset[i] = places.locate(c)
	}
	bands := make([]*candidates, len(j.followers))
	for b, f := range j.followers {
		smooth(f.patches.scales, residuals[b])
		bands[b] = places.refilled(f.patches.scales)
	}
	parallel.For(len(bands), func(_, b int) {
		f, band := j.followers[b], bands[b]
		for i, c := range found {
			c.flux = float32(j.Gain) * band.tiles[tile[i]].scores[offset[i]] / band.scales[c.scale].response
			band.subtract(c, f.patches)
			f.found = append(f.found, c)
		}
	})
	if j.smooth != nil {
		j.smoothFluxes(len(j.found) - len(found))
	}
}

// blocksOf returns as candidates the blocks that hold some components.
func (f *follower) blocksOf(found []component) *candidates {
	scales := f.patches.scales
	for _, s := range scales {
		clear(s.residual.pix)
	}
	for _, c := range found {
		scales[c.scale].residual.row(int(c.y))[c.x] = 1
	}
	return gather(scales, 0.5)
}

// locate returns the tile of a component's cell, and the index of its score there.
func (c *candidates) locate(at component) (tile, offset int) {
	s := c.scales[at.scale]
	columns, _ := s.squares()
	tile = int(c.starts[at.scale][int(at.y)/s.tileSide()*columns+int(at.x)/s.tileSide()])
	within := at.x % kernel.Block
	return tile, slices.Index(c.tiles[tile].corners, kernel.Corner{X: at.x - within, Y: at.y})*kernel.Block + int(within)
}

// refilled returns the same candidates with the scores of other scales.
func (c *candidates) refilled(scales []*scale) *candidates {
	out := &candidates{scales: scales, tiles: slices.Clone(c.tiles), peaks: slices.Clone(c.peaks), starts: c.starts}
	for i := range out.tiles {
		t := &out.tiles[i]
		p := scales[t.scale].residual
		t.scores = make([]float32, 0, len(t.scores))
		for _, corner := range t.corners {
			t.scores = append(t.scores, p.pix[int(corner.Y)*p.stride+int(corner.X):][:kernel.Block]...)
		}
	}
	return out
}

// smoothFluxes applies the matrix to the components from first on.
func (j *joint) smoothFluxes(first int) {
	fluxes := mat.NewDense(len(j.followers), len(j.found)-first, nil)
	for b, f := range j.followers {
		for i, c := range f.found[first:] {
			fluxes.Set(b, i, float64(c.flux))
		}
	}
	var smoothed mat.Dense
	smoothed.Mul(j.smooth, fluxes)
	for b, f := range j.followers {
		for i, flux := range smoothed.RawRowView(b) {
			f.found[first+i].flux = float32(flux)
		}
	}
}
