package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

const transformArguments = "dst, src []float32, dstRow, dstColumn, srcRow, srcColumn, n int"

// side is the product with one of Winograd's matrices, factored by hand. It
// may overwrite its arguments.
type side struct {
	in, out int
	apply   func(d []vec) []vec
}

func (g generator) inputSide(d []vec) []vec {
	even, odd := g.Sub(d[4], d[2]), g.Sub(d[3], d[1])
	first, last := g.plus(even, 4, g.Sub(d[0], d[2])), g.plus(g.Sub(d[5], d[3]), -4, odd)
	a, b := g.plus(d[4], -4, d[2]), g.plus(d[3], -4, d[1])
	return []vec{first, g.Add(a, b), g.Sub(a, b), g.plus(even, 2, odd), g.plus(even, -2, odd), last}
}

func (g generator) outputSide(d []vec) []vec {
	sum1, difference1, sum2, difference2 := g.Add(d[1], d[2]), g.Sub(d[1], d[2]), g.Add(d[3], d[4]), g.Sub(d[3], d[4])
	return []vec{
		g.Add(g.Add(d[0], sum1), sum2), g.plus(difference1, 2, difference2),
		g.plus(sum1, 4, sum2), g.plus(g.Add(difference1, d[5]), 8, difference2),
	}
}

func (g generator) adjointOutputSide(d []vec) []vec {
	even1, odd1, even2, odd2 := g.Add(d[0], d[2]), g.Add(d[1], d[3]), g.plus(d[0], 4, d[2]), g.plus(d[1], 4, d[3])
	return []vec{d[0], g.Add(even1, odd1), g.Sub(even1, odd1), g.plus(even2, 2, odd2), g.plus(even2, -2, odd2), d[3]}
}

func (g generator) weightSide(d []vec) []vec {
	even1, even2 := g.Mul(g.Add(d[0], d[2]), splat(-1./6)), g.Mul(g.plus(d[0], 4, d[2]), splat(1./24))
	return []vec{
		g.Mul(d[0], splat(1./4)), g.plus(even1, -1./6, d[1]), g.plus(even1, 1./6, d[1]),
		g.plus(even2, 1./12, d[1]), g.plus(even2, -1./12, d[1]), d[2],
	}
}

func (g generator) adjointWeightSide(d []vec) []vec {
	sum1, sum2 := g.Mul(g.Add(d[1], d[2]), splat(-1./6)), g.Add(d[3], d[4])
	return []vec{
		g.plus(g.plus(sum1, 1./24, sum2), 1./4, d[0]),
		g.plus(g.Mul(g.Sub(d[2], d[1]), splat(1./6)), 1./12, g.Sub(d[3], d[4])),
		g.plus(g.Add(sum1, d[5]), 1./6, sum2),
	}
}

func (g generator) transforms() {
	plain := func(name string, s side) {
		g.Func(name, "func("+transformArguments+")")
		g.transform(s, g.alignedLocal(), nil)
		g.Return()
	}
	plain("transformInput", side{6, 6, g.inputSide})
	plain("transformWeights", side{3, 6, g.weightSide})
	plain("adjointOutput", side{4, 6, g.adjointOutputSide})
	plain("adjointWeights", side{6, 3, g.adjointWeightSide})

	g.Func("transformOutput", "func("+transformArguments+", bias, residual, gate []float32, floor float32)")
	half := g.alignedLocal()
	g.eachEpilogue(func(e epilogue) { g.transform(side{6, 4, g.outputSide}, half, &e) })
	g.Return()
}

// alignedLocal points to room for 36 vectors on the stack.
func (g generator) alignedLocal() reg.Register {
	r := build.GP64()
	build.LEAQ(build.AllocLocal(37*g.Bytes()).Offset(g.Bytes()), r)
	build.ANDQ(operand.I32(-g.Bytes()), r)
	return r
}

// transform applies s down the columns of src into half, and then along the
// rows of half into dst, for one vector of channels at a time.
func (g generator) transform(s side, half reg.Register, e *epilogue) {
	srcColumn, dstRow := spill(stride("srcColumn")), spill(stride("dstRow"))
	srcRows, dstColumns := newLadder(stride("srcRow"), s.in), newLadder(stride("dstColumn"), s.out)
	channel := build.GP64() // in bytes
	build.XORQ(channel, channel)
	start := func(slice string) reg.Register {
		r := emit.Base(slice)
		build.ADDQ(channel, r)
		return r
	}
	load := func(place func(k int) operand.Mem) []vec {
		d := make([]vec, s.in)
		for k := range d {
			d[k] = g.Load(place(k))
		}
		return d
	}
	emit.Loop(emit.Arg("n"), g.Lanes, func() {
		src := start("src")
		for j := range s.in {
			for i, v := range s.apply(load(func(k int) operand.Mem { return srcRows.at(src, k) })) {
				g.Store(v, g.At(half, i*s.in+j))
			}
			build.ADDQ(srcColumn, src)
		}

		names := []string{"dst"}
		var bias vec
		if e != nil {
			bias, names = g.Load(at(start("bias"))), append(names, e.maps()...)
		}
		rows := map[string]reg.Register{}
		for _, name := range names {
			rows[name] = start(name)
		}
		for i := range s.out {
			d := load(func(k int) operand.Mem { return g.At(half, i*s.in+k) })
			if e != nil {
				d[1] = g.Add(d[1], bias) // which reaches each output once
			}
			for j, v := range s.apply(d) {
				place := func(slice string) operand.Mem { return dstColumns.at(rows[slice], j) }
				if e != nil {
					v = e.apply(v, place)
				}
				g.Store(v, place("dst"))
			}
			for _, name := range names {
				build.ADDQ(dstRow, rows[name])
			}
		}
		emit.Advance(g.Bytes(), channel)
	})
}
