package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

// product holds the state of multiply; strides are in bytes.
type product struct {
	generator
	a, c, b              reg.Register // at the current rows and panel
	aRow                 ladder
	aStep, bStep, bPanel reg.Register
	cRow                 operand.Mem
	ahead, aheadEnd      operand.Mem // the addresses still to prefetch
}

// multiply keeps 6 rows × 2 vectors of sums in registers, which hides the
// latency of two FMA units with 8 loads for 12 operations.
func (g generator) multiply() {
	g.Func("multiply", "func(c, a, b []float32, rows, columns, depth, cRow, aRow, aStep, bPanel, bStep int, accumulate bool, ahead []uintptr)")
	cPanel, columns := spill(emit.Base("c")), spill(emit.Arg("columns"))
	p := product{
		generator: g, b: emit.Base("b"), cRow: spill(stride("cRow")), aRow: newLadder(stride("aRow"), 6),
		aStep: stride("aStep"), bStep: stride("bStep"), bPanel: stride("bPanel"),
	}
	ahead := emit.Base("ahead")
	p.ahead = spill(ahead)
	build.LEAQ(at(ahead).Idx(emit.Len("ahead"), 8), ahead)
	p.aheadEnd = spill(ahead)
	for vectors := 2; vectors*g.Lanes >= line; vectors-- {
		top, end := emit.Label("panel"), emit.Label("done")
		build.Label(top)
		build.CMPQ(columns, operand.I32(vectors*g.Lanes))
		build.JL(operand.LabelRef(end))
		p.a, p.c = emit.Base("a"), emit.Copy(cPanel)
		p.allRows(vectors)
		for range vectors * g.Lanes / line {
			build.ADDQ(p.bPanel, p.b)
		}
		build.ADDQ(operand.I32(vectors*g.Bytes()), cPanel)
		build.SUBQ(operand.I32(vectors*g.Lanes), columns)
		build.JMP(operand.LabelRef(top))
		build.Label(end)
	}
	g.Return()
}

func (p *product) allRows(vectors int) {
	rows, fours := emit.Arg("rows"), emit.Label("fours")
	emit.Loop(rows, 6, func() {
		build.CMPQ(rows, operand.U8(8)) // 4 + 4 beats 6 + 2
		build.JE(operand.LabelRef(fours))
		p.block(6, vectors)
	})
	build.Label(fours)
	for _, n := range []int{4, 2, 1} {
		emit.Loop(rows, n, func() { p.block(n, vectors) })
	}
}

// nextAhead takes the next address to prefetch from. When there is none, it
// gives that of b, which is on its way already.
func (p *product) nextAhead() reg.Register {
	none, address, entry := emit.Label("none"), emit.Copy(p.b), emit.Copy(p.ahead)
	build.CMPQ(entry, p.aheadEnd)
	build.JEQ(operand.LabelRef(none))
	build.MOVQ(at(entry), address)
	build.ADDQ(operand.U8(8), p.ahead)
	build.Label(none)
	return address
}

// block computes some rows of a panel, and moves on to the next ones.
func (p *product) block(rows, vectors int) {
	sums := make([]vec, rows*vectors)
	for i := range sums {
		sums[i] = p.Zero()
	}
	ahead := p.nextAhead()
	a, b, depth := emit.Copy(p.a), emit.Copy(p.b), emit.Arg("depth")
	step := func() {
		weights := make([]vec, vectors)
		for j := range weights {
			if j*p.Lanes < line {
				weights[j] = p.Load(p.At(b, j))
			} else {
				weights[j] = p.Load(at(b).Idx(p.bPanel, 1))
			}
		}
		for i := range rows {
			x := p.Broadcast(p.aRow.at(a, i))
			for j, w := range weights {
				p.FMA(sums[i*vectors+j], x, w)
			}
		}
		build.ADDQ(p.aStep, a)
		build.ADDQ(p.bStep, b)
	}
	const unroll = 4
	emit.Loop(depth, unroll, func() {
		for i := range unroll {
			step()
			if (i+1)*p.Lanes%(2*line) == 0 {
				build.PREFETCHT1(at(ahead))
				emit.Advance(4*line, ahead)
			}
		}
	})
	emit.Loop(depth, 1, step)

	eachSum := func(c reg.Register, do func(sum vec, place operand.Mem)) {
		for i, sum := range sums {
			do(sum, p.At(c, i%vectors))
			if i%vectors == vectors-1 {
				build.ADDQ(p.cRow, c)
			}
		}
	}
	store := emit.Label("store")
	build.CMPB(build.Load(build.Param("accumulate"), build.GP8()), operand.U8(0))
	build.JE(operand.LabelRef(store))
	eachSum(emit.Copy(p.c), func(sum vec, place operand.Mem) { build.VADDPS(place, sum, sum) })
	build.Label(store)
	eachSum(p.c, p.Store)
	if rows == 6 {
		build.LEAQ(at(p.a).Idx(p.aRow.three, 2), p.a)
	} else {
		build.LEAQ(p.aRow.at(p.a, rows), p.a)
	}
}
