package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

// element reads and writes one vector of a kernel's slices, by their names.
type element struct {
	get func(slice string) vec
	set func(slice string, v vec)
}

// pointwise writes a kernel that runs body for each element of the first of
// its slices. Those that do not fill a vector go through it one at a time.
func (g generator) pointwise(name, slices, scalars string, body func(element)) {
	if scalars != "" {
		scalars = ", " + scalars + " float32"
	}
	g.Func(name, fmt.Sprintf("func(%s []float32%s)", slices, scalars))
	names, bases := strings.Split(slices, ", "), map[string]reg.Register{}
	for _, slice := range names {
		bases[slice] = emit.Base(slice)
	}
	n, offset := emit.Len(names[0]), build.GP64()
	build.XORQ(offset, offset)
	place := func(slice string) operand.Mem { return at(bases[slice]).Idx(offset, 1) }
	emit.Loop(n, g.Lanes, func() {
		body(element{
			get: func(slice string) vec { return g.Load(place(slice)) },
			set: func(slice string, v vec) { g.Store(v, place(slice)) },
		})
		emit.Advance(g.Bytes(), offset)
	})
	emit.Loop(n, 1, func() {
		body(element{
			get: func(slice string) vec { return g.Broadcast(place(slice)) },
			set: func(slice string, v vec) { build.VMOVSS(v.AsX(), place(slice)) },
		})
		emit.Advance(4, offset)
	})
	g.Return()
}

func (g generator) algebra() {
	g.pointwise("add", "dst, a, b", "", func(e element) { e.set("dst", g.Add(e.get("a"), e.get("b"))) })

	g.pointwise("scale", "dst, by", "", func(e element) { e.set("dst", g.Mul(e.get("dst"), e.get("by"))) })
	g.pointwise("inverseRoot", "dst, src", "", func(e element) { e.set("dst", g.div(g.Const(1), g.sqrt(e.get("src")))) })

	g.pointwise("combine", "dst, x0, y0, x1, y1, x2, y2, x3, y3", "gain0, gain1, gain2, gain3", func(e element) {
		sum := g.Zero()
		for _, term := range []string{"0", "1", "2", "3"} {
			g.FMA(sum, g.Mul(g.scalar("gain"+term), e.get("x"+term)), e.get("y"+term))
		}
		e.set("dst", sum)
	})

	g.pointwise("adam", "weights, mean, square, average, gradient", "scale, meanRate, squareRate, epsilon, rate, averageRate", func(e element) {
		approach := func(slice string, target vec, rate string) vec {
			old := e.get(slice)
			return g.mulAdd(g.Sub(target, old), g.scalar(rate), old)
		}
		gradient := g.Mul(e.get("gradient"), g.scalar("scale"))
		mean := g.flush(approach("mean", gradient, "meanRate"))
		square := g.flush(approach("square", g.Mul(gradient, gradient), "squareRate"))
		weights := e.get("weights")
		g.FNMA(weights, g.div(mean, g.Add(g.sqrt(square), g.scalar("epsilon"))), g.scalar("rate"))
		e.set("average", approach("average", weights, "averageRate"))
		e.set("mean", mean)
		e.set("square", square)
		e.set("weights", weights)
	})
}

// head holds the terms of Layers.Estimate.
type head struct{ open, shut, direct, floor, mean, variance vec }

func (g generator) head(e element) head {
	var h head
	z := e.get("z")
	against, favour := g.exp(g.negate(e.get("g"))), g.atMost(g.mulAdd(g.Mul(z, splat(1./64)), z, splat(1)), g.Const(1e30))
	share := g.div(g.Const(1), g.Add(against, favour))
	h.open, h.shut, h.direct = g.Mul(favour, share), g.Mul(against, share), g.Add(z, e.get("r"))
	x := g.Sub(e.get("q"), splat(2))
	h.floor = g.Add(g.log1p(g.exp(g.negate(g.abs(x)))), g.atLeast(x, g.Zero()))
	h.mean = g.mulAdd(h.open, h.direct, g.Mul(h.shut, h.floor))
	h.variance = g.sigmoid(4, g.Sub(e.get("v"), splat(4)))
	return h
}

// sigmoid returns height/(1 + exp(−x)).
func (g generator) sigmoid(height float32, x vec) vec {
	denominator := g.Add(g.exp(g.negate(x)), splat(1))
	return g.div(g.Const(height), denominator)
}

func (g generator) pixels() {
	g.pointwise("blur", "dst, before, centre, after", "", func(e element) {
		e.set("dst", g.plus(g.Mul(g.Add(e.get("before"), e.get("after")), splat(0.25)), 0.5, e.get("centre")))
	})

	g.pointwise("compress", "dst, src", "", func(e element) { e.set("dst", g.asinh(e.get("src"))) })

	g.pointwise("features", "f0, f1, f2, f3, z, once, twice", "", func(e element) {
		z, once, twice := e.get("z"), e.get("once"), e.get("twice")
		detail := g.Sub(z, once)
		e.set("f0", g.asinh(z))
		e.set("f1", g.asinh(detail))
		e.set("f2", g.asinh(g.Sub(detail, g.Sub(once, twice))))
		e.set("f3", g.asinh(g.Mul(twice, splat(3))))
	})

	g.pointwise("estimate", "mean, deviation, g, r, q, v, z", "", func(e element) {
		h := g.head(e)
		e.set("mean", g.flush(h.mean))
		e.set("deviation", g.sqrt(h.variance))
	})

	g.pointwise("loss", "loss, g, r, q, v, z, clean", "", func(e element) {
		h := g.head(e)
		miss := g.Sub(h.mean, e.get("clean"))
		clipped := g.clamp(miss, -4, 4)
		slope := g.Add(clipped, clipped)
		e.set("loss", g.Mul(clipped, g.Sub(g.Add(miss, miss), clipped)))
		e.set("v", g.flush(g.Mul(g.Sub(h.variance, g.atMost(g.Mul(miss, miss), g.Const(4))), splat(0.25))))
		direct := g.Mul(slope, h.open)
		e.set("g", g.flush(g.Mul(g.Mul(direct, h.shut), g.Sub(h.direct, h.floor))))
		e.set("r", g.flush(direct))
		e.set("q", g.flush(g.Mul(g.Mul(slope, h.shut), g.sigmoid(1, g.Sub(e.get("q"), splat(2))))))
	})
}

// dot multiplies and sums in float64.
func (g generator) dot() {
	g.Func("dot", "func(a, b []float32) float64")
	a, b, n := emit.Base("a"), emit.Base("b"), emit.Len("a")
	sums := []vec{g.Zero(), g.Zero(), g.Zero(), g.Zero()}
	emit.Loop(n, len(sums)*g.Lanes/2, func() {
		for _, sum := range sums {
			build.VFMADD231PD(g.do(build.VCVTPS2PD, at(a)), g.do(build.VCVTPS2PD, at(b)), sum)
			emit.Advance(g.Bytes()/2, a, b)
		}
	})
	lanes := build.AllocLocal(g.Bytes())
	g.Store(g.do(build.VADDPD, g.do(build.VADDPD, sums[0], sums[1]), g.do(build.VADDPD, sums[2], sums[3])), lanes)
	total := build.XMM()
	build.VMOVSD(lanes, total)
	for i := 8; i < g.Bytes(); i += 8 {
		build.VADDSD(lanes.Offset(i), total, total)
	}
	emit.Loop(n, 1, func() {
		x, y := build.XMM(), build.XMM()
		build.VCVTSS2SD(at(a), total, x)
		build.VCVTSS2SD(at(b), total, y)
		build.VFMADD231SD(x, y, total)
		emit.Advance(4, a, b)
	})
	build.VZEROUPPER()
	build.Store(total, build.ReturnIndex(0))
	build.RET()
}
