package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/visage/visage/internal/simd/emit"
)

// goldenGamma is the step of SplitMix64, as in device.NormalPair.
const goldenGamma = 0x9e3779b97f4a7c15

func halves(x uint64) []uint32 { return []uint32{uint32(x), uint32(x >> 32)} }

// times64 multiplies 64-bit lanes by k, from products of their halves.
func (g generator) times64(z vec, k uint64) vec {
	low, high := splatBits(halves(k)...), splatBits(halves(k>>32)...)
	cross := g.do(build.VPADDQ, g.do(build.VPMULUDQ, high, z), g.do(build.VPMULUDQ, low, g.do(build.VPSRLQ, operand.U8(32), z)))
	return g.do(build.VPADDQ, g.do(build.VPMULUDQ, low, z), g.do(build.VPSLLQ, operand.U8(32), cross))
}

// noise computes a pair in each 64-bit lane, whose halves differ only by a
// quarter turn.
func (g generator) noise() {
	g.Func("noise", "func(dst []float32, key uint64, first int)")
	start, scalar := build.GP64(), build.XMM()
	build.MOVQ(operand.U64(goldenGamma), start)
	build.IMULQ(emit.Arg("first"), start)
	build.ADDQ(emit.Arg("key"), start)
	build.VMOVQ(start, scalar)
	var steps []uint32
	var step uint64
	for range g.Lanes / 2 {
		step += goldenGamma
		steps = append(steps, halves(step)...)
	}
	state, dst := g.do(build.VPADDQ, emit.Words(steps...), g.do(build.VPBROADCASTQ, scalar)), emit.Base("dst")

	fold := func(z vec, shift operand.U8) vec { return g.xor(z, g.do(build.VPSRLQ, shift, z)) }
	both := func(z vec) vec { return g.do(build.VPSHUFD, operand.U8(0b10_10_00_00), z) }
	emit.Loop(emit.Len("dst"), g.Lanes, func() {
		bits := fold(g.times64(fold(g.times64(fold(state, 30), 0xbf58476d1ce4e5b9), 27), 0x94d049bb133111eb), 31)
		uniform := g.mulAdd(g.do(build.VCVTDQ2PS, both(g.do(build.VPSRLQ, operand.U8(40), bits))), splat(0x1p-24), splat(0x1p-24))
		radius := g.sqrt(g.Mul(g.log(uniform), splat(-2)))
		phase := g.do(build.VPADDD, splatBits(1<<30, 0), g.do(build.VPSLLD, operand.U8(8), both(bits)))
		g.Store(g.Mul(radius, g.sinTurns(g.Mul(g.do(build.VCVTDQ2PS, phase), splat(0x1p-32)))), at(dst))
		build.VPADDQ(splatBits(halves(step)...), state, state)
		emit.Advance(g.Bytes(), dst)
	})
	g.Return()
}
