package gridding

import (
	"math"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/uvdata"
)

// A batch is a stretch of the data that is gridded before the next is touched,
// so the rest may lie on disk. Its runs are sorted by tile, then by bin of w,
// then as given.
type batch struct {
	runs       []run
	tileStarts []int
	samples    int
}

// leastBatch is in samples. Only tests change it.
var leastBatch = 1 << 21

const (
	rowSamples = 3 // a row takes as much memory as this many
	// batchPixels pixels allow one more sample, since each batch visits its tiles anew.
	batchPixels = 4
)

func batchSamples(pixels int) int { return max(leastBatch, pixels/batchPixels) }

// StreamingMemory is the least that data cached on disk should have, for an image
// of so many pixels: room for two batches, with their weights and residuals.
func StreamingMemory(pixels int) uvdata.Bytes {
	return 2 * uvdata.ImagingBytes(0, batchSamples(pixels))
}

// batchesOf cuts chunks into the fewest stretches of about equal size.
func batchesOf(chunks []chunk, most int) (batches [][]chunk) {
	size := func(c chunk) int { return (c.hi - c.lo) * (c.channels + rowSamples) }
	total := 0
	for _, c := range chunks {
		total += size(c)
	}
	each, first, done := total/(total/most+1), 0, 0
	for i, c := range chunks {
		if done += size(c); done > each || i == len(chunks)-1 {
			batches, first, done = append(batches, chunks[first:i+1]), i+1, 0
		}
	}
	return batches
}

// A cutter cuts chunks into runs, and keeps them until they are sorted.
type cutter struct {
	*Plan
	flagged bool
	keys    []uint64
	runs    []run
	tiles   []uint32 // of each run
	next    []uint32 // by tile: the number of runs, and then where the next goes
	samples int
}

// sortBatch is a counting sort, in which each core takes a share of the chunks.
func (p *Plan) sortBatch(chunks []chunk, flagged bool) (b batch, err error) {
	var loan memory.Loan
	defer loan.Return()
	tiles, cutters := p.tilesU()*p.tilesV(), make([]cutter, min(len(chunks), parallel.Workers()))
	share := func(i int) []chunk { return chunks[len(chunks)*i/len(cutters) : len(chunks)*(i+1)/len(cutters)] }
	for i := range cutters {
		most, widest := 0, 0
		for _, c := range share(i) {
			most, widest = most+(c.hi-c.lo)*c.channels, max(widest, c.channels)
		}
		cutters[i] = cutter{
			Plan: p, flagged: flagged, keys: memory.Borrow[uint64](&loan, max(widest, keysAtOnce)), next: memory.Borrow[uint32](&loan, tiles),
			runs: memory.Borrow[run](&loan, most)[:0], tiles: memory.Borrow[uint32](&loan, most)[:0],
		}
	}
	parallel.For(len(cutters), func(_, i int) {
		mine := cutters[i] // a copy, which shares no cache line
		clear(mine.next)
		for _, c := range share(i) {
			mine.cut(c)
		}
		cutters[i] = mine
	})
	b.tileStarts = make([]int, tiles+1)
	for tile := range tiles {
		at := uint32(b.tileStarts[tile])
		for i := range cutters {
			cutters[i].next[tile], at = at, at+cutters[i].next[tile]
		}
		b.tileStarts[tile+1] = int(at)
	}
	if b.runs, err = memory.MakeFor[run](p, p.cache, b.tileStarts[tiles]+lookahead); err != nil {
		return b, err
	}
	parallel.For(len(cutters), func(_, i int) {
		runs, next := cutters[i].runs, cutters[i].next
		for k, tile := range cutters[i].tiles {
			b.runs[next[tile]] = runs[k]
			next[tile]++
		}
	})
	for i := range cutters {
		b.samples += cutters[i].samples
	}
	if p.w.bins > 1 {
		sorters := make([]binSorter, parallel.Workers())
		parallel.Chunks(tiles, 8, func(worker, first, last int) {
			for tile := first; tile < last; tile++ {
				sorters[worker].sort(b.runs[b.tileStarts[tile]:b.tileStarts[tile+1]])
			}
		})
	}
	return b, nil
}

const (
	keysAtOnce = 512
	// dropped is the key of a sample that is left out.
	dropped = math.MaxUint64
)

// cut appends a chunk's runs.
func (t *cutter) cut(c chunk) {
	band, tilesU := &t.bands[c.band], uint32(t.tilesU())
	for lo, step := c.lo, max(1, keysAtOnce/c.channels); lo < c.hi; lo += step {
		rows := band.Rows[lo:min(c.hi, lo+step)]
		keys := t.keys[:len(rows)*c.channels]
		t.keyRows(keys, &rows[0].U, len(rows), band.Freq, &t.frame.perMetreHz[0], int(t.w.binShift()))
		if !t.flagged && band.Weight != nil {
			t.dropKeys(keys, band.Weight[lo*c.channels:][:len(keys)])
		}
		for r := range rows {
			row, mirrored := keys[r*c.channels:][:c.channels], t.frame.mirrors(&rows[r])
			for first := 0; first < len(row); {
				key, end, most := row[first], first+1, row[:min(len(row), first+longestRun)]
				for end < len(most) && most[end] == key {
					end++
				}
				if key != dropped {
					tile := uint32(uint16(key>>16))*tilesU + uint32(uint16(key))
					t.runs = append(t.runs, run{uint32(lo + r), uint32(c.band)<<binBits | uint32(uint16(key>>32)), uint32(first<<8|(end-first)<<1) | mirrored})
					t.tiles = append(t.tiles, tile)
					t.next[tile]++
					t.samples += end - first
				}
				first = end
			}
		}
	}
}

// binSorter is the memory for a stable sort of one tile by bin.
type binSorter struct {
	runs []run
	next []int32
}

func (s *binSorter) sort(runs []run) {
	low, high := math.MaxInt, 0
	for _, r := range runs {
		low, high = min(low, r.bin()), max(high, r.bin())
	}
	if low >= high {
		return
	}
	s.runs, s.next = append(s.runs[:0], runs...), append(s.next[:0], make([]int32, high-low+2)...)
	next := s.next
	for _, r := range runs {
		next[r.bin()-low+1]++
	}
	for bin := 1; bin < len(next); bin++ {
		next[bin] += next[bin-1]
	}
	for _, r := range s.runs {
		slot := &next[r.bin()-low]
		runs[*slot] = r
		*slot++
	}
}
