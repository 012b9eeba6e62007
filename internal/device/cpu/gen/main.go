// Command gen writes the vector kernels of package cpu. Each has a portable
// twin of the same name there, which says what it does.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

// line is the number of float32 values in a cache line.
const line = 16

type (
	vec = emit.Vec
	// generator writes kernels of one width.
	generator struct{ emit.Width }
)

func main() {
	emit.Generate("cpu", func(w emit.Width) {
		g := generator{w}
		g.multiply()
		g.finish()
		g.transforms()
		g.algebra()
		g.dot()
		g.noise()
		g.pixels()
	})
}

// stride loads a parameter that counts float32 values, as bytes.
func stride(name string) reg.Register {
	r := emit.Arg(name)
	build.SHLQ(operand.U8(2), r)
	return r
}

// spill moves a value to the stack, to leave its register to inner loops.
func spill(r reg.Register) operand.Mem {
	slot := build.AllocLocal(8)
	build.MOVQ(r, slot)
	return slot
}

func at(base reg.Register) operand.Mem { return operand.Mem{Base: base} }

// ladder addresses up to six evenly spaced places without arithmetic.
type ladder struct{ one, three, five reg.Register }

func newLadder(step reg.Register, rungs int) ladder {
	l := ladder{one: step}
	times := func(scale uint8) reg.Register {
		r := build.GP64()
		build.LEAQ(at(step).Idx(step, scale), r)
		return r
	}
	if rungs > 3 {
		l.three = times(2)
	}
	if rungs > 5 {
		l.five = times(4)
	}
	return l
}

func (l ladder) at(base reg.Register, rung int) operand.Mem {
	switch rung {
	case 0:
		return at(base)
	case 3:
		return at(base).Idx(l.three, 1)
	case 5:
		return at(base).Idx(l.five, 1)
	}
	return at(base).Idx(l.one, uint8(rung))
}

// branch runs empty if a slice parameter has no elements, and full otherwise.
func branch(slice string, empty, full func()) {
	otherwise, end := emit.Label("full"), emit.Label("joined")
	build.CMPQ(emit.Len(slice), operand.U8(0))
	build.JNE(operand.LabelRef(otherwise))
	empty()
	build.JMP(operand.LabelRef(end))
	build.Label(otherwise)
	full()
	build.Label(end)
}
