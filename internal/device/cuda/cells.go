package cuda

import (
	"math"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
)

const (
	tileWidth   = 8
	channelTile = 16 // channels on a side of one matrix product
)

// cellLayer is a layer as the matrix product of kernels/cells.cuh.
type cellLayer struct {
	device.Conv
	side, in, out int // of the product: 3×3 or 1×1 cells, and a cell's channels
}

func cellsOf(c device.Conv) cellLayer {
	switch c.Stencil {
	case device.Down:
		return cellLayer{c, 1, 4 * c.In, c.Out}
	case device.Up:
		return cellLayer{c, 1, c.In, 4 * c.Out}
	default:
		return cellLayer{c, 3, c.In, c.Out}
	}
}

func (l cellLayer) halo() int { return l.side / 2 }

// with adds the layer's own macros to those of a kernel.
func (l cellLayer) with(macros defines) defines {
	macros["STENCIL"], macros["IN"], macros["OUT"] = int(l.Stencil), l.In, l.Out
	return macros
}

// tileBytes mirrors Tile::BYTES.
func tileBytes(channels, rows, halo int) int {
	return (rows + 2*halo) * (tileWidth + 2*halo) * (2*channels + 16)
}

// stack mirrors Stack.
type stack struct {
	Reciprocal                   uint64
	Batch, Height, Width, Across uint32
}

// stack describes the cells of an input of shape s, and counts their tiles.
func (l cellLayer) stack(s device.Shape, tileRows int) (stack, int) {
	if l.Stencil == device.Down {
		s = l.Output(s)
	}
	across := ints.CeilDiv(s.Width, tileWidth)
	tiles := across * ints.CeilDiv(s.Batch*(s.Height+l.halo())-l.halo(), tileRows)
	// No card holds 2³¹ cells.
	return stack{math.MaxUint64/uint64(s.Height+1) + 1, uint32(s.Batch), uint32(s.Height), uint32(s.Width), uint32(across)}, tiles
}

// largestDivisor returns the largest divisor of n that is at most limit.
func largestDivisor(n, limit int) int {
	for n%limit != 0 {
		limit--
	}
	return limit
}
