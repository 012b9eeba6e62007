package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/visage/visage/internal/simd/emit"
)

// taylor sums the series of the sine (first = 1) or cosine (first = 0) of
// x quarter turns, without the sine's factor x. For |x| ≤ 1 it is good to 6e-8.
func taylor(w emit.Width, square emit.Vec, first int) emit.Vec {
	term := func(power int) operand.Mem {
		c := math.Pow(math.Pi/2, float64(power)) / math.Gamma(float64(power+1)) * float64(1-power&2)
		return emit.Table(slices.Repeat([]float32{float32(c)}, w.Lanes)...)
	}
	sum := w.Load(term(12 - first))
	for power := 10 - first; power >= 0; power -= 2 {
		w.Horner(sum, square, term(power))
	}
	return sum
}

// eachScreen calls body for both rows at each distance, with their phase screen.
func eachScreen(w emit.Width, name string, body func(canvas, re, im operand.Mem, sin, cos emit.Vec)) {
	w.Func(name, "func(canvas, strip []float32, phase []int32, rows [][2]int32, steps int32)")
	canvas, strip, phases := emit.Base("canvas"), emit.Base("strip"), emit.Base("phase")
	rows, n, scalar := emit.Base("rows"), emit.Len("rows"), build.XMM()
	build.VMOVD(build.Load(build.Param("steps"), build.GP32()), scalar)
	steps, quarter, half, unit := w.Broadcast(scalar), w.Broadcast(emit.Words(1<<30)), w.Broadcast(emit.Words(1<<31)), w.Const(0x1p-30)
	emit.Loop(n, 1, func() {
		// Half a turn, which is the sign bit, brings a phase within a quarter turn of zero.
		x, flip := w.Reg(), w.Reg()
		build.VPMULLD(w.At(phases, 0), steps, x)
		build.VPADDD(quarter, x, flip)
		build.VANDPS(half, flip, flip)
		build.VXORPS(flip, x, x)
		build.VCVTDQ2PS(x, x)
		x = w.Mul(x, unit)
		square := w.Mul(x, x)
		sin, cos := w.Mul(taylor(w, square, 1), x), taylor(w, square, 0)
		build.VXORPS(flip, sin, sin)
		build.VXORPS(flip, cos, cos)
		for side := range 2 {
			row := build.GP64()
			build.MOVLQSX(operand.Mem{Base: rows, Disp: 4 * side}, row)
			re := operand.Mem{Base: strip, Index: row, Scale: 4}
			body(w.At(canvas, side), re, re.Offset(w.Bytes()), sin, cos)
		}
		emit.Advance(2*w.Bytes(), canvas)
		emit.Advance(w.Bytes(), phases)
		emit.Advance(8, rows)
	})
	w.Return()
}

func addPlane(w emit.Width) {
	eachScreen(w, "addPlane", func(canvas, re, im operand.Mem, sin, cos emit.Vec) {
		sum := w.Load(canvas)
		w.FMA(sum, cos, re)
		w.FMA(sum, sin, im)
		w.Store(sum, canvas)
	})
}

func makePlane(w emit.Width) {
	eachScreen(w, "makePlane", func(canvas, re, im operand.Mem, sin, cos emit.Vec) {
		w.Store(w.Mul(cos, canvas), re)
		w.Store(w.Mul(sin, canvas), im)
	})
}

func correct(w emit.Width) {
	w.Func("correct", "func(dst, src, correction []float32, dstStride, srcStride, n int, scale float32)")
	dst, src, correction := emit.Base("dst"), emit.Base("src"), emit.Base("correction")
	dstStride, srcStride := emit.Arg("dstStride"), emit.Arg("srcStride")
	scale := w.Broadcast(build.Load(build.Param("scale"), build.XMM()))
	emit.Loop(emit.Arg("n"), 1, func() {
		// The rows that come next lie beside this one on the canvas.
		build.PREFETCHT1(operand.Mem{Base: src, Disp: 4 * w.Bytes()})
		build.PREFETCHT1(operand.Mem{Base: dst, Disp: 4 * w.Bytes()})
		w.Store(w.Mul(w.Mul(scale, w.At(src, 0)), w.At(correction, 0)), w.At(dst, 0))
		build.LEAQ(operand.Mem{Base: dst, Index: dstStride, Scale: 4}, dst)
		build.LEAQ(operand.Mem{Base: src, Index: srcStride, Scale: 4}, src)
		emit.Advance(w.Bytes(), correction)
	})
	w.Return()
}
