package uvdata

import (
	"context"
	"math"
	"sync"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// scanner is one worker's block, and its scratch space for the second hand.
type scanner struct {
	Block
	vis    []complex64
	weight []float32
	sieve  *sieve // nil if every row is selected
}

// scan calls visit for each span, on all cores, and stops at the first error.
func scan(ctx context.Context, reader Reader, spans []Span, progress sky.Progress, visit func(s *scanner, i int) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	const reports = 100
	var mutex sync.Mutex
	done, scanners := 0, make([]scanner, parallel.Workers())
	step := func(worker, i int) {
		if ctx.Err() != nil {
			return
		}
		if scanners[worker].Block == nil {
			scanners[worker].Block = reader.NewBlock()
		}
		if err := visit(&scanners[worker], i); err != nil {
			stop(err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		if done++; (len(spans)-done)%(len(spans)/reports+1) == 0 {
			progress.Report("reading", done, len(spans))
		}
	}
	if reader.Layout().InOrder {
		for i := range spans {
			step(0, i)
		}
	} else {
		parallel.For(len(spans), step)
	}
	return context.Cause(ctx)
}

// stokesI fills vis and weight with one cut of the rows that were just read,
// and sets live for each row that has a usable sample.
func (s *scanner) stokesI(part *cut, rows []Row, vis []complex64, weight []float32, live []bool, counts *Counts) {
	s.Samples(part.position, part.hands[0], part.channels, vis, weight)
	if len(part.hands) == 2 {
		s.vis, s.weight = memory.Resized(s.vis, len(vis)), memory.Resized(s.weight, len(vis))
		s.Samples(part.position, part.hands[1], part.channels, s.vis, s.weight)
	}
	width := len(part.channels)
	for r := range rows {
		row, lo, hi, before := &rows[r], r*width, (r+1)*width, counts.Usable
		removed := 0
		if s.sieve != nil && len(part.hands) == 2 {
			removed = s.sieve.sift(row, part.freq, weight[lo:hi], s.weight[lo:hi])
		} else if s.sieve != nil {
			removed = s.sieve.sift(row, part.freq, weight[lo:hi], weight[lo:hi])
		}
		switch {
		case removed == width:
		case row.Station1 == row.Station2:
			counts.Autocorrelations += width - removed
		case math.IsNaN(row.U * 0 * row.V * row.W):
			counts.NotFinite += width - removed
		case len(part.hands) == 2:
			counts.averageHands(vis[lo:hi], weight[lo:hi], s.vis[lo:hi], s.weight[lo:hi])
			counts.Flagged -= removed
		default:
			counts.keepUsable(vis[lo:hi], weight[lo:hi])
			counts.Flagged -= removed
		}
		if counts.Usable > before {
			live[r] = true
		} else {
			clear(vis[lo:hi])
			clear(weight[lo:hi])
		}
	}
}
