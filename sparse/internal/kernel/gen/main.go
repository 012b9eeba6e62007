// Command gen writes the vector kernels of package kernel.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

func main() {
	emit.Generate("kernel", func(w emit.Width) {
		spline(w)
		addScaled(w)
		clamp(w)
		descend(w)
	})
}

func scalar(w emit.Width, name string) emit.Vec {
	return w.Broadcast(build.Load(build.Param(name), build.XMM()))
}

// each runs body for each vector of the named slices, which are as long as the first.
func each(w emit.Width, names []string, body func(at ...operand.Mem)) {
	var pointers []reg.Register
	var at []operand.Mem
	for i, name := range names {
		pointers = append(pointers, emit.Base(name))
		at = append(at, w.At(pointers[i], 0))
	}
	emit.Loop(emit.Len(names[0]), w.Lanes, func() {
		body(at...)
		emit.Advance(w.Bytes(), pointers...)
	})
}

func spline(w emit.Width) {
	w.Func("spline", "func(dst, src []float32, stride int)")
	one, three := emit.Arg("stride"), build.GP64()
	build.SHLQ(operand.U8(2), one)
	build.LEAQ(operand.Mem{Base: one, Index: one, Scale: 2}, three)
	outer, inner, middle := w.Const(1./16), w.Const(4./16), w.Const(6./16)
	each(w, []string{"dst", "src"}, func(at ...operand.Mem) {
		src := at[1]
		sum := w.Mul(middle, src.Idx(one, 2))
		w.FMA(sum, inner, w.Add(w.Load(src.Idx(one, 1)), src.Idx(three, 1)))
		w.FMA(sum, outer, w.Add(w.Load(src), src.Idx(one, 4)))
		w.Store(sum, at[0])
	})
	w.Return()
}

func addScaled(w emit.Width) {
	w.Func("addScaled", "func(dst, a, b []float32, scale float32)")
	scale := scalar(w, "scale")
	each(w, []string{"dst", "a", "b"}, func(at ...operand.Mem) {
		sum := w.Load(at[1])
		w.FMA(sum, scale, at[2])
		w.Store(sum, at[0])
	})
	w.Return()
}

func clamp(w emit.Width) {
	w.Func("clamp", "func(dst, a, b []float32, slope, limit float32)")
	slope, high := scalar(w, "slope"), scalar(w, "limit")
	low := w.Sub(w.Zero(), high)
	each(w, []string{"dst", "a", "b"}, func(at ...operand.Mem) {
		v := w.Mul(slope, w.Sub(w.Load(at[1]), at[2]))
		build.VMINPS(high, v, v)
		build.VMAXPS(low, v, v)
		w.Store(v, at[0])
	})
	w.Return()
}

func descend(w emit.Width) {
	w.Func("descend", "func(x, gradient, ahead, offset []float32, step float32, lanes *[2][16]float32)")
	step, zero, uphill, largest := scalar(w, "step"), w.Zero(), w.Zero(), w.Zero()
	magnitude := w.Broadcast(emit.Words(0x7fffffff))
	each(w, []string{"x", "gradient", "ahead", "offset"}, func(at ...operand.Mem) {
		next := w.Load(at[2])
		w.FNMA(next, step, w.Add(w.Load(at[1]), at[3]))
		build.VMAXPS(zero, next, next)
		pull, moved := w.Sub(w.Load(at[2]), next), w.Sub(next, at[0])
		w.FMA(uphill, pull, moved)
		build.VANDPS(magnitude, pull, pull)
		build.VMAXPS(pull, largest, largest)
		w.Store(next, at[0])
		w.Store(moved, at[1])
	})
	lanes := emit.Arg("lanes")
	w.Store(uphill, operand.Mem{Base: lanes})
	w.Store(largest, operand.Mem{Base: lanes, Disp: 4 * 16})
	w.Return()
}
