package gridding

import (
	"slices"
	"sort"

	"github.com/visage/visage/internal/parallel"
)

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
