package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

// centre turns 32-bit fractions into places from −½ to ½.
func centre(fractions, signBit, unit emit.Vec) {
	build.VXORPS(signBit, fractions, fractions)
	build.VCVTDQ2PS(fractions, fractions)
	build.VMULPS(unit, fractions, fractions)
}

// evaluateTaps has u and v of several samples in the lanes.
func evaluateTaps(w emit.Width) {
	w.Func("evaluateTaps", "func(taps []float32, uv *uint32, n int, polynomials []float32, support int)")
	taps, uv, n := emit.Base("taps"), emit.Arg("uv"), emit.Arg("n")
	polynomials, support := emit.Base("polynomials"), emit.Arg("support")
	signBit, unit := w.Broadcast(emit.Words(1<<31)), w.Const(0x1p-32)
	last := build.GP64()
	build.IMUL3Q(operand.U32(tapStrideBytes), support, last)
	build.INCQ(support)
	emit.Advance(w.Lanes-1, n)
	emit.Loop(n, w.Lanes, func() {
		var places, squares [2]emit.Vec // two vectors share each coefficient
		for k := range places {
			t := w.Load(w.At(uv, k))
			build.VPSLLD(operand.U8(tileBits), t, t)
			centre(t, signBit, unit)
			places[k], squares[k] = t, w.Mul(t, t)
		}
		low, high, c, left := emit.Copy(taps), build.GP64(), emit.Copy(polynomials), emit.Copy(support)
		build.LEAQ(operand.Mem{Base: taps, Index: last, Scale: 1, Disp: -tapStrideBytes}, high)
		emit.Loop(left, 2, func() {
			var sums [2][2]emit.Vec // of the odd and the even powers
			for i := range tapTerms {
				term := w.Broadcast(operand.Mem{Base: c, Disp: 4 * i})
				for k := range sums {
					if i < 2 {
						sums[k][i] = w.Load(term)
					} else {
						w.Horner(sums[k][i%2], squares[k], term)
					}
				}
			}
			for k, sum := range sums {
				odd := w.Mul(sum[0], places[k])
				w.Store(w.Add(sum[1], odd), w.At(low, k))
				w.Store(w.Sub(sum[1], odd), w.At(high, k))
			}
			emit.Advance(tapStrideBytes, low)
			emit.Advance(-tapStrideBytes, high)
			emit.Advance(4*tapTerms, c)
		})
		emit.Advance(2*w.Bytes(), uv, taps)
	})
	w.Return()
}

// evaluateWeights interleaves samples to hide the latency of Horner's rule.
func evaluateWeights(w emit.Width) {
	const together = 4
	w.Func("evaluateWeights", "func(cells []float32, w *uint32, n int, table []float32, terms, binShift int)")
	cells, depths, n, table := emit.Base("cells"), emit.Arg("w"), emit.Arg("n"), emit.Base("table")
	size := emit.Arg("terms")
	build.IMUL3Q(operand.U32(w.Bytes()), size, size)
	build.Load(build.Param("binShift"), reg.RCX)
	up, scalar := build.GP32(), build.XMM()
	build.MOVL(operand.U32(32), up)
	build.SUBL(reg.ECX, up)
	build.VMOVD(up, scalar)
	shift, signBit, unit := w.Broadcast(scalar), w.Broadcast(emit.Words(1<<31)), w.Const(0x1p-32)
	emit.Advance(together-1, n)
	emit.Loop(n, together, func() {
		var polynomials [together]reg.GPVirtual
		var places, sums [together]emit.Vec
		for i := range together {
			depth, p := operand.Mem{Base: depths, Disp: 4 * i}, build.GP64()
			build.MOVL(depth, p.As32())
			build.SHRL(reg.CL, p.As32())
			build.ANDQ(operand.U8(binSlots-1), p)
			build.IMULQ(size, p)
			build.ADDQ(table, p)
			polynomials[i], places[i], sums[i] = p, w.Broadcast(depth), w.Load(w.At(p, 0))
			build.VPSLLVD(shift, places[i], places[i])
			centre(places[i], signBit, unit)
		}
		term, top, test := build.GP64(), emit.Label("term"), emit.Label("test")
		build.XORQ(term, term)
		build.JMP(operand.LabelRef(test))
		build.Label(top)
		for i, p := range polynomials {
			w.Horner(sums[i], places[i], operand.Mem{Base: p, Index: term, Scale: 1})
		}
		build.Label(test)
		emit.Advance(w.Bytes(), term)
		build.CMPQ(term, size)
		build.JL(operand.LabelRef(top))
		for i, sum := range sums {
			w.Store(sum, w.At(cells, i))
		}
		emit.Advance(together*w.Bytes(), cells)
		emit.Advance(together*4, depths)
	})
	w.Return()
}

// parts returns the real and the imaginary parts of a cell, each twice.
func parts(w emit.Width, cell operand.Mem) (re, im emit.Vec) {
	re, im = w.Reg(), w.Reg()
	build.VMOVSLDUP(cell, re)
	build.VMOVSHDUP(cell, im)
	return re, im
}

// exchange swaps real and imaginary parts.
func exchange(w emit.Width, cell emit.Vec) emit.Vec {
	swapped := w.Reg()
	build.VPERMILPS(operand.U8(0xb1), cell, swapped)
	return swapped
}

func expand(w emit.Width) {
	w.Func("expand", "func(cells []float32, values []complex64)")
	cells, values, n := emit.Base("cells"), emit.Base("values"), emit.Len("values")
	emit.Loop(n, 1, func() {
		value := w.Reg()
		build.VBROADCASTSD(w.At(values, 0), value)
		re, im := parts(w, w.At(cells, 0))
		product := w.Mul(exchange(w, value), im)
		build.VFMSUBADD231PS(re, value, product)
		w.Store(product, w.At(cells, 0))
		emit.Advance(w.Bytes(), cells)
		emit.Advance(8, values)
	})
	w.Return()
}

func contract(w emit.Width) {
	w.Func("contract", "func(targets []*complex64, signs []complex64, cells, weights []float32)")
	targets, signs, cells, weights := emit.Base("targets"), emit.Base("signs"), emit.Base("cells"), emit.Base("weights")
	emit.Loop(emit.Len("targets"), 1, func() {
		cell := w.Load(w.At(cells, 0))
		re, im := parts(w, w.At(weights, 0))
		product := w.Mul(exchange(w, cell), im)
		build.VFMADDSUB231PS(re, cell, product)
		if w == emit.AVX512 {
			high := build.YMM()
			build.VEXTRACTF32X8(operand.U8(1), product, high)
			build.VADDPS(high, product.AsY(), product.AsY())
		}
		deposit(product, w.At(targets, 0), w.At(signs, 0))
		emit.Advance(w.Bytes(), cells, weights)
		emit.Advance(8, targets, signs)
	})
	w.Return()
}

// deposit adds the sum of four complex numbers, with signs, to where target points.
func deposit(numbers emit.Vec, target, signs operand.Mem) {
	sum, other, factor, at := build.XMM(), build.XMM(), build.XMM(), operand.Mem{Base: emit.Copy(target)}
	build.VEXTRACTF128(operand.U8(1), numbers.AsY(), sum)
	build.VADDPS(numbers.AsX(), sum, sum)
	build.VMOVHLPS(sum, sum, other)
	build.VADDPS(other, sum, sum)
	build.VMOVSD(at, other)
	build.VMOVSD(signs, factor)
	build.VFMADD231PS(factor, sum, other)
	build.VMOVSD(other, at)
}

// window addresses what one sample touches.
type window struct {
	emit.Width
	corner, cell, taps reg.Register
}

func (w window) rowBytes() int { return (1<<tileBits + w.Lanes) * w.Bytes() }

func (w window) at(u, v int) operand.Mem { return w.At(w.corner, v).Offset(u * w.rowBytes()) }

func (w window) tapU(u int) emit.Vec {
	return w.Broadcast(operand.Mem{Base: w.taps, Disp: u * tapStrideBytes})
}

func (w window) tapV(v int) emit.Vec {
	return w.Broadcast(operand.Mem{Base: w.taps, Disp: v*tapStrideBytes + 4})
}

func eachWindow(width emit.Width, name string, support int, body func(w window)) {
	width.Func(fmt.Sprint(name, support), "func(tile, cells, taps []float32, uv [][2]uint32)")
	tile, uv, n := emit.Base("tile"), emit.Base("uv"), emit.Len("uv")
	w := window{Width: width, cell: emit.Base("cells"), taps: emit.Base("taps")}
	emit.Loop(n, 1, func() {
		w.corner = emit.Copy(tile)
		for axis, stride := range []int{w.rowBytes(), w.Bytes()} {
			offset := build.GP64()
			build.MOVL(operand.Mem{Base: uv, Disp: 4 * axis}, offset.As32())
			build.SHRQ(operand.U8(32-tileBits), offset)
			build.IMUL3Q(operand.U32(stride), offset, offset)
			build.ADDQ(offset, w.corner)
		}
		body(w)
		emit.Advance(w.Bytes(), w.cell)
		emit.Advance(8, uv, w.taps)
	})
	w.Return()
}

func spread(width emit.Width, support int) {
	eachWindow(width, "spread", support, func(w window) {
		cell, row := w.Load(w.At(w.cell, 0)), make([]emit.Vec, support)
		for v := range row {
			row[v] = w.Mul(w.tapV(v), cell)
		}
		for u := range support {
			tap := w.tapU(u)
			for v, value := range row {
				sum := w.Load(w.at(u, v))
				w.FMA(sum, tap, value)
				w.Store(sum, w.at(u, v))
			}
		}
	})
}

func gather(width emit.Width, support int) {
	eachWindow(width, "gather", support, func(w window) {
		row := make([]emit.Vec, support)
		for u := range support {
			tap := w.tapU(u)
			for v := range row {
				accumulate(width, &row[v], tap, w.at(u, v))
			}
		}
		var halves [2]emit.Vec
		for v, sum := range row {
			accumulate(width, &halves[v%2], w.tapV(v), sum)
		}
		w.Store(w.Add(halves[0], halves[1]), w.At(w.cell, 0))
	})
}

// accumulate starts a sum of products, or adds to it.
func accumulate(w emit.Width, sum *emit.Vec, a emit.Vec, b operand.Op) {
	if *sum == nil {
		*sum = w.Mul(a, b)
	} else {
		w.FMA(*sum, a, b)
	}
}
