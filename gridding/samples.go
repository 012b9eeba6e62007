package gridding

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/uvdata"
)

const (
	// The oversampled grid is cut into square tiles, which fit the cache.
	tileBits = 5
	tileSide = 1 << tileBits
	// cellShift is the number of bits below the cell in a position within a tile.
	cellShift = 32 - tileBits
	// maxSamples leaves a sample's index room for one more bit.
	maxSamples = math.MaxInt32
	// chunkSamples is the work that one goroutine takes at a time.
	chunkSamples = 1 << 15
	// overread is how many samples past the last a kernel may load.
	overread = 16
)

// samples holds the positions of a plan's samples, sorted by tile, then by bin
// of w, then as given. Each is mirrored, if need be, to w ≥ 0, or on a flat sky
// to v ≥ 0; that conjugates its value.
type samples struct {
	uv     [][2]uint32 // within the tile: the first cell of the window, and the fraction
	depths []depth
	starts bandStarts
}

type depth struct {
	w      uint32 // the bin and the fraction; see wTerm.binShift
	source uint32 // twice the index through all bands, plus 1 if mirrored
}

// extent is the number of samples, and their largest |u|, |v| and |w| in wavelengths.
type extent struct {
	samples int
	u, v, w float64
}

// usable returns the weights that decide which samples of a row count, or nil if all do.
func usable(band *uvdata.Band, row int, flagged bool) []float32 {
	if flagged || band.Weight == nil {
		return nil
	}
	return band.Weight[row*len(band.Freq):][:len(band.Freq)]
}

// measure checks bands, and returns their extent. It counts whole rows.
func measure(bands []uvdata.Band, flagged bool) (extent, error) {
	var e extent
	total := 0
	for b := range bands {
		band, size := &bands[b], len(bands[b].Rows)*len(bands[b].Freq)
		if band.Weight != nil && len(band.Weight) != size {
			return e, fmt.Errorf("band %d has %d weights for %d rows of %d channels", b, len(band.Weight), len(band.Rows), len(band.Freq))
		}
		if total += size; total > maxSamples {
			return e, fmt.Errorf("there are over %d visibilities: average them, or select fewer", maxSamples)
		}
		if size == 0 {
			continue
		}
		perMetre := slices.Max(band.Freq) / uvdata.SpeedOfLight
		if !(slices.Min(band.Freq) > 0) || math.IsInf(perMetre, 0) {
			return e, fmt.Errorf("band %d has a frequency that is not positive and finite", b)
		}
		for r := range band.Rows {
			if weights := usable(band, r, flagged); weights != nil && !slices.ContainsFunc(weights, func(w float32) bool { return w > 0 }) {
				continue
			}
			u, v, w := math.Abs(band.Rows[r].U)*perMetre, math.Abs(band.Rows[r].V)*perMetre, math.Abs(band.Rows[r].W)*perMetre
			if !(u+v+w <= math.MaxFloat64) {
				return e, fmt.Errorf("row %d of band %d has a uvw that is not finite: flag it", r, b)
			}
			e = extent{e.samples + len(band.Freq), max(e.u, u), max(e.v, v), max(e.w, w)}
		}
	}
	return e, nil
}

func (l *layout) tilesU() int { return (l.sizeU + tileSide - 1) / tileSide }
func (l *layout) tilesV() int { return (l.sizeV + tileSide - 1) / tileSide }

// axis places samples along u or v, in fixed point. The grid is periodic, so
// those beyond its Nyquist limit wrap round, as they do in the direct sum.
type axis struct {
	perMetreHz float64 // in turns of the grid, times 2^turnBits
	back       int64   // from a sample to the start of its window, likewise
	size       uint64
}

const turnBits = 40

func newAxis(size, support int, cell float64) axis {
	const one = 1 << turnBits
	return axis{one * cell / uvdata.SpeedOfLight, int64(math.Round(one * (float64(support)/2 - 1) / float64(size))), uint64(size)}
}

// place returns the tile and the position within it.
func (a axis) place(turns float64) (tile int, position uint32) {
	cells := uint64(int64(turns)-a.back) % (1 << turnBits) * a.size
	return int(cells >> (turnBits + tileBits)), uint32(cells >> (turnBits - cellShift))
}

// sortSamples fills p.samples by a counting sort, and returns where each tile starts.
func (p *Plan) sortSamples(flagged bool) []int {
	p.starts = newBandStarts(p.bands)
	tiles, shares := p.tilesU()*p.tilesV(), parallel.Workers()
	next := make([][]uint32, shares)
	parallel.For(shares, func(_, share int) {
		next[share] = make([]uint32, tiles)
		p.placeShare(share, shares, flagged, next[share])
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
	parallel.For(shares, func(_, share int) { p.placeShare(share, shares, flagged, next[share]) })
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

// placeShare advances next for the tile of each sample in one share of the
// rows. Once the plan has room for them, it also stores the samples there.
func (p *Plan) placeShare(share, shares int, flagged bool, next []uint32) {
	// x grows to the west, against u.
	alongU := newAxis(p.sizeU, p.kernel.support, -float64(p.grid.Cell))
	alongV := newAxis(p.sizeV, p.kernel.support, float64(p.grid.Cell))
	wPerMetreHz := 0.0
	if p.w.binWidth > 0 {
		wPerMetreHz = math.Ldexp(1/(p.w.binWidth*uvdata.SpeedOfLight), int(p.w.binShift()))
	}
	all := p.starts.of[len(p.bands)]
	tilesU, uv, depths := p.tilesU(), p.uv, p.depths
	for b := range p.bands {
		band, channels := &p.bands[b], max(1, len(p.bands[b].Freq))
		rowAt := func(share int) int {
			return min(len(band.Rows), max(0, all*share/shares-p.starts.of[b])/channels)
		}
		for r, end := rowAt(share), rowAt(share+1); r < end; r++ {
			row, weights, source := &band.Rows[r], usable(band, r, flagged), uint32(2*(p.starts.of[b]+r*channels))
			u, v, w := row.U*alongU.perMetreHz, row.V*alongV.perMetreHz, row.W*wPerMetreHz
			if w < 0 || w == 0 && v < 0 {
				u, v, w, source = -u, -v, -w, source+1
			}
			for c, freq := range band.Freq {
				if c < len(weights) && !(weights[c] > 0) {
					continue
				}
				tileU, atU := alongU.place(u * freq)
				tileV, atV := alongV.place(v * freq)
				slot := &next[tileV*tilesU+tileU]
				i := int(*slot)
				*slot++
				if i < len(uv) {
					uv[i], depths[i] = [2]uint32{atU, atV}, depth{uint32(int64(w * freq)), source + uint32(2*c)}
				}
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

// group is the planes that are gridded together, one in each pair of lanes.
type group struct {
	steps   []int32   // of each plane; see wTerm
	weights []float32 // see wTerm.weightTable
	jobs    []job     // job i owns patch i
	columns []column  // the strips of v that the patches touch, in order
}

// job is a range of samples in one tile.
type job struct{ tile, lo, hi int }

// column lists the parts of patches that lie in one strip of v.
type column struct {
	strip  int
	pieces []piece
}

// piece is a strip of a patch: its place in the first plane, and its first u.
type piece struct{ offset, u int }

// formGroups hands each group of planes the samples that weigh on it, and drops
// the groups that get none.
func (p *Plan) formGroups(tileStarts []int) []group {
	together, shift := p.lanes/2, p.w.binShift()
	groups := make([]group, (p.w.planes()+together-1)/together)
	for tile := range len(tileStarts) - 1 {
		start := tileStarts[tile]
		depths := p.depths[start:tileStarts[tile+1]]
		if len(depths) == 0 {
			continue
		}
		bin := func(i int) int { return int(depths[i].w >> shift) }
		firstIn := func(b int) int { return start + sort.Search(len(depths), func(i int) bool { return bin(i) >= b }) }
		for g := bin(0) / together; g <= (bin(len(depths)-1)+p.w.support-1)/together; g++ {
			for lo, hi := firstIn(g*together-p.w.support+1), firstIn((g+1)*together); lo < hi; lo += chunkSamples {
				groups[g].jobs = append(groups[g].jobs, job{tile, lo, min(hi, lo+chunkSamples)})
			}
		}
	}
	polynomials := p.w.weightPolynomials()
	parallel.For(len(groups), func(_, i int) {
		if g := &groups[i]; len(g.jobs) > 0 {
			for k := i * together; k < min(p.w.planes(), (i+1)*together); k++ {
				g.steps = append(g.steps, p.w.stepsOf(k))
			}
			g.weights = p.w.weightTable(i*together, p.lanes, polynomials)
			g.columns = p.columnsOf(g.jobs)
		}
	})
	return slices.DeleteFunc(groups, func(g group) bool { return len(g.jobs) == 0 })
}

func (p *Plan) columnsOf(jobs []job) []column {
	columns := make([]column, p.sizeV/p.lanes)
	for i, j := range jobs {
		u, v := j.tile%p.tilesU()*tileSide, j.tile/p.tilesU()*tileSide
		for s := range p.patchStrips() {
			strip := (v/p.lanes + s) % len(columns)
			columns[strip].strip = strip
			columns[strip].pieces = append(columns[strip].pieces, piece{i*p.patchSize() + s*p.pieceSize(), u})
		}
	}
	return slices.DeleteFunc(columns, func(c column) bool { return len(c.pieces) == 0 })
}
