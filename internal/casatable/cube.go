package casatable

import (
	"slices"

	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/memory"
)

// cube is one hypercube of a tiled manager. Its tiles, and the values in each,
// are in order with the first axis fastest. Tiles at the edges are padded.
type cube struct {
	file               *file // nil where cells have no value
	fileNumber, offset int   // the offset is of this column's part of the first tile
	cell, tile         []int // with the row axis, until layOut takes it off
	rows, tileRows     int
	tileBytes          int // of all the columns that share it
	tilesPerCell       int
	// lineAxis is the first axis on which a tile is not as long as the cell. Up
	// to and along it, a tile's values are next to each other in the cell too.
	lineAxis int
}

// layOut works out where a column's values lie, and checks that the file holds them all.
func (q *cube) layOut(c *Column, sharers []*Column) error {
	if len(q.tile) != len(q.cell) || slices.Contains(q.tile, 0) {
		return damaged(q.file.name, "has tiles of no possible shape")
	}
	start, values, axes := q.offset, product(q.tile...), len(q.cell)-1
	for _, sharer := range sharers {
		if sharer == c {
			q.offset += q.tileBytes
		}
		q.tileBytes = product(q.tileBytes + sharer.kind.stored(values))
	}
	q.cell, q.rows, q.tile, q.tileRows = q.cell[:axes], q.cell[axes], q.tile[:axes], q.tile[axes]
	q.tilesPerCell = 1
	for axis := range axes {
		q.tilesPerCell = product(q.tilesPerCell, q.tilesAlong(axis))
	}
	for q.lineAxis < axes && q.tile[q.lineAxis] == q.cell[q.lineAxis] {
		q.lineAxis++
	}
	return q.file.check(start, product(q.tilesPerCell, ints.CeilDiv(q.rows, q.tileRows), q.tileBytes))
}

func (q *cube) tilesAlong(axis int) int { return ints.CeilDiv(q.cell[axis], q.tile[axis]) }

// read fills dst with the cells from a place on, which lie in one layer of tiles.
func (q *cube) read(c *Cursor, kind dataType, place, rows int, dst []byte) error {
	offset, values := q.offset+place/q.tileRows*q.tilesPerCell*q.tileBytes, product(q.tile...)
	index := place % q.tileRows * values
	if q.lineAxis == len(q.cell) {
		return c.values(q.file, kind, offset, index, dst)
	}
	c.tile = memory.Resized(c.tile, rows*values*kind.size())
	for tile := range q.tilesPerCell {
		if err := c.values(q.file, kind, offset+tile*q.tileBytes, index, c.tile); err != nil {
			return err
		}
		q.scatter(dst, c.tile, tile, rows, kind.size())
	}
	return nil
}

// scatter copies some rows of one tile to their places in the cells, a line at a time.
func (q *cube) scatter(cells, values []byte, tile, rows, size int) {
	var corner [maxAxes]int
	for axis := range q.cell {
		corner[axis], tile = tile%q.tilesAlong(axis)*q.tile[axis], tile/q.tilesAlong(axis)
	}
	along := q.lineAxis
	step := size * product(q.cell[:along]...)
	length := step * min(q.tile[along], q.cell[along]-corner[along])
	cellBytes, tileBytes := len(cells)/rows, len(values)/rows
lines:
	for line := range product(q.tile[along+1:]...) {
		to, stride, rest := step*corner[along], step*q.cell[along], line
		for axis := along + 1; axis < len(q.cell); axis++ {
			position := corner[axis] + rest%q.tile[axis]
			if position >= q.cell[axis] {
				continue lines
			}
			to, stride, rest = to+position*stride, stride*q.cell[axis], rest/q.tile[axis]
		}
		from := line * step * q.tile[along]
		for row := range rows {
			copy(cells[to+row*cellBytes:][:length], values[from+row*tileBytes:])
		}
	}
}
