package casatable

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"
)

// tiledColumn is a column of a tiled manager, which stacks cells of one shape
// into a cube, with rows on the last axis, and cuts the cube into tiles.
type tiledColumn struct {
	kind  dataType
	cubes []cube
	runs  []tiledRun // rows beyond the last have no value
	size  int        // of its files
}

// tiledRun is the rows from the run before up to end, which lie next to each other in one cube.
type tiledRun struct {
	end, cube int
	shift     int // from a row's number to its place in the cube
}

func openTiled(c *Column) (storage, int, error) {
	f, err := c.file("")
	if err != nil {
		return nil, 0, err
	}
	class := c.manager.class
	d, _ := f.root(0, binary.BigEndian, class)
	if class != "TiledShapeStMan" {
		d.anyObject() // the default tile shape
	}
	s := &tiledColumn{kind: c.kind}
	rows, sharers := s.readCubes(d, c)
	switch class {
	case "TiledColumnStMan":
		s.runs = []tiledRun{{end: rows}}
	case "TiledCellStMan":
		for row := range s.cubes {
			if cube := &s.cubes[row]; len(cube.cell) > 0 {
				cube.cell, cube.tile = append(cube.cell, 1), append(cube.tile, 1)
			}
			s.runs = append(s.runs, tiledRun{row + 1, row, -row})
		}
	default:
		d.anyObject() // the default tile shape
		used, lastRows, cubes, lastPlaces := d.uint32(), d.block(false), d.block(false), d.block(false)
		for i := 0; i < used && d.require(i < min(len(lastRows), len(cubes), len(lastPlaces)), announcesMore); i++ {
			s.runs = append(s.runs, tiledRun{lastRows[i] + 1, cubes[i], lastPlaces[i] - lastRows[i]})
		}
	}
	if !d.require(slices.Contains(sharers, c), "lacks "+c.String()) {
		return nil, 0, *d.err
	}
	if err := s.openCubes(c, sharers); err != nil {
		return nil, 0, err
	}
	start := 0
	for _, run := range s.runs {
		d.require(run.end >= start && run.cube < len(s.cubes) && (s.cubes[run.cube].file == nil ||
			start+run.shift >= 0 && run.end+run.shift <= s.cubes[run.cube].rows), announcesMore)
		start = run.end
	}
	return s, rows, *d.err
}

// readCubes reads the header that all tiled managers share. It returns their
// number of rows, and the columns that share each tile, in their order there.
func (s *tiledColumn) readCubes(outer *decoder, c *Column) (rows int, sharers []*Column) {
	d, version := outer.object("TiledStMan")
	if version >= 2 {
		d.bool() // the byte order again
	}
	wide := version >= 3
	d.uint32()
	rows = d.size(wide)
	d.take(4 * d.count(4)) // the columns' types
	sharers = c.tileSharers(d.string())
	d.size(wide) // cache size
	d.uint32()   // axes
	for files := d.size(wide); files > 0 && d.ok(); files-- {
		if d.bool() {
			fileVersion := d.uint32()
			d.uint32()
			d.size(fileVersion > 1) // its length
		}
	}
	for cubes := d.size(wide); cubes > 0 && d.ok(); cubes-- {
		cubeVersion := d.uint32()
		d.anyObject() // coordinates
		d.take(5)     // whether it can grow, and its axes
		s.cubes = append(s.cubes, cube{cell: d.shape(), tile: d.shape(), fileNumber: d.int32(), offset: d.size(cubeVersion > 1)})
	}
	return rows, sharers
}

// tileSharers puts wide values first, booleans last, and equals in reverse order.
func (c *Column) tileSharers(hypercolumn string) []*Column {
	sharers := slices.Clone(c.manager.columns)
	if names := Keyword[[]string](Keyword[Record](c.table.hypercolumns, "Hypercolumn_"+hypercolumn), "data"); names != nil {
		byName := map[string]*Column{}
		for _, column := range sharers {
			byName[column.Name] = column
		}
		sharers = sharers[:0]
		for _, name := range names {
			if column := byName[name]; column != nil {
				sharers = append(sharers, column)
			}
		}
	}
	slices.SortStableFunc(sharers, func(a, b *Column) int { return cmp.Compare(a.kind.stored(8), b.kind.stored(8)) })
	slices.Reverse(sharers)
	return sharers
}

func (s *tiledColumn) openCubes(c *Column, sharers []*Column) (err error) {
	counted := map[*file]bool{}
	for i := range s.cubes {
		cube := &s.cubes[i]
		if cube.fileNumber < 0 || len(cube.cell) == 0 {
			continue
		}
		if cube.file, err = c.file(fmt.Sprintf("_TSM%d", cube.fileNumber)); err != nil {
			return err
		}
		if !counted[cube.file] {
			counted[cube.file], s.size = true, s.size+cube.file.size
		}
		if err := cube.layOut(c, sharers); err != nil {
			return err
		}
	}
	return nil
}

func (s *tiledColumn) bytes() int { return s.size }

// find returns a row's run and cube, or no cube if the row has no value.
func (s *tiledColumn) find(row int) (tiledRun, *cube) {
	i := sort.Search(len(s.runs), func(i int) bool { return s.runs[i].end > row })
	if i == len(s.runs) || s.cubes[s.runs[i].cube].file == nil {
		return tiledRun{}, nil
	}
	return s.runs[i], &s.cubes[s.runs[i].cube]
}

func (s *tiledColumn) shape(_ *Cursor, row int) ([]int, error) {
	if _, cube := s.find(row); cube != nil {
		return cube.cell, nil
	}
	return nil, nil
}

func (s *tiledColumn) read(c *Cursor, first, rows int, shape []int, dst []byte) error {
	size := len(dst) / rows
	for last := first + rows; first < last; {
		run, cube := s.find(first)
		if cube == nil || !slices.Equal(cube.cell, shape) {
			return errShape
		}
		place := first + run.shift
		n := min(min(run.end, last)-first, cube.tileRows-place%cube.tileRows)
		if err := cube.read(c, s.kind, place, n, dst[:n*size]); err != nil {
			return err
		}
		first, dst = first+n, dst[n*size:]
	}
	return nil
}
