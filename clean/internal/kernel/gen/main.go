// Command gen writes the vector kernels of package kernel.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/visage/visage/internal/simd/emit"
)

// These mirror package kernel, which cannot be imported before it is generated.
const (
	block   = 16
	keyBits = 0x7fffff00
)

func main() {
	emit.Generate("kernel", func(w emit.Width) {
		subtract(w)
		search(w)
		combine(w)
	})
}

// searcher keeps the largest key in each lane of a block.
type searcher struct {
	emit.Width
	bits, index, one emit.Vec
	best             []emit.Vec
}

func newSearcher(w emit.Width) *searcher {
	s := &searcher{Width: w, bits: w.Broadcast(emit.Words(keyBits)), index: w.Zero(), one: w.Broadcast(emit.Words(1))}
	for range block / w.Lanes {
		s.best = append(s.best, w.Zero())
	}
	return s
}

// see overwrites v, the i-th vector of the current block.
func (s *searcher) see(i int, v emit.Vec) {
	build.VANDPS(s.bits, v, v)
	build.VORPS(s.index, v, v)
	build.VMAXPS(s.best[i], v, s.best[i]) // keeps best where v is NaN
}

func (s *searcher) nextBlock() { build.VPADDD(s.one, s.index, s.index) }

// finish returns the largest key of all lanes.
func (s *searcher) finish() {
	spill := build.AllocLocal(4 * block)
	for i, v := range s.best {
		s.Store(v, spill.Offset(i*s.Bytes()))
	}
	best, other := build.XMM(), build.XMM()
	build.VMOVUPS(spill, best)
	for offset := 16; offset < 4*block; offset += 16 {
		build.VMAXPS(spill.Offset(offset), best, best)
	}
	for _, order := range []uint8{0x4e, 0xb1} {
		build.VPERMILPS(operand.U8(order), best, other)
		build.VMAXPS(other, best, best)
	}
	build.VZEROUPPER()
	build.Store(best, build.ReturnIndex(0))
	build.RET()
}

func subtract(w emit.Width) {
	w.Func("subtract", "func(values []float32, corners []struct{ X, Y int32 }, table []float32, origin, stride int, amount float32) float32")
	values, corners, count := emit.Base("values"), emit.Base("corners"), emit.Len("corners")
	table, stride := emit.Base("table"), emit.Arg("stride")
	build.LEAQ(operand.Mem{Base: table, Index: emit.Arg("origin"), Scale: 4}, table)
	address, _ := build.Param("amount").Resolve()
	amount := w.Broadcast(address.Addr)
	s := newSearcher(w)
	emit.Loop(count, 1, func() {
		x, at := build.GP64(), build.GP64()
		build.MOVLQSX(operand.Mem{Base: corners}, x)
		build.MOVLQSX(operand.Mem{Base: corners, Disp: 4}, at)
		build.IMULQ(stride, at)
		build.ADDQ(x, at)
		for i := range s.best {
			v := w.Load(w.At(values, i))
			w.FNMA(v, amount, operand.Mem{Base: table, Index: at, Scale: 4, Disp: i * w.Bytes()})
			w.Store(v, w.At(values, i))
			s.see(i, v)
		}
		s.nextBlock()
		emit.Advance(4*block, values)
		emit.Advance(8, corners)
	})
	s.finish()
}

func search(w emit.Width) {
	w.Func("search", "func(values []float32) float32")
	values, count := emit.Base("values"), emit.Len("values")
	s := newSearcher(w)
	emit.Loop(count, block, func() {
		for i := range s.best {
			s.see(i, w.Load(w.At(values, i)))
		}
		s.nextBlock()
		emit.Advance(4*block, values)
	})
	s.finish()
}

func combine(w emit.Width) {
	w.Func("combine", "func(dst, src, weights []float32, stride int)")
	dst, count, src := emit.Base("dst"), emit.Len("dst"), emit.Base("src")
	weights, taps, stride := emit.Base("weights"), emit.Len("weights"), emit.Arg("stride")
	build.SHLQ(operand.U8(2), stride)
	for _, vectors := range []int{8, block / w.Lanes} {
		emit.Loop(count, vectors*w.Lanes, func() {
			combineVectors(w, vectors, dst, src, weights, taps, stride)
			emit.Advance(vectors*w.Bytes(), dst, src)
		})
	}
	w.Return()
}

func combineVectors(w emit.Width, vectors int, dst, src, weights, taps, stride reg.Register) {
	sums := make([]emit.Vec, vectors)
	for i := range sums {
		sums[i] = w.Load(w.At(dst, i))
	}
	row, next := emit.Copy(src), emit.Copy(weights)
	emit.Loop(emit.Copy(taps), 1, func() {
		weight := w.Broadcast(operand.Mem{Base: next})
		for i, sum := range sums {
			w.FMA(sum, weight, w.At(row, i))
		}
		build.ADDQ(stride, row)
		emit.Advance(4, next)
	})
	for i, sum := range sums {
		w.Store(sum, w.At(dst, i))
	}
}
