package gridding

import (
	"math"
	"math/bits"
)

// maxPlanes bounds the w-planes, so that 32 bits still place a sample among them.
const maxPlanes = 1 << 14

// wTerm writes exp(2πi w z), where z = n−1 and w ≥ 0, as a short sum over planes:
//
//	correction(z) Σₖ weightₖ(w) exp(2πi·step·steps[k]·z)
//
// The range of w is cut into bins. A sample in bin b weighs on planes b to
// b+support−1, and each weight is a polynomial in its place t within the bin.
//
// A small range is one bin, interpolated between planes at Chebyshev nodes. A
// large one is gridded like u and v: evenly spaced planes, and a window.
type wTerm struct {
	support  int
	bins     int
	binWidth float64 // in wavelengths; zero if w is ignored
	step     float64 // in wavelengths
	steps    []int32
	centre   float64 // the middle of z's range, where the sum is best
	window   *window // nil for one bin
	terms    int     // of each polynomial
	misfit   float64 // bounds the error of the sum
}

// flatSky is one plane that takes every sample as it is.
func flatSky(misfit float64) wTerm {
	return wTerm{support: 1, bins: 1, steps: []int32{0}, terms: 1, misfit: misfit}
}

// chebyshevError bounds the error of interpolating exp(i·phase·x) on [−1, 1] at n nodes.
func chebyshevError(phase float64, n int) float64 {
	return 2 * math.Pow(phase/2, float64(n)) / math.Gamma(float64(n+1))
}

// interpolatedPlanes covers w up to reach and z down to −depth with one bin.
func interpolatedPlanes(planes int, reach, depth float64) wTerm {
	const lattice = 1024 // planes lie on whole steps, so that screens share one table
	phase := math.Pi * reach * depth / 2
	t := wTerm{
		support: planes, bins: 1, binWidth: reach * (1 + 1e-8), step: reach / lattice, centre: -depth / 2,
		misfit: 1.05 * chebyshevError(phase, planes),
	}
	for k := range planes {
		t.steps = append(t.steps, int32(math.Round(lattice*(0.5+chebyshevNode(k, planes)))))
	}
	for t.terms = planes; chebyshevError(2*phase, t.terms) > t.misfit/8 && t.terms < 2*tapTerms; {
		t.terms++
	}
	return t
}

// griddedPlanes covers the same with a window. It leaves steps to number.
func griddedPlanes(w window, reach, depth float64) wTerm {
	const slack = 1e-3 // of a bin, for rounding
	spacing := 1 / (w.oversampling * depth)
	return wTerm{
		support: w.support, bins: int(min(reach/spacing+slack, maxPlanes)) + 1, binWidth: spacing, step: spacing / 2,
		centre: -depth / 2, window: &w, terms: min(w.support+3, tapTerms), misfit: aliasing(w.support, w.oversampling),
	}
}

func (t wTerm) planes() int { return t.bins + t.support - 1 }

// stepsOf returns the w of plane k, in steps.
func (t wTerm) stepsOf(k int) int32 {
	if t.window == nil {
		return t.steps[k]
	}
	return int32(2*k - t.support + 2)
}

// binShift is the number of bits below the bin in a sample's position.
func (t wTerm) binShift() uint { return uint(32 - bits.Len(uint(t.bins))) }

// weight is that of a sample at place x, from −½ to ½, on the j-th of its planes.
func (t wTerm) weight(j int, x float64) complex128 {
	w := (x + 0.5) * t.binWidth
	plane := func(k int) float64 { return t.step * float64(t.stepsOf(k)) }
	size := 1.0
	if t.window != nil {
		size = t.window.at(t.window.offset(j, x))
	}
	for k := range t.steps {
		if k != j {
			size *= (w - plane(k)) / (plane(j) - plane(k))
		}
	}
	return complex(size, 0) * turn((w-plane(j))*t.centre)
}

// correction returns that function of z, or nil if it is 1. It is called for
// each pixel, so it interpolates in a table.
func (t wTerm) correction() func(z float64) float64 {
	if t.window == nil {
		return nil
	}
	const intervals = 4096
	table := make([]float64, intervals+2)
	for i := range table {
		table[i] = t.window.correction(float64(i) / intervals * t.centre * t.binWidth)
	}
	perZ := intervals / t.centre
	return func(z float64) float64 {
		at := math.Abs(z*perZ - intervals)
		i := int(at)
		return table[i] + (at-float64(i))*(table[i+1]-table[i])
	}
}

// gain is the most that the correction amplifies rounding errors.
func (t wTerm) gain() float64 {
	if t.window == nil {
		return 1
	}
	return t.window.gain()
}

// binSlots is the number of bins in a weight table: a power of two, and no
// fewer than can weigh on one group of planes.
const binSlots = 16

// weightTable returns the polynomials for lanes/2 planes from first on, indexed
// by [bin mod binSlots][term][plane][re, im].
func (t wTerm) weightTable(first, lanes int, polynomials [][]complex128) []float32 {
	table := make([]float32, binSlots*t.terms*lanes)
	for plane := range lanes / 2 {
		for j, polynomial := range polynomials {
			bin := first + plane - j
			if bin < 0 || bin >= t.bins {
				continue
			}
			for term, c := range polynomial {
				at := (bin%binSlots*t.terms+term)*lanes + 2*plane
				table[at], table[at+1] = float32(real(c)), float32(imag(c))
			}
		}
	}
	return table
}

// weightPolynomials returns the coefficients of each weight, highest first.
func (t wTerm) weightPolynomials() [][]complex128 {
	polynomials := make([][]complex128, t.support)
	for j := range polynomials {
		polynomials[j] = fitPolynomial(t.terms, func(x float64) complex128 { return t.weight(j, x) })
	}
	return polynomials
}
