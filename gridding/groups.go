package gridding

import (
	"slices"
	"sort"

	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/parallel"
)

// group is the planes that are gridded together, one in each pair of lanes.
type group struct {
	steps   []int32   // of each plane; see wTerm
	weights []float32 // see wTerm.weightTable
	jobs    [][]job   // by batch; no two in one batch share a patch
	patches []int     // the tile of each
	columns []column  // the strips of v that the patches touch, in order

	patchesOf map[int][]int // by tile, while the jobs are added
}

// job is some runs in one tile.
type job struct {
	runs  []run
	patch int
	first bool // no earlier job has its patch
}

// column lists the parts of patches that lie in one strip of v.
type column struct {
	strip  int
	pieces []piece
}

// piece is a strip of a patch: its place in the first plane, and its first u.
type piece struct{ offset, u int }

// formGroups sorts the samples, hands each group of planes those that weigh on
// it, and drops the groups that get none.
func (p *Plan) formGroups(flagged bool) ([]group, error) {
	together := p.lanes / 2
	groups := make([]group, ints.CeilDiv(p.w.planes(), together))
	for _, chunks := range batchesOf(p.chunks, batchSamples(p.grid.Len())) {
		b, err := p.sortBatch(chunks, flagged)
		if err != nil {
			return nil, err
		}
		p.samples += b.samples
		p.addJobs(groups, b)
	}
	polynomials := p.w.weightPolynomials()
	parallel.For(len(groups), func(_, i int) {
		if g := &groups[i]; len(g.jobs) > 0 {
			for k := i * together; k < min(p.w.planes(), (i+1)*together); k++ {
				g.steps = append(g.steps, p.w.stepsOf(k))
			}
			g.weights = p.w.weightTable(i*together, p.lanes, polynomials)
			g.columns, g.patchesOf = p.columnsOf(g.patches), nil
		}
	})
	return slices.DeleteFunc(groups, func(g group) bool { return len(g.jobs) == 0 }), nil
}

func (p *Plan) addJobs(groups []group, b batch) {
	together, jobs := p.lanes/2, make([][]job, len(groups))
	jobRuns := int(chunkSamples * int64(len(b.runs)) / int64(max(1, b.samples)))
	for tile := range len(b.tileStarts) - 1 {
		runs := b.runs[b.tileStarts[tile]:b.tileStarts[tile+1]]
		if len(runs) == 0 {
			continue
		}
		firstIn := func(bin int) int { return sort.Search(len(runs), func(i int) bool { return runs[i].bin() >= bin }) }
		for g := runs[0].bin() / together; g <= (runs[len(runs)-1].bin()+p.w.support-1)/together; g++ {
			for k, lo, hi := 0, firstIn(g*together-p.w.support+1), firstIn((g+1)*together); lo < hi; k, lo = k+1, lo+jobRuns {
				patch, first := groups[g].patch(tile, k)
				jobs[g] = append(jobs[g], job{runs[lo:min(hi, lo+jobRuns)], patch, first})
			}
		}
	}
	for g := range groups {
		if len(jobs[g]) > 0 {
			groups[g].jobs = append(groups[g].jobs, slices.Clone(jobs[g]))
		}
	}
}

// patch returns the k-th patch of a tile, which it adds if that is new.
func (g *group) patch(tile, k int) (patch int, added bool) {
	if known := g.patchesOf[tile]; k < len(known) {
		return known[k], false
	}
	if g.patchesOf == nil {
		g.patchesOf = map[int][]int{}
	}
	g.patchesOf[tile], g.patches = append(g.patchesOf[tile], len(g.patches)), append(g.patches, tile)
	return len(g.patches) - 1, true
}

func (p *Plan) columnsOf(patches []int) []column {
	columns := make([]column, p.sizeV/p.lanes)
	for i, tile := range patches {
		u, v := tile%p.tilesU()*tileSide, tile/p.tilesU()*tileSide
		for s := range p.patchStrips() {
			strip := (v/p.lanes + s) % len(columns)
			columns[strip].strip = strip
			columns[strip].pieces = append(columns[strip].pieces, piece{i*p.patchSize() + s*p.pieceSize(), u})
		}
	}
	return slices.DeleteFunc(columns, func(c column) bool { return len(c.pieces) == 0 })
}
