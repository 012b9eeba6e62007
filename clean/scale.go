package clean

import (
	"math"
	"slices"

	"github.com/visage/visage/clean/internal/kernel"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/sky"
)

const (
	// cellsPerFWHM is the fewest lattice cells across a component. Gaussians
	// this close together add up to any smooth shape.
	cellsPerFWHM = 4
	// minCoverage is the least response that an automatic scale may have, as a
	// share of what a filled aperture would give. Below it, flux is invented.
	minCoverage  = 0.25
	maxAutoScale = 64 // in beams
	// insideMask is the share of a component's flux that must lie in the mask,
	// and in the image. A cut one has a sharp edge, which its patch lacks.
	insideMask = 0.99
	// smallScaleBias lowers a scale's score for each doubling of its width, so
	// that a point on a plateau is not taken for a blob.
	smallScaleBias = 0.9
	// Once no score is above faintScore times the noise, a scale may count in its
	// own noise, which is lower unless the weights are natural. That raises its
	// score by maxBoost at most, since few cells measure that noise.
	faintScore, maxBoost = 20, 1.4
	// holeMargin is how far a new source must beat the deepest hole.
	holeMargin = 1.1
	// firstScale, in beams, takes emission that is barely resolved.
	firstScale = 0.7
)

var nan = float32(math.NaN())

// A scale is one size of component: a Gaussian of unit flux, or a point.
// Wide ones lie on a coarse lattice, so all of them together cost little more
// than the points.
type scale struct {
	fwhm float64 // in pixels
	step int     // pixels between lattice cells, a power of 2
	// response is the residual, smoothed by the component, that 1 Jy of it leaves.
	response float32
	// weight turns the smoothed residual into a score in Jy/beam, whose square
	// is in proportion to the fall in χ² that a component there would bring.
	weight       float32
	brightWeight float32 // weight, while bright emission is left

	residual plane    // smoothed; NaN where no component may go
	border   int      // cells along the image's edges where none may go
	barred   []bool   // by cell: outside the mask; nil if there is none
	used     []uint64 // a bit for each cell: at or beside a component
}

func (s *scale) sigma() float64 { return s.fwhm / fwhmPerSigma }

// response returns scale.response for a width in pixels.
func response(psf *sky.Image, fwhm float64) float64 {
	centre := newPlane(1, 1)
	reduce(centre, planeOf(psf), math.Sqrt2*fwhm/fwhmPerSigma, lattice{psf.Width / 2, psf.Height / 2, 1})
	return float64(centre.pix[0])
}

func leastResponse(beam, fwhm float64) float64 {
	return minCoverage * beam * beam / (beam*beam + 2*fwhm*fwhm)
}

// AutoScales returns the widths for multi-scale CLEAN, in pixels: 0, most of a
// beam, and its doublings for as long as the image holds them and the data see them.
func AutoScales(grid sky.Grid, psf *sky.Image) []float64 {
	width := beamWidth(psf)
	widths := []float64{0}
	for fwhm := max(2, firstScale*width); fwhm <= min(maxAutoScale*width, float64(min(grid.Width, grid.Height))/4); fwhm *= 2 {
		if response(psf, fwhm) < leastResponse(width, fwhm) {
			break
		}
		widths = append(widths, fwhm)
	}
	return widths
}

// OuterSidelobe returns the largest response, halfway from a PSF's centre to its
// edges or beyond, to a component of the given FWHM in pixels, as a share of
// the response at the centre. If it is high, the PSF is too small for that scale.
func OuterSidelobe(psf *sky.Image, fwhm float64) float64 {
	step := max(1, int(fwhm/2))
	smoothed := newPlane(ints.CeilDiv(psf.Width, step), ints.CeilDiv(psf.Height, step))
	reduce(smoothed, planeOf(psf), math.Sqrt2*fwhm/fwhmPerSigma, lattice{step: step})
	for y := smoothed.height / 4; y < smoothed.height-smoothed.height/4; y++ {
		clear(smoothed.row(y)[smoothed.width/4 : smoothed.width-smoothed.width/4])
	}
	_, peak := kernel.Peak(smoothed.pix)
	return float64(peak) / math.Abs(response(psf, fwhm))
}

// beamWidth is the FWHM, in pixels, of a round beam with the area of the PSF's.
func beamWidth(psf *sky.Image) float64 {
	inPixels := *psf
	inPixels.Cell = 1
	beam := FitBeam(&inPixels)
	return math.Sqrt(float64(beam.Major * beam.Minor))
}

// newScales returns scales from narrow to wide, without those that are wider
// than the image. Their residuals have no cells yet.
func newScales(grid sky.Grid, psf *sky.Image, widths []float64, mask []bool) []*scale {
	beam := beamWidth(psf)
	var scales []*scale
	for _, fwhm := range slices.Compact(slices.Sorted(slices.Values(widths))) {
		if fwhm > float64(max(grid.Width, grid.Height)) {
			break
		}
		// The image's edges leak other fringes into a scale that the data barely
		// see, and its true response would turn those into huge components.
		seen := max(response(psf, fwhm), leastResponse(beam, fwhm))
		s := &scale{fwhm: fwhm, step: 1, response: float32(seen)}
		doublings := math.Log2(1 + fwhm/beam)
		s.brightWeight = float32(math.Pow(smallScaleBias, doublings) / math.Sqrt(seen))
		for float64(2*s.step*cellsPerFWHM) <= fwhm {
			s.step *= 2
		}
		s.residual = emptyPlane(ints.CeilDiv(grid.Width, s.step), ints.CeilDiv(grid.Height, s.step))
		s.used = make([]uint64, ints.CeilDiv(s.residual.len(), 64))
		if len(scales) > 0 { // the narrowest must reach emission at the edge
			s.border = int(fwhm/float64(s.step) + 0.5)
		}
		scales = append(scales, s)
	}
	if mask != nil && len(scales) > 0 {
		bar(scales, grid, mask)
	}
	return scales
}

// bar keeps components from cells where too much of them would leave the mask.
func bar(scales []*scale, grid sky.Grid, mask []bool) {
	var loan memory.Loan
	defer loan.Return()
	outside, shares := plane{grid.Width, grid.Height, grid.Width, memory.Borrow[float32](&loan, grid.Len())}, memory.Borrow[float32](&loan, scales[0].residual.len())
	for i, inside := range mask {
		if outside.pix[i] = 1; inside {
			outside.pix[i] = 0
		}
	}
	for _, s := range scales {
		smoothed := s.residual
		smoothed.pix, s.barred = shares[:smoothed.len()], make([]bool, smoothed.len())
		reduce(smoothed, outside, s.sigma(), lattice{step: s.step})
		for i, share := range smoothed.pix {
			s.barred[i] = share > 1-insideMask
		}
	}
}

// smooth sets the residual of each scale, from a narrower one where it can.
func smooth(scales []*scale, residual *sky.Image) {
	for i, s := range scales {
		source := &scale{step: 1, residual: planeOf(residual)}
		for _, narrower := range scales[:i] {
			if narrower.fwhm >= 2 && narrower.fwhm <= 0.75*s.fwhm {
				source = narrower
			}
		}
		sigma := math.Sqrt(s.sigma()*s.sigma() - source.sigma()*source.sigma())
		reduce(s.residual, source.residual, sigma/float64(source.step), lattice{step: s.step / source.step})
	}
	for _, s := range scales {
		s.blank()
	}
}

// restrict bars cells that are far from any component and score below level.
// For an automatic mask, they must also be positive and beat the deepest hole
// among them: noise and calibration errors have both signs, but the sky has one.
func (s *scale) restrict(level float64, positive bool) {
	least, pix := float32(level)/s.weight, s.residual.pix
	if positive {
		least = slices.Max(mapParts(pix, func(lo int, part []float32) float32 {
			deepest := least
			for i, v := range part {
				if hole := -holeMargin * v; hole > deepest && !s.usedAt(lo+i) {
					deepest = hole
				}
			}
			return deepest
		}))
	}
	eachPart(len(pix), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if abs(pix[i]) < least && !s.usedAt(i) {
				pix[i] = nan
			}
		}
	})
}

// blank marks the border, the padding of rows and what lies outside the mask.
func (s *scale) blank() {
	p := s.residual
	for y := range p.height {
		row := p.pix[y*p.stride:][:p.stride]
		if y < s.border || y >= p.height-s.border || 2*s.border >= p.width {
			fill(row, nan)
			continue
		}
		fill(row[:s.border], nan)
		fill(row[p.width-s.border:], nan)
	}
	for i, barred := range s.barred {
		if barred {
			p.pix[i] = nan
		}
	}
}

func fill(values []float32, v float32) {
	for i := range values {
		values[i] = v
	}
}

// retire bars the scale everywhere.
func (s *scale) retire() { s.border = s.residual.width }

func (s *scale) usedAt(i int) bool { return s.used[uint(i)/64]>>(uint(i)%64)&1 != 0 }

func (s *scale) isUsed(c component) bool { return s.usedAt(int(c.y)*s.residual.stride + int(c.x)) }

// use marks a component's cell and its neighbours.
func (s *scale) use(c component) {
	p, x, y := s.residual, int(c.x), int(c.y)
	for j := max(0, y-1); j < min(p.height, y+2); j++ {
		for i := max(0, x-1); i < min(p.width, x+2); i++ {
			s.used[(j*p.stride+i)/64] |= 1 << ((j*p.stride + i) % 64)
		}
	}
}

// weigh sets the weights for a residual with the given noise, or for bright
// emission if that is 0.
func weigh(scales []*scale, noise float64) {
	for _, s := range scales {
		s.weight = s.brightWeight
	}
	if len(scales) == 1 || highestScore(scales) > faintScore*noise {
		return
	}
	for _, s := range scales[1:] {
		if own := s.residual.noise(); own > 0 {
			s.weight = max(s.weight, float32(min(noise/own, maxBoost/math.Sqrt(float64(s.response)))))
		}
	}
}

// highestScore returns the largest magnitude of a score on any scale.
func highestScore(scales []*scale) (score float64) {
	for _, s := range scales {
		peak := slices.Max(mapParts(s.residual.pix, func(_ int, part []float32) float32 {
			_, peak := kernel.Peak(part)
			return peak
		}))
		score = max(score, float64(peak*s.weight))
	}
	return score
}
