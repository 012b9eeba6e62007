// Command gen writes the vector kernels of package gridding, whose kernels.go
// says what each one does.
package main

import "github.com/visage/visage/internal/simd/emit"

// These repeat constants of package gridding, which cannot be imported before
// its kernels exist. Its tests fail if they differ.
const (
	minSupport, maxSupport = 3, 8
	tileBits               = 5
	tapTerms               = 10
	tapStrideBytes         = 4 * 2 * 64
	binSlots               = 16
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
		add(w)
		if w == emit.AVX2 {
			placeRows(w)
		}
	})
}

func add(w emit.Width) {
	w.Func("add", "func(dst, src []float32)")
	dst, src, n := emit.Base("dst"), emit.Base("src"), emit.Len("src")
	emit.Loop(n, w.Lanes, func() {
		w.Store(w.Add(w.Load(w.At(dst, 0)), w.At(src, 0)), w.At(dst, 0))
		emit.Advance(w.Bytes(), dst, src)
	})
	w.Return()
}
