package gridding

import (
	"math"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/uvdata"
)

// sortSamples fills p.samples by a counting sort, and returns where each tile starts.
func (p *Plan) sortSamples(flagged bool) []int {
	p.starts = newBandStarts(p.bands)
	tiles, shares := p.tilesU()*p.tilesV(), parallel.Workers()
	next := make([][]uint32, shares)
	parallel.For(shares, func(_, share int) {
		next[share] = make([]uint32, tiles)
		p.eachBlock(share, shares, flagged, func(b *placedBlock) { b.count(next[share]) })
	})
	tileStarts := make([]int, tiles+1)
	for tile := range tiles {
		at := uint32(tileStarts[tile])
		for _, counts := range next {
			counts[tile], at = at, at+counts[tile]
		}
		tileStarts[tile+1] = int(at)
	}
	p.starts.total = tileStarts[tiles]
	p.uv, p.depths = memory.Make[[2]uint32](p.Len()+overread), memory.Make[depth](p.Len()+overread)
	parallel.For(shares, func(_, share int) {
		p.eachBlock(share, shares, flagged, func(b *placedBlock) { b.store(next[share], p.uv, p.depths) })
	})
	if p.w.bins > 1 {
		sorters := make([]binSorter, parallel.Workers())
		parallel.Chunks(tiles, 8, func(worker, first, last int) {
			for tile := first; tile < last; tile++ {
				lo, hi := tileStarts[tile], tileStarts[tile+1]
				sorters[worker].sort(p.uv[lo:hi], p.depths[lo:hi], p.w.binShift())
			}
		})
	}
	return tileStarts
}

// frame turns coordinates along u, v and w into fixed point:
//
//	scale · fraction(coordinate·frequency + shift)
//
// The grid is periodic, so samples beyond its Nyquist limit wrap round, as they
// do in the direct sum.
type frame struct{ shift, scale [4]float64 }

// place is a sample's fixed-point coordinates, each plus 2⁵² as a float64, so
// that its low word is the position within a tile and the next bits the tile.
type place [4]uint64

// placedBlock is the places of some whole rows of a band.
type placedBlock struct {
	places   []place
	weights  []float32 // that decide which count; nil if all do
	mirrored []uint32  // 1 or 0, by row
	first    uint32    // the index through all bands
	channels int
	tilesU   uint32
}

// eachBlock places one share of the rows.
func (p *Plan) eachBlock(share, shares int, flagged bool, visit func(b *placedBlock)) {
	const blockPlaces = 256
	var f frame
	for axis, size := range []int{p.sizeU, p.sizeV} {
		f.shift[axis] = (1 - float64(p.kernel.support)/2) / float64(size) // to the window's first cell
		f.scale[axis] = float64(size)*(1<<cellShift) - 1                  // less 1, never to round up to the end
	}
	f.scale[2] = 1 << 32
	perMetreHz, perMetreHzW := float64(p.grid.Cell)/uvdata.SpeedOfLight, 0.0
	if p.w.binWidth > 0 {
		perMetreHzW = math.Ldexp(1/(p.w.binWidth*uvdata.SpeedOfLight), int(p.w.binShift())-32)
	}
	most := blockPlaces
	for _, band := range p.bands {
		most = max(most, len(band.Freq))
	}
	coordinates, places := memory.Make[[4]float64](blockPlaces), memory.Make[place](most)
	block := placedBlock{mirrored: make([]uint32, blockPlaces), tilesU: uint32(p.tilesU())}

	for b, band := range p.bands {
		channels := max(1, len(band.Freq))
		rowAt := func(share int) int {
			return min(len(band.Rows), max(0, p.starts.of[len(p.bands)]*share/shares-p.starts.of[b])/channels)
		}
		for lo, end, step := rowAt(share), rowAt(share+1), max(1, blockPlaces/channels); lo < end && len(band.Freq) > 0; lo += step {
			rows := band.Rows[lo:min(end, lo+step)]
			for r := range rows {
				u, v, w := -rows[r].U*perMetreHz, rows[r].V*perMetreHz, rows[r].W*perMetreHzW // x grows against u
				side := w
				if perMetreHzW == 0 {
					side = v
				}
				sign := math.Copysign(1, side)
				coordinates[r], block.mirrored[r] = [4]float64{sign * u, sign * v, sign * w}, uint32(math.Float64bits(side)>>63)
			}
			block.places, block.weights = places[:len(rows)*channels], nil
			block.first, block.channels = uint32(p.starts.of[b]+lo*channels), channels
			if !flagged && band.Weight != nil {
				block.weights = band.Weight[lo*channels:][:len(block.places)]
			}
			p.placeRows(&places[0][0], coordinates[:len(rows)], band.Freq, &f.shift, &f.scale)
			visit(&block)
		}
	}
}

func (p *place) tile(tilesU uint32) uint32 {
	return uint32(uint16(p[1]>>32))*tilesU + uint32(uint16(p[0]>>32))
}

// count adds up the samples in each tile.
func (b *placedBlock) count(counts []uint32) {
	places, weights, tilesU := b.places, b.weights, b.tilesU
	for i := range places {
		if i >= len(weights) || weights[i] > 0 {
			counts[places[i].tile(tilesU)]++
		}
	}
}

// store puts each sample in its tile's next slot.
func (b *placedBlock) store(next []uint32, uv [][2]uint32, depths []depth) {
	const dropped = math.MaxUint32
	places, weights, tilesU := b.places, b.weights, b.tilesU
	// Two loops, because the counters would wait behind stores that miss the cache.
	for i := range places {
		slot := uint32(dropped)
		if i >= len(weights) || weights[i] > 0 {
			counter := &next[places[i].tile(tilesU)]
			slot = *counter
			*counter++
		}
		places[i][3] = uint64(slot)
	}
	depths = depths[:len(uv)]
	for r, mirrored := range b.mirrored[:len(places)/b.channels] {
		row, source := places[r*b.channels:][:b.channels], 2*(b.first+uint32(r*b.channels))+mirrored
		for c := range row {
			if at := &row[c]; at[3] < uint64(len(uv)) {
				uv[at[3]], depths[at[3]] = [2]uint32{uint32(at[0]), uint32(at[1])}, depth{uint32(at[2]), source + uint32(2*c)}
			}
		}
	}
}

// binSorter is the memory for a stable sort of one tile by bin.
type binSorter struct {
	uv     [][2]uint32
	depths []depth
	next   []int32
}

func (s *binSorter) sort(uv [][2]uint32, depths []depth, shift uint) {
	shift &= 31
	low, high := uint32(math.MaxUint32), uint32(0)
	for _, d := range depths {
		low, high = min(low, d.w>>shift), max(high, d.w>>shift)
	}
	if low >= high {
		return
	}
	s.uv, s.depths = append(s.uv[:0], uv...), append(s.depths[:0], depths...)
	s.next = append(s.next[:0], make([]int32, high-low+2)...)
	next := s.next
	for _, d := range depths {
		next[d.w>>shift-low+1]++
	}
	for bin := 1; bin < len(next); bin++ {
		next[bin] += next[bin-1]
	}
	for i, d := range s.depths {
		slot := &next[d.w>>shift-low]
		uv[*slot], depths[*slot] = s.uv[i], d
		*slot++
	}
}
