package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

const (
	flatCells, flatBlocks = 4, 5
	flatSpanBytes         = 8 * 8 * flatBlocks
	flatRowBytes          = flatCells * flatSpanBytes
	flatTapBytes          = 8 * maxSupport // of a sample
)

// flatKernels writes those for one plane, whose windows are too narrow for wider vectors.
func flatKernels(w emit.Width) {
	flatTaps(w)
	for support := minSupport; support <= maxSupport; support++ {
		spreadFlat(w, support)
		gatherFlat(w, support)
	}
	fold(w)
	unfold(w)
}

// flatTaps has four taps of u and v in the lanes. The rest are their mirror images.
func flatTaps(w emit.Width) {
	const together = 3
	w.Func("flatTaps", "func(taps []float32, uv *uint32, n int, polynomials []float32, support int)")
	taps, uv, n, polynomials := emit.Base("taps"), emit.Arg("uv"), emit.Arg("n"), emit.Base("polynomials")
	// Tap 4+j is tap support−5−j at −t, or zero if there is none.
	order, scalar, beyond := w.Reg(), build.XMM(), w.Reg()
	build.VMOVQ(emit.Arg("support"), scalar)
	build.VPBROADCASTD(scalar, order)
	build.VPADDD(order, order, order)
	build.VPSUBD(emit.Words(10, 9, 12, 11, 14, 13, 16, 15), order, order)
	build.VPSRAD(operand.U8(31), order, beyond)
	emit.Advance(together-1, n)
	emit.Loop(n, together, func() {
		var places, squares [together]emit.Vec
		var sums [together][2]emit.Vec // of the odd and the even powers
		for k := range together {
			t := w.Reg()
			build.VBROADCASTSD(operand.Mem{Base: uv, Disp: 8 * k}, t)
			build.VPSLLD(operand.U8(tileBits), t, t)
			centre(t, w.Broadcast(emit.Words(1<<31)), w.Const(0x1p-32))
			places[k], squares[k] = t, w.Mul(t, t)
		}
		for i := range tapTerms {
			term := w.Load(w.At(polynomials, i))
			for k := range together {
				if i < 2 {
					sums[k][i] = w.Load(term)
				} else {
					w.Horner(sums[k][i%2], squares[k], term)
				}
			}
		}
		for k, sum := range sums {
			odd := w.Mul(sum[0], places[k])
			w.Store(w.Add(sum[1], odd), w.At(taps, 2*k))
			high := w.Sub(sum[1], odd)
			build.VPERMPS(high, order, high)
			build.VANDNPS(high, beyond, high)
			w.Store(high, w.At(taps, 2*k+1))
		}
		emit.Advance(8*together, uv)
		emit.Advance(flatTapBytes*together, taps)
	})
	w.Return()
}

// eachFlatWindow passes body a sample's place in the block, its first cell, its
// taps along u, and the vectors of its taps along v.
func eachFlatWindow(w emit.Width, name string, support int, body func(sample operand.Mem, u, v reg.Register, tapU func(int) emit.Vec, tapsV []emit.Vec)) {
	w.Func(fmt.Sprint(name, support), "func(tile, taps []float32, block *uint32, n int)")
	tile, taps, block := emit.Base("tile"), emit.Base("taps"), emit.Arg("block")
	emit.Loop(emit.Arg("n"), 1, func() {
		sample := operand.Mem{Base: block}
		u, v := word(sample), word(sample.Offset(4))
		build.SHRQ(operand.U8(32-tileBits), u)
		build.SHRQ(operand.U8(32-tileBits), v)
		tapsV := make([]emit.Vec, (support+flatCells-1)/flatCells)
		for i := range tapsV {
			tapsV[i] = w.Reg()
			build.VMOVSHDUP(w.At(taps, i), tapsV[i])
		}
		stride := flatSpanBytes
		if name == "spreadFlat" {
			stride = flatRowBytes
		}
		build.IMUL3Q(operand.U32(stride), u, u)
		build.ADDQ(tile, u)
		body(sample, u, v, func(du int) emit.Vec { return w.Broadcast(operand.Mem{Base: taps, Disp: 8 * du}) }, tapsV)
		emit.Advance(flatTapBytes, taps)
		emit.Advance(8, block)
	})
	w.Return()
}

func spreadFlat(w emit.Width, support int) {
	eachFlatWindow(w, "spreadFlat", support, func(sample operand.Mem, row, v reg.Register, tapU func(int) emit.Vec, tapsV []emit.Vec) {
		shift, value := emit.Copy(v), w.Reg()
		build.ANDQ(operand.U8(flatCells-1), shift)
		build.IMUL3Q(operand.U32(flatSpanBytes-8), shift, shift)
		build.LEAQ(operand.Mem{Base: row, Index: v, Scale: 8}, row)
		build.ADDQ(shift, row)
		build.VBROADCASTSD(sample.Offset(blockValues), value)
		for _, taps := range tapsV {
			build.VMULPS(value, taps, taps)
		}
		for du := range support {
			tap := tapU(du)
			for i, values := range tapsV {
				at := w.At(row, i).Offset(du * flatRowBytes)
				sum := w.Load(at)
				w.FMA(sum, tap, values)
				w.Store(sum, at)
			}
		}
	})
}

func gatherFlat(w emit.Width, support int) {
	eachFlatWindow(w, "gatherFlat", support, func(sample operand.Mem, row, v reg.Register, tapU func(int) emit.Vec, tapsV []emit.Vec) {
		build.LEAQ(operand.Mem{Base: row, Index: v, Scale: 8}, row)
		sums := make([]emit.Vec, len(tapsV))
		for du := range support {
			tap := tapU(du)
			for i := range sums {
				accumulate(w, &sums[i], tap, w.At(row, i).Offset(du*flatSpanBytes))
			}
		}
		var total emit.Vec
		for i, sum := range sums {
			accumulate(w, &total, sum, tapsV[i])
		}
		deposit(total, sample.Offset(blockTargets), sample.Offset(blockValues))
	})
}

// eachFlatBlock passes body 8 cells along v, in a tile and in a patch.
func eachFlatBlock(w emit.Width, name string, stride int, body func(cells, re, im operand.Mem)) {
	w.Func(name, fmt.Sprintf("func(tile, patch []float32, offsets *[%d]int, rows, lanes int)", flatBlocks))
	tile, patch, offsets, lanes := emit.Base("tile"), emit.Base("patch"), emit.Arg("offsets"), emit.Arg("lanes")
	emit.Loop(emit.Arg("rows"), 1, func() {
		for i := range flatBlocks {
			at := emit.Copy(operand.Mem{Base: offsets, Disp: 8 * i})
			build.LEAQ(operand.Mem{Base: patch, Index: at, Scale: 4}, at)
			body(w.At(tile, 2*i), operand.Mem{Base: at}, operand.Mem{Base: at, Index: lanes, Scale: 4})
		}
		emit.Advance(stride, tile)
		build.LEAQ(operand.Mem{Base: patch, Index: lanes, Scale: 8}, patch)
	})
	w.Return()
}

// middleSwap exchanges the middle two quarters of a vector.
const middleSwap = 0xd8

// fold finds zeros before each shifted copy, at the end of the one before it.
func fold(w emit.Width) {
	eachFlatBlock(w, "fold", flatRowBytes, func(cells, re, im operand.Mem) {
		var halves [2]emit.Vec
		for i := range halves {
			halves[i] = w.Load(cells.Offset(i * w.Bytes()))
			for shift := 1; shift < flatCells; shift++ {
				halves[i] = w.Add(halves[i], cells.Offset(i*w.Bytes()+shift*(flatSpanBytes-8)))
			}
		}
		for i, part := range []operand.Mem{re, im} {
			sum := w.Reg()
			build.VSHUFPS(operand.U8([]uint8{0x88, 0xdd}[i]), halves[1], halves[0], sum)
			build.VPERMPD(operand.U8(middleSwap), sum, sum)
			w.Store(w.Add(sum, part), part)
		}
	})
}

func unfold(w emit.Width) {
	eachFlatBlock(w, "unfold", flatSpanBytes, func(cells, re, im operand.Mem) {
		reals, imaginaries, low, high := w.Reg(), w.Reg(), w.Reg(), w.Reg()
		build.VPERMPD(operand.U8(middleSwap), re, reals)
		build.VPERMPD(operand.U8(middleSwap), im, imaginaries)
		build.VUNPCKLPS(imaginaries, reals, low)
		build.VUNPCKHPS(imaginaries, reals, high)
		w.Store(low, cells)
		w.Store(high, cells.Offset(w.Bytes()))
	})
}
