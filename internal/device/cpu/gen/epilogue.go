package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

// epilogue is the part of a device.Epilogue that follows the bias.
type epilogue struct {
	generator
	floor          vec
	residual, gate bool
}

// eachEpilogue writes body once for each choice of the optional maps.
func (g generator) eachEpilogue(body func(epilogue)) {
	floor := g.scalar("floor")
	gates := func(residual bool) func() {
		return func() {
			branch("gate", func() { body(epilogue{g, floor, residual, false}) }, func() { body(epilogue{g, floor, residual, true}) })
		}
	}
	branch("residual", gates(false), gates(true))
}

// apply finishes v; place gives the address of its element in a named map.
func (e epilogue) apply(v vec, place func(slice string) operand.Mem) vec {
	v = e.atLeast(v, e.floor)
	if e.residual {
		v = e.Add(v, place("residual"))
	}
	if e.gate {
		v = e.keepIf(v, e.Zero(), less, place("gate"))
	}
	return v
}

func (g generator) finish() {
	g.Func("finish", "func(dst, src, bias, residual, gate []float32, floor float32, pixels, channels int)")
	bases := map[string]reg.Register{}
	for _, name := range []string{"dst", "src", "residual", "gate"} {
		bases[name] = emit.Base(name)
	}
	offset := build.GP64()
	build.XORQ(offset, offset)
	place := func(slice string) operand.Mem { return at(bases[slice]).Idx(offset, 1) }
	g.eachEpilogue(func(e epilogue) {
		emit.Loop(emit.Arg("pixels"), 1, func() {
			bias := emit.Base("bias")
			emit.Loop(emit.Arg("channels"), line, func() {
				for range line / g.Lanes {
					g.Store(e.apply(g.Add(g.Load(place("src")), at(bias)), place), place("dst"))
					emit.Advance(g.Bytes(), offset, bias)
				}
			})
		})
	})
	g.Return()
}

// maps names the feature maps that e reads.
func (e epilogue) maps() (names []string) {
	if e.residual {
		names = append(names, "residual")
	}
	if e.gate {
		names = append(names, "gate")
	}
	return names
}
