package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

// The layouts of package gridding's structs, in bytes.
const (
	rowBytes, runBytes, sourceShift = 40, 12, 6
	runRow, runBand, runChannels    = 0, 4, 8

	sourceChannels, sourceRows, sourceFreq = 0, 8, 16
	sourceValues, sourceWeights            = 24, 32
	sourceValueMask, sourceWeightMask      = 40, 48

	blockW, blockValues, blockTargets = 8 * blockSamples, 12 * blockSamples, 20 * blockSamples
)

// placer has the axes of one sample in its lanes, so wider vectors would not help.
type placer struct {
	emit.Width
	perMetreHz, shift, scale, integer emit.Vec
}

func newPlacer(w emit.Width) placer {
	frame := emit.Arg("frame")
	p := placer{w, w.Load(w.At(frame, 0)), w.Load(w.At(frame, 1)), w.Load(w.At(frame, 2)), w.Reg()}
	build.VBROADCASTSD(emit.Words(0, uint32(math.Float64bits(1<<52)>>32)), p.integer)
	return p
}

// row returns a row's turns per Hz, with the sign bits of mirror.
func (p placer) row(at operand.Mem, mirror emit.Vec) emit.Vec {
	row := p.Reg()
	build.VMULPD(at, p.perMetreHz, row)
	build.VXORPD(mirror, row, row)
	return row
}

// place returns the fixed-point coordinates, each plus 2⁵².
func (p placer) place(row emit.Vec, freq operand.Mem) emit.Vec {
	const down = 9 // and raise no exception
	turns, whole := p.Reg(), p.Reg()
	build.VBROADCASTSD(freq, turns)
	build.VFMADD213PD(p.shift, row, turns)
	build.VROUNDPD(operand.U8(down), turns, whole)
	build.VSUBPD(whole, turns, turns)
	build.VFMADD213PD(p.integer, p.scale, turns)
	return turns
}

func keyRows(w emit.Width) {
	w.Func("keyRows", "func(keys []uint64, rows *float64, n int, freq []float64, frame *float64, binShift int)")
	keys, rows, p := emit.Base("keys"), emit.Arg("rows"), newPlacer(w)
	side, deep, signBit := emit.Copy(operand.U32(8)), emit.Copy(operand.U32(16)), w.Reg()
	build.CMPQ(operand.Mem{Base: emit.Arg("frame"), Disp: 16}, operand.U8(0))
	build.CMOVQNE(deep, side)
	build.VBROADCASTSD(emit.Words(0, 1<<31), signBit)
	shift, order := build.XMM(), build.XMM()
	build.VMOVQ(emit.Arg("binShift"), shift)
	build.VMOVUPS(emit.Words(0x0d0c0504, 0x80800100, 0x80808080, 0x80808080), order)
	emit.Loop(emit.Arg("n"), 1, func() {
		mirror := w.Reg()
		build.VBROADCASTSD(operand.Mem{Base: rows, Index: side, Scale: 1}, mirror)
		build.VANDPD(signBit, mirror, mirror)
		row, freq := p.row(w.At(rows, 0), mirror), emit.Base("freq")
		emit.Loop(emit.Len("freq"), 1, func() {
			place, key := p.place(row, w.At(freq, 0)), build.XMM()
			build.VEXTRACTF128(operand.U8(1), place, key)
			build.VPSRLD(shift, key, key)
			build.VBLENDPS(operand.U8(1), key, place.AsX(), key)
			build.VPSHUFB(order, key, key)
			build.VMOVQ(key, w.At(keys, 0))
			emit.Advance(8, freq, keys)
		})
		emit.Advance(rowBytes, rows)
	})
	w.Return()
}

func dropKeys(w emit.Width) {
	const notGreater = 0x1a // true for NaN
	w.Func("dropKeys", "func(keys []uint64, weights []float32)")
	keys, weights, n, zero := emit.Base("keys"), emit.Base("weights"), emit.Len("weights"), w.Zero()
	for _, count := range []int{4, 1} {
		emit.Loop(n, count, func() {
			marks := w.Reg()
			if count == 1 {
				build.VMOVSS(w.At(weights, 0), marks.AsX())
			} else {
				build.VMOVUPS(w.At(weights, 0), marks.AsX())
			}
			build.VCMPPS(operand.U8(notGreater), zero.AsX(), marks.AsX(), marks.AsX())
			build.VPMOVSXDQ(marks.AsX(), marks)
			if count == 1 {
				mark := build.GP64()
				build.VMOVQ(marks.AsX(), mark)
				build.ORQ(mark, w.At(keys, 0))
			} else {
				build.VORPS(w.At(keys, 0), marks, marks)
				w.Store(marks, w.At(keys, 0))
			}
			emit.Advance(8*count, keys)
			emit.Advance(4*count, weights)
		})
	}
	w.Return()
}

// addresses are where a run's row, frequencies, values and weights start.
type addresses struct{ row, freq, values, weights reg.Register }

func word(at operand.Mem) reg.GPVirtual {
	r := build.GP64()
	build.MOVL(at, r.As32())
	return r
}

func locate(run operand.Mem, sources reg.Register) addresses {
	s, row, channel := word(run.Offset(runBand)), word(run.Offset(runRow)), word(run.Offset(runChannels))
	field := func(offset int) operand.Mem { return operand.Mem{Base: s, Disp: offset} }
	build.SHRQ(operand.U8(binBits), s)
	build.SHLQ(operand.U8(sourceShift), s)
	build.ADDQ(sources, s)
	build.SHRQ(operand.U8(8), channel)
	values := emit.Copy(row)
	build.IMULQ(field(sourceChannels), values)
	build.ADDQ(channel, values)
	weights := emit.Copy(values)
	build.ANDQ(field(sourceValueMask), values)
	build.ANDQ(field(sourceWeightMask), weights)
	for _, a := range []struct {
		index       reg.Register
		shift, base int
	}{{values, 3, sourceValues}, {weights, 2, sourceWeights}, {channel, 3, sourceFreq}} {
		build.SHLQ(operand.U8(a.shift), a.index)
		build.ADDQ(field(a.base), a.index)
	}
	build.IMUL3Q(operand.U32(rowBytes), row, row)
	build.ADDQ(field(sourceRows), row)
	return addresses{row, channel, values, weights}
}

// take writes the kernel "load" or "aim".
func take(w emit.Width, name string) {
	w.Func(name, "func(block, runs *uint32, n int, sources *int64, frame *float64) (samples, used int)")
	block, runs, left, sources, p := emit.Arg("block"), emit.Arg("runs"), emit.Arg("n"), emit.Arg("sources"), newPlacer(w)
	filled, top, done := emit.Copy(operand.U32(0)), emit.Label("run"), emit.Label("full")
	slot := func(offset int, size uint8) operand.Mem {
		return operand.Mem{Base: block, Index: filled, Scale: size, Disp: offset}
	}
	ones := w.Const(1)
	build.Label(top)

	ahead, length := locate(operand.Mem{Base: runs, Disp: lookahead * runBytes}, sources), build.GP64()
	build.MOVBQZX(operand.Mem{Base: runs, Disp: lookahead*runBytes + runChannels}, length)
	build.SHRQ(operand.U8(1), length)
	for _, line := range []operand.Mem{
		{Base: ahead.row}, {Base: ahead.row, Disp: 31},
		{Base: ahead.values}, {Base: ahead.values, Index: length, Scale: 4}, {Base: ahead.values, Index: length, Scale: 8, Disp: -1},
		{Base: ahead.weights}, {Base: ahead.weights, Index: length, Scale: 4, Disp: -1},
	} {
		build.PREFETCHT0(line)
	}

	at, count, mirror, signs := locate(operand.Mem{Base: runs}, sources), build.GP64(), w.Broadcast(operand.Mem{Base: runs, Disp: runChannels}), build.XMM()
	build.MOVBQZX(operand.Mem{Base: runs, Disp: runChannels}, count)
	build.SHRQ(operand.U8(1), count)
	build.VPSLLQ(operand.U8(63), mirror, mirror)
	build.VXORPS(mirror.AsX(), ones.AsX(), signs)
	row, next := p.row(w.At(at.row, 0), mirror), emit.Label("sample")
	build.Label(next)
	place, scalar := p.place(row, w.At(at.freq, 0)), build.XMM()
	build.VEXTRACTF128(operand.U8(1), place, scalar)
	build.VMOVSS(scalar, slot(blockW, 4))
	build.VPSHUFD(operand.U8(0x08), place.AsX(), scalar)
	build.VMOVQ(scalar, slot(0, 8))
	if name == "aim" {
		build.MOVQ(at.values, slot(blockTargets, 8))
		build.VMOVQ(signs, slot(blockValues, 8))
	} else {
		value := build.XMM()
		build.VMOVQ(w.At(at.values, 0), value)
		build.VBROADCASTSS(w.At(at.weights, 0), scalar)
		build.VXORPS(mirror.AsX(), value, value)
		build.VMULPS(scalar, value, value)
		build.VMOVQ(value, slot(blockValues, 8))
		emit.Advance(4, at.weights)
	}
	emit.Advance(8, at.freq, at.values)
	build.INCQ(filled)
	build.DECQ(count)
	build.JG(operand.LabelRef(next))

	emit.Advance(runBytes, runs)
	build.DECQ(left)
	build.JE(operand.LabelRef(done))
	build.CMPQ(filled, operand.U32(fullBlock))
	build.JLE(operand.LabelRef(top))
	build.Label(done)
	used := emit.Arg("n")
	build.SUBQ(left, used)
	build.Store(filled, build.Return("samples"))
	build.Store(used, build.Return("used"))
	w.Return()
}
