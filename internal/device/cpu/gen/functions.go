package main

import (
	"log"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/visage/visage/internal/simd/emit"
)

// Each function here returns a new register and leaves its arguments alone.

// splat is memory with x in each lane.
func splat(x float32) operand.Mem { return splatBits(math.Float32bits(x)) }

// splatBits is memory that repeats a pattern of words across the lanes.
func splatBits(words ...uint32) operand.Mem {
	return emit.Words(slices.Repeat(words, line/len(words))...)
}

// scalar broadcasts a float32 parameter. build.Load would use an SSE
// instruction, which stalls for hundreds of cycles among AVX ones.
func (g generator) scalar(name string) vec {
	parameter, err := build.Param(name).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return g.Broadcast(parameter.Addr)
}

func (g generator) do(instruction func(...operand.Op), operands ...operand.Op) vec {
	v := g.Reg()
	instruction(append(operands, v)...)
	return v
}

func (g generator) div(a vec, b operand.Op) vec { return g.do(build.VDIVPS, b, a) }
func (g generator) sqrt(a vec) vec              { return g.do(build.VSQRTPS, a) }
func (g generator) abs(a vec) vec               { return g.do(build.VANDPS, splatBits(math.MaxInt32), a) }
func (g generator) sign(a vec) vec              { return g.do(build.VANDPS, splatBits(1<<31), a) }
func (g generator) xor(a vec, b operand.Op) vec { return g.do(build.VXORPS, b, a) }
func (g generator) negate(a vec) vec            { return g.xor(a, splatBits(1<<31)) }

// atLeast and atMost pass a NaN in x on.
func (g generator) atLeast(x, bound vec) vec { return g.do(build.VMAXPS, x, bound) }
func (g generator) atMost(x, bound vec) vec  { return g.do(build.VMINPS, x, bound) }

func (g generator) clamp(x vec, lo, hi float32) vec {
	return g.atMost(g.atLeast(x, g.Const(lo)), g.Const(hi))
}

// plus returns a + k·b.
func (g generator) plus(a vec, k float32, b vec) vec { return g.mulAdd(b, splat(k), a) }

// mulAdd returns a·b + c.
func (g generator) mulAdd(a vec, b operand.Op, c operand.Op) vec {
	sum := g.Load(c)
	g.FMA(sum, a, b)
	return sum
}

// Predicates of VCMPPS.
const (
	less    operand.U8 = 0x11
	notLess operand.U8 = 0x15 // true for a NaN
)

// keepIf returns v where a compares to b as the predicate says, and 0 elsewhere.
func (g generator) keepIf(v, a vec, predicate operand.U8, b operand.Op) vec {
	if g.Width == emit.AVX2 {
		return g.do(build.VANDPS, g.do(build.VCMPPS, predicate, b, a), v)
	}
	mask, kept := build.K(), g.Reg()
	build.VCMPPS(predicate, b, a, mask)
	build.VMOVUPS_Z(v, mask, kept)
	return kept
}

// flush is the twin of the portable flush.
func (g generator) flush(v vec) vec { return g.keepIf(v, g.abs(v), notLess, splat(1e-25)) }

// polynomial returns Σ coefficients[i]·xⁱ.
func (g generator) polynomial(x vec, coefficients ...float32) vec {
	last := len(coefficients) - 1
	p := g.Const(coefficients[last])
	for _, c := range slices.Backward(coefficients[:last]) {
		g.Horner(p, x, splat(c))
	}
	return p
}

// exp saturates below −60 and above 80, well inside float32's normal range.
func (g generator) exp(x vec) vec {
	const rounder = 3<<22 + 127 // leaves an integer, with the exponent's bias, in the low bits
	const ln2High = 355.0 / 512 // has few bits, so its multiples are exact
	x = g.clamp(x, -60, 80)
	rounded := g.mulAdd(x, splat(math.Log2E), splat(rounder))
	n := g.Sub(rounded, splat(rounder))
	r := g.plus(g.plus(x, -ln2High, n), ln2High-math.Ln2, n)
	return g.Mul(g.polynomial(r, 1, 1, 1./2, 1./6, 1./24, 1./120, 1./720), g.do(build.VPSLLD, operand.U8(23), rounded))
}

// log takes a positive, normal x as 2ⁿ·m with m in [√½, √2), and sums the
// series of log m = 2·atanh((m−1)/(m+1)). It does not pass a NaN on.
func (g generator) log(x vec) vec {
	n := g.do(build.VPSRAD, operand.U8(23), g.do(build.VPSUBD, splat(math.Sqrt2/2), x))
	m := g.do(build.VPSUBD, g.do(build.VPSLLD, operand.U8(23), n), x)
	s := g.div(g.Sub(m, splat(1)), g.Add(m, splat(1)))
	series := g.Mul(g.polynomial(g.Mul(s, s), 2, 2./3, 2./5, 2./7, 2./9), s)
	return g.plus(series, math.Ln2, g.do(build.VCVTDQ2PS, n))
}

// log1p takes x in [0, 1], and restores what rounding 1+x loses.
func (g generator) log1p(x vec) vec {
	sum := g.Add(x, splat(1))
	return g.Add(g.log(sum), g.Sub(x, g.Sub(sum, splat(1))))
}

// asinh saturates where x² would overflow.
func (g generator) asinh(x vec) vec {
	size := g.atMost(g.abs(x), g.Const(1e18))
	y := g.log(g.Add(size, g.sqrt(g.mulAdd(size, size, splat(1)))))
	return g.xor(g.atMost(size, y), g.sign(x)) // asinh|x| ≤ |x|, and this keeps a NaN
}

// sinTurns returns sin 2πx for x in [−½, ½].
func (g generator) sinTurns(x vec) vec {
	size := g.abs(x)
	angle := g.Mul(g.xor(g.atMost(size, g.Sub(g.Const(0.5), size)), g.sign(x)), splat(2*math.Pi))
	return g.Mul(g.polynomial(g.Mul(angle, angle), 1, -1./6, 1./120, -1./5040, 1./362880, -1./39916800), angle)
}
