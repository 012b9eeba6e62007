package clean

import (
	"fmt"
	"math"
	"testing"

	"github.com/visage/visage/sky"
)

// A Gaussian PSF has a closed form between any two scales.
func TestPatchesMatchTheClosedForm(t *testing.T) {
	const beam = 5.0
	psf := drawn(512, 1, ellipse(beam, beam, 0))
	scales := newScales(sky.Grid{Width: 256, Height: 256}, psf, []float64{0, 5, 10, 40}, nil)
	p := newPatches(psf, scales)
	for i, source := range scales {
		for j, target := range scales {
			px, py := 37*source.step%256, 21*source.step%256
			patch := p.between(i, j)
			x, y, table := patch.place(px, py, target)
			square := beam*beam + source.fwhm*source.fwhm + target.fwhm*target.fwhm
			tolerance := 0.002
			if target.step > maxPhases*source.step {
				tolerance = 0.05
			}
			for dx := -12; dx <= 12; dx += 3 {
				r := math.Hypot(float64((x+dx)*target.step-px), float64((y+1)*target.step-py))
				got := float64(table.row(patch.half + 1)[patch.half+dx]) * square / (beam * beam)
				near(t, fmt.Sprintf("patch from %g to %g", source.fwhm, target.fwhm), got, math.Exp2(-4*r*r/square), tolerance)
			}
		}
	}
}

func TestExpandIsTheAdjointOfReduce(t *testing.T) {
	fine, coarse := newPlane(53, 37), newPlane(15, 12)
	for _, p := range []plane{fine, coarse} {
		for y := range p.height {
			for x := range p.width {
				p.row(y)[x] = float32(math.Sin(float64(x*x + 3*y)))
			}
		}
	}
	dot := func(a, b plane) (total float64) {
		for i, v := range a.pix {
			total += float64(v * b.pix[i])
		}
		return total
	}
	reduced, expanded, on := newPlane(15, 12), newPlane(53, 37), lattice{-5, 2, 4}
	reduce(reduced, fine, 2.5, on)
	expand(expanded, coarse, 2.5, on)
	near(t, "inner product", dot(reduced, coarse), dot(expanded, fine), 1e-5)
}
