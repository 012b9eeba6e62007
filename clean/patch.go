package clean

import (
	"math"

	"github.com/visage/visage/clean/internal/kernel"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/sky"
)

const (
	// A patch starts with a reach between these, in cells, and within them
	// takes in every sidelobe above faintSidelobe.
	minReach, maxFirstReach = 64, 256
	faintSidelobe           = 0.03
	// maxPhases limits how finely a narrow component is placed on a wide
	// scale's lattice: to within a thirtieth of that scale's width.
	maxPhases = 4
)

// A patch is the middle of the PSF as it joins two scales: what 1 Jy on the
// source scale adds to the smoothed residual of the target scale.
type patch struct {
	reach int // in target cells; tiles that come this near a component are updated
	half  int // of the tables' sides, so that they cover those tiles
	// phases is the number of positions, along each axis, that a component can
	// take within a target cell. Each pair of them has its own table.
	phases int
	tables []plane
}

// patches makes each patch when it is first needed.
type patches struct {
	psf    *sky.Image
	scales []*scale
	reach  int      // in cells of the finer scale of a pair
	made   []*patch // by source, then target
}

func newPatches(psf *sky.Image, scales []*scale) *patches {
	reach := minReach
	for y := max(0, psf.Height/2-maxFirstReach); y < min(psf.Height, psf.Height/2+maxFirstReach); y++ {
		for x := max(0, psf.Width/2-maxFirstReach); x < min(psf.Width, psf.Width/2+maxFirstReach); x++ {
			if abs(psf.At(x, y)) > faintSidelobe {
				reach = max(reach, x-psf.Width/2, psf.Width/2-x, y-psf.Height/2, psf.Height/2-y)
			}
		}
	}
	return &patches{psf: psf, scales: scales, reach: reach, made: make([]*patch, len(scales)*len(scales))}
}

// widen doubles the reach, and reports whether there was more PSF to take in.
func (p *patches) widen() bool {
	if p.reach >= max(p.psf.Width, p.psf.Height)/2 {
		return false
	}
	p.reach *= 2
	clear(p.made)
	return true
}

func (p *patches) between(source, target int) *patch {
	slot := &p.made[source*len(p.scales)+target]
	if *slot == nil {
		*slot = newPatch(p.psf, p.scales[source], p.scales[target], p.reach)
	}
	return *slot
}

func newPatch(psf *sky.Image, source, target *scale, reach int) *patch {
	pixels := reach*min(source.step, target.step) + int(2*(source.fwhm+target.fwhm))
	p := &patch{reach: ints.CeilDiv(pixels, target.step), phases: min(maxPhases, max(1, target.step/source.step))}
	p.half = min(p.reach+target.tileSide(), max(target.residual.stride, target.residual.height)) + 1
	side := 2*p.half + 1

	// Sample (i, j) of all lies (i−centre, j−centre) steps from the PSF's peak.
	step, centre := target.step/p.phases, (p.half+1)*p.phases-1
	all := newPlane(side*p.phases, side*p.phases)
	sample(all, psf, math.Hypot(source.sigma(), target.sigma()), lattice{psf.Width/2 - centre*step, psf.Height/2 - centre*step, step})
	if p.phases == 1 {
		p.tables = []plane{all}
		return p
	}
	for phase := range p.phases * p.phases {
		table := newPlane(side, side)
		for y := range side {
			from, to := all.row((y+1)*p.phases - 1 - phase/p.phases)[p.phases-1-phase%p.phases:], table.row(y)
			for x := range to {
				to[x] = from[x*p.phases]
			}
		}
		p.tables = append(p.tables, table)
	}
	return p
}

// sample is reduce, made cheap for a Gaussian that spans many steps by passing
// through a coarser lattice.
func sample(dst plane, psf *sky.Image, sigma float64, on lattice) {
	// Halves of the variance, on a lattice this fine, alias by under 1e-6.
	half := sigma / math.Sqrt2
	ratio := int(half / (1.25 * float64(on.step)))
	if ratio < 3 {
		reduce(dst, planeOf(psf), sigma, on)
		return
	}
	step := ratio * on.step
	margin := int(gaussianReach*half)/step + 1
	coarse := newPlane(dst.width/ratio+2*margin+1, dst.height/ratio+2*margin+1)
	reduce(coarse, planeOf(psf), half, lattice{on.x - margin*step, on.y - margin*step, step})
	for i := range coarse.pix {
		coarse.pix[i] *= float32(ratio * ratio)
	}
	expand(dst, coarse, half/float64(on.step), lattice{-margin * ratio, -margin * ratio, ratio})
}

// place returns the target cell that holds pixel (px, py), and the table for a
// component on that pixel, whose centre belongs on that cell.
func (p *patch) place(px, py int, target *scale) (x, y int, table *plane) {
	step := target.step / p.phases
	x, y = (px+step/2)/step, (py+step/2)/step
	return x / p.phases, y / p.phases, &p.tables[y%p.phases*p.phases+x%p.phases]
}

// tileSide is the side of the squares, in cells, that candidates are kept in.
func (s *scale) tileSide() int { return max(kernel.Block, 64/s.step) }
