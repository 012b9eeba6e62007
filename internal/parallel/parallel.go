// Package parallel spreads loops over the cores that GOMAXPROCS allows.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/visage/visage/internal/ints"
)

// Workers is the most goroutines that For uses.
func Workers() int { return runtime.GOMAXPROCS(0) }

// For calls body once for each i in [0, n), handing out indices in order.
// Calls with the same worker, which is below Workers(), never overlap, so it
// can index scratch space.
func For(n int, body func(worker, i int)) {
	var next atomic.Int64
	work := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			body(worker, i)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < min(Workers(), n); worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
}

// Chunks covers [0, n) with ranges [lo, hi) of the given size. The ranges do
// not depend on the number of workers.
func Chunks(n, size int, body func(worker, lo, hi int)) {
	For(ints.CeilDiv(n, size), func(worker, i int) { body(worker, i*size, min(n, (i+1)*size)) })
}
