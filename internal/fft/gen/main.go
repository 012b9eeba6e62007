// Command gen writes the vector kernels of package fft.
package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

func main() {
	emit.Generate("fft", func(w emit.Width) {
		for radix := 2; radix <= 5; radix++ {
			pass{w, radix, false}.emit()
			pass{w, radix, true}.emit()
		}
		multiply(w)
		copyRuns(w, "copyVectors", 1)
		copyRuns(w, "copyElements", 2)
		splitAndJoin(w)
		realParts(w)
		if w == emit.AVX2 {
			transpose(w)
		}
	})
}

// number is a complex number in each lane.
type number struct{ re, im emit.Vec }

// pass is one stage of butterflies. An inverse one exchanges the real and
// imaginary parts, which conjugates both the butterfly and the twiddles.
type pass struct {
	emit.Width
	radix   int
	inverse bool
}

func (p pass) emit() {
	name := "forward"
	if p.inverse {
		name = "inverse"
	}
	p.Func(fmt.Sprint(name, p.radix), "func(strip, twiddles []float32, span, blocks int)")
	at, twiddles, span, blocks := emit.Base("strip"), emit.Base("twiddles"), emit.Arg("span"), emit.Arg("blocks")
	stride, stride3, skip := build.GP64(), build.GP64(), build.GP64()
	build.IMUL3Q(operand.U32(2*p.Bytes()), span, stride)
	build.IMUL3Q(operand.U32(3), stride, stride3)
	build.IMUL3Q(operand.U32(p.radix-1), stride, skip)
	legs := []operand.Mem{
		{Base: at}, {Base: at, Index: stride, Scale: 1}, {Base: at, Index: stride, Scale: 2},
		{Base: at, Index: stride3, Scale: 1}, {Base: at, Index: stride, Scale: 4},
	}[:p.radix]

	emit.Loop(blocks, 1, func() {
		p.butterfly(legs, nil) // the first twiddles are all 1
		emit.Advance(2*p.Bytes(), at)
		twiddle, left := emit.Copy(twiddles), emit.Copy(span)
		build.DECQ(left)
		emit.Loop(left, 1, func() {
			p.butterfly(legs, twiddle)
			emit.Advance(2*p.Bytes(), at)
			emit.Advance(8*(p.radix-1), twiddle)
		})
		build.ADDQ(skip, at)
	})
	p.Return()
}

func (p pass) butterfly(legs []operand.Mem, twiddles reg.Register) {
	re, im := 0, p.Bytes()
	if p.inverse {
		re, im = im, re
	}
	x := make([]number, p.radix)
	for k, leg := range legs {
		x[k] = number{p.Load(leg.Offset(re)), p.Load(leg.Offset(im))}
		if p.inverse {
			x[k] = p.twiddle(x[k], twiddles, k)
		}
	}
	for k, y := range p.dft(x) {
		if !p.inverse {
			y = p.twiddle(y, twiddles, k)
		}
		p.Store(y.re, legs[k].Offset(re))
		p.Store(y.im, legs[k].Offset(im))
	}
}

func (p pass) twiddle(x number, twiddles reg.Register, k int) number {
	if twiddles == nil || k == 0 {
		return x
	}
	cos := p.Broadcast(operand.Mem{Base: twiddles, Disp: 8 * (k - 1)})
	sin := p.Broadcast(operand.Mem{Base: twiddles, Disp: 8*(k-1) + 4})
	y := p.scale(x, cos)
	p.FNMA(y.re, x.im, sin)
	p.FMA(y.im, x.re, sin)
	return y
}

// dft transforms 2 to 5 numbers with the exponent's sign negative.
func (p pass) dft(x []number) []number {
	switch len(x) {
	case 2:
		return []number{p.add(x[0], x[1]), p.sub(x[0], x[1])}
	case 3:
		sum, difference := p.add(x[1], x[2]), p.sub(x[1], x[2])
		y0 := p.add(x[0], sum)
		p.accumulate(x[0], sum, p.Const(-0.5))
		y1, y2 := p.cross(x[0], p.scale(difference, p.Const(float32(math.Sqrt(0.75)))))
		return []number{y0, y1, y2}
	case 4:
		a, b := p.add(x[0], x[2]), p.sub(x[0], x[2])
		c, d := p.add(x[1], x[3]), p.sub(x[1], x[3])
		y0, y2 := p.add(a, c), p.sub(a, c)
		y1, y3 := p.cross(b, d)
		return []number{y0, y1, y2, y3}
	}
	sin1, cos1 := math.Sincos(2 * math.Pi / 5)
	sin2, cos2 := math.Sincos(4 * math.Pi / 5)
	sum1, difference1 := p.add(x[1], x[4]), p.sub(x[1], x[4])
	sum2, difference2 := p.add(x[2], x[3]), p.sub(x[2], x[3])
	sum := p.add(sum1, sum2)
	half := p.scale(p.sub(sum1, sum2), p.Const(float32((cos1-cos2)/2)))
	y0 := p.add(x[0], sum)
	p.accumulate(x[0], sum, p.Const(-0.25))
	even1, even2 := p.add(x[0], half), p.sub(x[0], half)
	odd1 := p.scale(difference1, p.Const(float32(sin1)))
	p.accumulate(odd1, difference2, p.Const(float32(sin2)))
	odd2 := p.scale(difference1, p.Const(float32(sin2)))
	p.accumulate(odd2, difference2, p.Const(float32(-sin1)))
	y1, y4 := p.cross(even1, odd1)
	y2, y3 := p.cross(even2, odd2)
	return []number{y0, y1, y2, y3, y4}
}

func (p pass) add(a, b number) number { return number{p.Add(a.re, b.re), p.Add(a.im, b.im)} }
func (p pass) sub(a, b number) number { return number{p.Sub(a.re, b.re), p.Sub(a.im, b.im)} }

func (p pass) scale(a number, by emit.Vec) number { return number{p.Mul(a.re, by), p.Mul(a.im, by)} }

func (p pass) accumulate(sum, a number, by emit.Vec) {
	p.FMA(sum.re, a.re, by)
	p.FMA(sum.im, a.im, by)
}

// cross returns a − ib and a + ib.
func (p pass) cross(a, b number) (minus, plus number) {
	return number{p.Add(a.re, b.im), p.Sub(a.im, b.re)}, number{p.Sub(a.re, b.im), p.Add(a.im, b.re)}
}

func multiply(w emit.Width) {
	w.Func("multiply", "func(strip, gain []float32)")
	strip, gain, n := emit.Base("strip"), emit.Base("gain"), emit.Len("gain")
	emit.Loop(n, w.Lanes, func() {
		g := w.Load(w.At(gain, 0))
		for part := range 2 {
			w.Store(w.Mul(g, w.At(strip, part)), w.At(strip, part))
		}
		emit.Advance(2*w.Bytes(), strip)
		emit.Advance(w.Bytes(), gain)
	})
	w.Return()
}

// copyRuns prefetches, since the processor does not follow strides beyond a page.
func copyRuns(w emit.Width, name string, vectors int) {
	w.Func(name, "func(dst, src []float32, dstStride, srcStride, n int)")
	dst, src, n := emit.Base("dst"), emit.Base("src"), emit.Arg("n")
	dstStride, srcStride := emit.Arg("dstStride"), emit.Arg("srcStride")
	dstAhead, srcAhead := build.GP64(), build.GP64()
	build.IMUL3Q(operand.U32(4*8), dstStride, dstAhead)
	build.IMUL3Q(operand.U32(4*8), srcStride, srcAhead)
	emit.Loop(n, 1, func() {
		build.PREFETCHT0(operand.Mem{Base: src, Index: srcAhead, Scale: 1})
		build.PREFETCHT0(operand.Mem{Base: dst, Index: dstAhead, Scale: 1})
		for i := range vectors {
			w.Store(w.Load(w.At(src, i)), w.At(dst, i))
		}
		build.LEAQ(operand.Mem{Base: dst, Index: dstStride, Scale: 4}, dst)
		build.LEAQ(operand.Mem{Base: src, Index: srcStride, Scale: 4}, src)
	})
	w.Return()
}

func splitAndJoin(w emit.Width) {
	eachPair(w, "split", func(p, q number) [2]number {
		return [2]number{{w.Add(p.re, q.re), w.Sub(p.im, q.im)}, {w.Add(p.im, q.im), w.Sub(q.re, p.re)}}
	})
	eachPair(w, "join", func(a, b number) [2]number {
		return [2]number{{w.Sub(a.re, b.im), w.Add(a.im, b.re)}, {w.Add(a.re, b.im), w.Sub(b.re, a.im)}}
	})
}

func eachPair(w emit.Width, name string, mix func(x, y number) [2]number) {
	w.Func(name, "func(strip []float32, pairs [][2]int32)")
	strip, pairs := emit.Base("strip"), emit.Base("pairs")
	emit.Loop(emit.Len("pairs"), 1, func() {
		var places [2]operand.Mem
		var x [2]number
		for i := range places {
			offset := build.GP64()
			build.MOVLQSX(operand.Mem{Base: pairs, Disp: 4 * i}, offset)
			places[i] = operand.Mem{Base: strip, Index: offset, Scale: 4}
			x[i] = number{w.Load(places[i]), w.Load(places[i].Offset(w.Bytes()))}
		}
		for i, y := range mix(x[0], x[1]) {
			w.Store(y.re, places[i])
			w.Store(y.im, places[i].Offset(w.Bytes()))
		}
		emit.Advance(8, pairs)
	})
	w.Return()
}

func realParts(w emit.Width) {
	w.Func("realParts", "func(dst, strip []float32, scale float32)")
	dst, strip, scale := emit.Base("dst"), emit.Base("strip"), w.Broadcast(build.Load(build.Param("scale"), build.XMM()))
	emit.Loop(emit.Len("dst"), w.Lanes, func() {
		w.Store(w.Mul(scale, w.At(strip, 0)), w.At(dst, 0))
		emit.Advance(w.Bytes(), dst)
		emit.Advance(2*w.Bytes(), strip)
	})
	w.Return()
}

// lookahead repeats the constant of package fft.
const lookahead = 6

// transpose works on blocks of 8×8, which also make up those of wider vectors.
func transpose(w emit.Width) {
	w.Func("transpose", "func(dst, src []float32, dstRows, srcRows []uint32)")
	dst, src, n := emit.Base("dst"), emit.Base("src"), emit.Len("srcRows")
	dstRows, srcRows := emit.Base("dstRows"), emit.Base("srcRows")
	row := func(base, rows reg.Register, i int) operand.Mem {
		offset := build.GP64()
		build.MOVL(operand.Mem{Base: rows, Disp: 4 * i}, offset.As32())
		return operand.Mem{Base: base, Index: offset, Scale: 8}
	}
	shuffle := func(order uint8, a, b emit.Vec) emit.Vec {
		v := w.Reg()
		build.VSHUFPS(operand.U8(order), b, a, v)
		return v
	}
	emit.Loop(n, 8, func() {
		for i := range 8 {
			build.PREFETCHT0(row(src, srcRows, 8*lookahead+i))
			build.PREFETCHT0(row(dst, dstRows, 8*lookahead+i))
		}
		var halves [2][4]emit.Vec // four columns of rows i and i+4
		for i := range 4 {
			low, high := row(src, srcRows, i), row(src, srcRows, i+4)
			for half := range halves {
				v := w.Reg()
				build.VBROADCASTF128(low.Offset(16*half), v)
				build.VINSERTF128(operand.U8(1), high.Offset(16*half), v, v)
				halves[half][i] = v
			}
		}
		for half, r := range halves {
			for pair, order := range []uint8{0x44, 0xee} {
				a, b := shuffle(order, r[0], r[1]), shuffle(order, r[2], r[3])
				w.Store(shuffle(0x88, a, b), row(dst, dstRows, 4*half+2*pair))
				w.Store(shuffle(0xdd, a, b), row(dst, dstRows, 4*half+2*pair+1))
			}
		}
		emit.Advance(32, dstRows, srcRows)
	})
	w.Return()
}
