package memory

import (
	"slices"
	"sync"
	"time"
	"unsafe"
)

// Steps that take turns, such as gridding and CLEAN's minor cycles, borrow
// their working memory from one pool. A job then holds the most that any step
// needs, not the sum, and pays only once to touch it.

const (
	// regionBytes is the least address space that the pool reserves at a time.
	// Only the pages that are touched take memory.
	regionBytes = 1 << 30
	// idleTime is how long the pool keeps memory that nobody uses.
	idleTime = time.Second
)

// region is memory to lend, and the parts of it that are out, in order.
type region struct {
	bytes   []byte
	release func()
	lent    []span
}

type span struct{ lo, hi int }

var pool struct {
	sync.Mutex
	regions []*region
	idle    *time.Timer
}

// A Loan is a set of borrowed arrays, for use by one goroutine at a time. The
// zero value holds none.
type Loan struct{ parts []part }

type part struct {
	*region
	span
}

// Borrow returns n values with any contents, which start on a cache line. T
// must hold no pointers, and nothing may touch them after [Loan.Return].
func Borrow[T any](l *Loan, n int) []T {
	size := (n*int(unsafe.Sizeof(*new(T)))/cacheLine + 1) * cacheLine
	pool.Lock()
	defer pool.Unlock()
	for i := 0; ; i++ {
		if i == len(pool.regions) {
			bytes, release := reserve(size)
			pool.regions = append(pool.regions, &region{bytes: bytes, release: release})
		}
		if taken, ok := pool.regions[i].lend(size); ok {
			l.parts = append(l.parts, part{pool.regions[i], taken})
			return unsafe.Slice((*T)(unsafe.Pointer(&pool.regions[i].bytes[taken.lo])), n)
		}
	}
}

// lend takes the lowest gap that fits, whose pages are the likeliest to be there.
func (r *region) lend(size int) (span, bool) {
	at, i := 0, 0
	for ; i < len(r.lent) && r.lent[i].lo-at < size; i++ {
		at = r.lent[i].hi
	}
	if at+size > len(r.bytes) {
		return span{}, false
	}
	r.lent = slices.Insert(r.lent, i, span{at, at + size})
	return r.lent[i], true
}

// Return gives back all of the loan's arrays.
func (l *Loan) Return() {
	pool.Lock()
	defer pool.Unlock()
	for _, p := range l.parts {
		p.lent = slices.DeleteFunc(p.lent, func(s span) bool { return s == p.span })
	}
	l.parts = l.parts[:0]
	if pool.idle == nil {
		pool.idle = time.AfterFunc(idleTime, Trim)
	}
	pool.idle.Reset(idleTime)
}

// Trim hands the pool's unused memory back to the system. That also happens by
// itself, a moment after the last loan.
func Trim() {
	pool.Lock()
	defer pool.Unlock()
	pool.regions = slices.DeleteFunc(pool.regions, func(r *region) bool {
		if len(r.lent) == 0 {
			r.release()
		}
		return len(r.lent) == 0
	})
}

// reserveOnHeap serves where address space cannot be had without memory.
func reserveOnHeap(size int) (bytes []byte, release func()) { return Make[byte](size), func() {} }
