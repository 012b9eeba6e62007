package clean

import (
	"context"

	"github.com/visage/visage/clean/internal/kernel"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/parallel"
)

// rebound ends a minor cycle whose peak has risen to this multiple of its lowest.
const rebound = 1.5

// A component is one step of CLEAN.
type component struct {
	scale, x, y int32 // x and y count the scale's cells
	flux        float32
}

// A tile holds the candidates in one square of one scale: the blocks with a
// score above the floor of the minor cycle.
type tile struct {
	scale   int
	scores  []float32
	corners []kernel.Corner
	key     kernel.Key
}

// candidates is what a minor cycle works on. A step updates only the tiles
// that its patch reaches, so its cost does not grow with the image.
type candidates struct {
	scales []*scale
	tiles  []tile    // those that are not empty, by scale, row and column
	peaks  []float32 // of each tile, padded to whole blocks
	// starts holds, for each scale and square, the index of the first tile at
	// or after it, and one more entry for the end.
	starts [][]int32
}

func (s *scale) squares() (columns, rows int) {
	return ints.CeilDiv(s.residual.width, s.tileSide()), ints.CeilDiv(s.residual.height, s.tileSide())
}

func gather(scales []*scale, floor float32) *candidates {
	c := &candidates{scales: scales}
	for index, s := range scales {
		columns, rows := s.squares()
		squares := make([]tile, columns*rows)
		parallel.For(len(squares), func(_, i int) { squares[i] = s.gather(i%columns, i/columns, floor) })
		starts := make([]int32, 0, len(squares)+1)
		for _, t := range squares {
			starts = append(starts, int32(len(c.tiles)))
			if t.corners != nil {
				t.scale = index
				c.tiles, c.peaks = append(c.tiles, t), append(c.peaks, float32(t.key))
			}
		}
		c.starts = append(c.starts, append(starts, int32(len(c.tiles))))
	}
	c.peaks = append(c.peaks, make([]float32, kernel.Block-len(c.peaks)%kernel.Block)...)
	return c
}

// gather returns the candidates in one square.
func (s *scale) gather(column, row int, floor float32) (t tile) {
	p, side, least := s.residual, s.tileSide(), kernel.Key(floor/s.weight)
	left, right := column*side, min(p.stride, (column+1)*side)
	for y := row * side; y < min(p.height, (row+1)*side); y++ {
		line := p.pix[y*p.stride:][:right]
		if kernel.Search(line[left:]) < least {
			continue
		}
		for x := left; x < right; x += kernel.Block {
			if kernel.Search(line[x:x+kernel.Block]) >= least {
				t.corners = append(t.corners, kernel.Corner{X: int32(x), Y: int32(y)})
			}
		}
	}
	t.scores = make([]float32, kernel.Block*len(t.corners))
	for b, corner := range t.corners {
		for i, v := range p.pix[int(corner.Y)*p.stride+int(corner.X):][:kernel.Block] {
			t.scores[b*kernel.Block+i] = v * s.weight
		}
	}
	t.key = kernel.Search(t.scores)
	return t
}

// minorCycle takes at most limit components from the scales' residuals, until
// no candidate scores above floor.
func minorCycle(ctx context.Context, p *patches, floor, gain float32, limit int) ([]component, error) {
	c := gather(p.scales, floor)
	var found []component
	_, lowest := kernel.Peak(c.peaks)
	for len(found) < limit {
		best, peak := kernel.Peak(c.peaks)
		if lowest = min(lowest, peak); peak <= floor || peak > rebound*lowest {
			break
		}
		if len(found)%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		t := &c.tiles[best]
		s, i := c.scales[t.scale], t.key.Locate(t.scores)
		corner := t.corners[i/kernel.Block]
		next := component{int32(t.scale), corner.X + int32(i%kernel.Block), corner.Y, gain * t.scores[i] / (s.weight * s.response)}
		c.subtract(next, p)
		found = append(found, next)
	}
	return found, nil
}

// subtract takes a component's response from the candidates of every scale.
func (c *candidates) subtract(from component, p *patches) {
	step := c.scales[from.scale].step
	for index, target := range c.scales {
		starts := c.starts[index]
		if starts[0] == starts[len(starts)-1] {
			continue
		}
		patch := p.between(int(from.scale), index)
		x, y, table := patch.place(int(from.x)*step, int(from.y)*step, target)
		origin := (patch.half-y)*table.stride + patch.half - x
		side := target.tileSide()
		columns, rows := target.squares()
		left, right := max(0, x-patch.reach)/side, min(columns, (x+patch.reach)/side+1)
		for row := max(0, y-patch.reach) / side; row < min(rows, (y+patch.reach)/side+1); row++ {
			for i := starts[row*columns+left]; i < starts[row*columns+right]; i++ {
				t := &c.tiles[i]
				t.key = kernel.Subtract(t.scores, t.corners, table.pix, origin, table.stride, from.flux*target.weight)
				c.peaks[i] = float32(t.key)
			}
		}
	}
}
