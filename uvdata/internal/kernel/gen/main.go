// Command gen writes the vector kernels of package kernel.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

// samples is how many complex64 a register holds.
const samples = 4

func main() {
	emit.Generate("kernel", func(w emit.Width) {
		if w == emit.AVX2 { // memory sets the pace, so wider registers would gain nothing
			triples(w)
			average(w)
		}
	})
}

func at(base reg.Register) operand.Mem { return operand.Mem{Base: base} }

func triples(w emit.Width) {
	w.Func("triples", "func(raw []byte, stride int, vis []complex64, weight []float32)")
	raw, stride, vis, weight := emit.Base("raw"), emit.Arg("stride"), emit.Base("vis"), emit.Base("weight")
	swap := w.Reg()
	build.VBROADCASTF128(emit.Words(0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f), swap)
	emit.Loop(emit.Len("vis"), samples, func() {
		var pairs [2]emit.Vec // samples 0 and 2, and 1 and 3
		for i := range pairs {
			pairs[i] = w.Reg()
			build.VBROADCASTF128(at(raw), pairs[i])
			build.VINSERTF128(operand.U8(1), at(raw).Idx(stride, 2), pairs[i], pairs[i])
			build.VPSHUFB(swap, pairs[i], pairs[i])
			build.ADDQ(stride, raw)
		}
		build.LEAQ(at(raw).Idx(stride, 2), raw)
		out := w.Reg()
		build.VUNPCKLPD(pairs[1], pairs[0], out)
		w.Store(out, at(vis))
		build.VUNPCKHPS(pairs[1], pairs[0], out)
		build.VPERMPD(operand.U8(0b1000), out, out)
		build.VMOVUPS(out.AsX(), at(weight))
		emit.Advance(8*samples, vis)
		emit.Advance(4*samples, weight)
	})
	w.Return()
}

// average works on weights as float64, whose masks then line up with the complex64 values.
func average(w emit.Width) {
	const lessOrEqual, unordered, greater = 0x12, 0x03, 0x1e
	w.Func("average", "func(vis []complex64, weight []float32, vis2 []complex64, weight2 []float32) (done, flagged int)")
	vis, weight, vis2, weight2 := emit.Base("vis"), emit.Base("weight"), emit.Base("vis2"), emit.Base("weight2")
	done, flagged, stop := build.GP64(), build.GP64(), emit.Label("stop")
	build.XORQ(done, done)
	build.XORQ(flagged, flagged)
	zero, half, four := w.Zero(), w.Const(0.5), w.Const(4)
	build.VCVTPS2PD(four.AsX(), four)
	emit.Loop(emit.Len("vis"), samples, func() {
		w1, w2 := w.Reg(), w.Reg()
		build.VCVTPS2PD(at(weight).Idx(done, 4), w1)
		build.VCVTPS2PD(at(weight2).Idx(done, 4), w2)
		both := func(relation operand.U8) emit.Vec {
			first, second := w.Reg(), w.Reg()
			build.VCMPPD(relation, zero, w1, first)
			build.VCMPPD(relation, zero, w2, second)
			build.VANDPD(first, second, first)
			return first
		}
		kept, dropped, sum := both(greater), both(lessOrEqual), w.Reg()
		build.VADDPD(w1, w2, sum)
		build.VMULPD(four, w1, w1)
		build.VMULPD(w2, w1, w1)
		build.VDIVPD(sum, w1, w1)
		build.VANDPD(kept, w1, w1)
		build.VCVTPD2PSY(w1, w1.AsX())
		mean := w.Add(w.Mul(half, at(vis).Idx(done, 8)), w.Mul(half, at(vis2).Idx(done, 8)))
		build.VANDPS(kept, mean, mean)

		odd, bits := w.Reg(), build.GP32()
		build.VCMPPS(operand.U8(unordered), w.Mul(mean, zero), w.Mul(w1, zero), odd)
		build.VPTEST(odd, odd)
		build.JNZ(operand.LabelRef(stop))
		build.VORPD(dropped, kept, kept)
		build.VMOVMSKPD(kept, bits)
		build.CMPL(bits, operand.U8(1<<samples-1))
		build.JNE(operand.LabelRef(stop))

		w.Store(mean, at(vis).Idx(done, 8))
		build.VMOVUPS(w1.AsX(), at(weight).Idx(done, 4))
		build.VMOVMSKPD(dropped, bits)
		build.POPCNTL(bits, bits)
		build.ADDQ(bits.As64(), flagged)
		build.ADDQ(operand.U8(samples), done)
	})
	build.Label(stop)
	build.Store(done, build.Return("done"))
	build.Store(flagged, build.Return("flagged"))
	w.Return()
}
