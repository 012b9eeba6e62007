// Package fft is a float32 Fourier transform, and convolution built on it.
//
// A [Plan] runs one transform in each lane of a vector. Its data are a strip:
// a row of elements, each of which holds Lanes real parts and then Lanes
// imaginary parts.
package fft

import (
	"fmt"
	"math"

	"github.com/visage/visage/internal/simd"
)

// GoodSize returns the smallest size of at least n with no prime factor above 5.
func GoodSize(n int) int {
	n = max(n, 1)
	for radices(n) == nil {
		n++
	}
	return n
}

// radices factors n in the order of the forward stages, or returns nil. The
// last stage has no twiddles, so the largest radix goes there.
func radices(n int) []int {
	found := []int{}
	for _, radix := range []int{5, 4, 3, 2} {
		for ; n > 1 && n%radix == 0; n /= radix {
			found = append([]int{radix}, found...)
		}
	}
	if n != 1 {
		return nil
	}
	return found
}

// PortableLanes is the width of the portable kernels. Only tests change it, to
// check the layouts of AVX-512 on any processor.
var PortableLanes = 8

func activeKernels() *kernels {
	if k := vectorKernels[simd.Active]; k != nil {
		return k
	}
	return portable(PortableLanes)
}

// Lanes is the number of transforms in a strip, for plans made now.
func Lanes() int { return activeKernels().lanes }

// Plan is a transform of one length. It is safe for concurrent use.
type Plan struct {
	*kernels
	n      int
	stages []stage
}

type stage struct {
	radix, span int
	twiddles    []float32
}

// cacheFloats is the size of a block that runs all its stages in the L1 cache.
const cacheFloats = 4096

// NewPlan prepares transforms of length n. It panics unless n is a [GoodSize].
func NewPlan(n int) *Plan {
	if radices(n) == nil {
		panic(fmt.Sprintf("fft: %d is not a product of 2, 3 and 5", n))
	}
	p := &Plan{kernels: activeKernels(), n: n}
	for _, radix := range radices(n) {
		s := stage{radix: radix, span: n / radix}
		for j := 1; j < s.span; j++ {
			for k := 1; k < radix; k++ {
				sin, cos := math.Sincos(-2 * math.Pi * float64(j*k) / float64(n))
				s.twiddles = append(s.twiddles, float32(cos), float32(sin))
			}
		}
		p.stages = append(p.stages, s)
		n = s.span
	}
	return p
}

// Len is the number of elements in a strip.
func (p *Plan) Len() int { return p.n }

// Position returns the element that holds frequency k, which may be negative.
func (p *Plan) Position(k int) int {
	k = (k%p.n + p.n) % p.n
	position := 0
	for _, s := range p.stages {
		position += k % s.radix * s.span
		k /= s.radix
	}
	return position
}

// Forward replaces x[j] by Σ x[j] exp(−2πijk/n), in the order of [Plan.Position].
func (p *Plan) Forward(strip []float32) { p.run(strip[:2*p.lanes*p.n], nil, p.stages, true, false) }

// Inverse is the adjoint of [Plan.Forward]: it undoes it, but for a factor n.
func (p *Plan) Inverse(strip []float32) { p.run(strip[:2*p.lanes*p.n], nil, p.stages, false, true) }

// filter runs Forward, multiplies each value by a gain, and runs Inverse.
func (p *Plan) filter(strip, gain []float32) {
	p.run(strip[:2*p.lanes*p.n], gain[:p.lanes*p.n], p.stages, true, true)
}

// run works depth first, so that each block stays in the cache that it fits.
func (p *Plan) run(block, gain []float32, stages []stage, forward, inverse bool) {
	here := stages
	if len(block) > cacheFloats {
		here = stages[:1]
	}
	elements := len(block) / (2 * p.lanes)
	for i := 0; forward && i < len(here); i++ {
		s := &here[i]
		p.forward[s.radix](block, s.twiddles, s.span, elements/(s.radix*s.span))
	}
	if len(here) < len(stages) {
		size, gains := len(block)/here[0].radix, len(gain)/here[0].radix
		for k := range here[0].radix {
			p.run(block[k*size:][:size], gain[k*gains:][:gains], stages[1:], forward, inverse)
		}
	} else {
		p.multiply(block, gain)
	}
	for i := len(here) - 1; inverse && i >= 0; i-- {
		s := &here[i]
		p.inverse[s.radix](block, s.twiddles, s.span, elements/(s.radix*s.span))
	}
}
