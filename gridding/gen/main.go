// Command gen writes the vector kernels of package gridding, whose kernels.go
// says what each one does.
package main

import (
	"github.com/mmcloughlin/avo/operand"

	"github.com/visage/visage/internal/simd/emit"
)

// These repeat constants of package gridding, which cannot be imported before
// its kernels exist. Its tests fail if they differ.
const (
	minSupport, maxSupport  = 3, 8
	tileBits                = 5
	tapTerms                = 10
	tapStrideBytes          = 4 * 2 * blockSamples
	fullBlock, blockSamples = 64, 96
	binBits, lookahead      = 14, 12
	binSlots                = 16
)

func main() {
	emit.Generate("gridding", func(w emit.Width) {
		evaluateTaps(w)
		evaluateWeights(w)
		expand(w)
		contract(w)
		for support := minSupport; support <= maxSupport; support++ {
			spread(w, support)
			gather(w, support)
		}
		addPlane(w)
		makePlane(w)
		correct(w)
		combine(w, "add", func(dst operand.Mem, src emit.Vec) emit.Vec { return w.Add(src, dst) })
		combine(w, "copy", func(_ operand.Mem, src emit.Vec) emit.Vec { return src })
		if w == emit.AVX2 {
			keyRows(w)
			dropKeys(w)
			take(w, "load")
			take(w, "aim")
			flatKernels(w)
		}
	})
}

// combine replaces each vector of dst by a function of it and of src.
func combine(w emit.Width, name string, result func(dst operand.Mem, src emit.Vec) emit.Vec) {
	w.Func(name, "func(dst, src []float32)")
	dst, src, n := emit.Base("dst"), emit.Base("src"), emit.Len("src")
	emit.Loop(n, 2*w.Lanes, func() {
		for i := range 2 {
			w.Store(result(w.At(dst, i), w.Load(w.At(src, i))), w.At(dst, i))
		}
		emit.Advance(2*w.Bytes(), dst, src)
	})
	w.Return()
}
