package casatable

import "github.com/visage/visage/internal/memory"

// Run is rows that follow each other.
type Run struct{ First, Rows int }

// ReadRuns is Read for several runs, which must be in rising order. It returns
// their cells, in the memory of buffer if that is large enough.
func ReadRuns[T Value](c *Cursor, column *Column, runs []Run, buffer []T, shape ...int) ([]T, error) {
	cell, rows := product(shape...), 0
	for _, run := range runs {
		rows += run.Rows
	}
	buffer = memory.Resized(buffer, rows*cell)
	if len(runs) > 1 && Is[T](column) && c.readStretch(column, runs, shape, bytesOf(buffer)) {
		return buffer, nil
	}
	dst := buffer
	for _, run := range runs {
		if err := Read(c, column, run.First, dst[:run.Rows*cell], shape...); err != nil {
			return nil, err
		}
		dst = dst[run.Rows*cell:]
	}
	return buffer, nil
}

// readStretch reads the rows between the runs too and drops them, if that is
// faster than finding each run. It gives up if one has another shape.
func (c *Cursor) readStretch(column *Column, runs []Run, shape []int, dst []byte) bool {
	const bytesWorthOneSearch = 512
	first, last, size := runs[0].First, runs[len(runs)-1], product(shape...)*column.kind.size()
	rows := last.First + last.Rows - first
	_, searchesEachRow := column.storage.(*indirectCells)
	if searchesEachRow || rows*size > len(dst)+len(runs)*bytesWorthOneSearch || column.checkRows(first, rows) != nil {
		return false
	}
	c.stretch = memory.Resized(c.stretch, rows*size)
	if column.storage.read(c, first, rows, shape, c.stretch) != nil {
		return false
	}
	for _, run := range runs {
		dst = dst[copy(dst, c.stretch[(run.First-first)*size:][:run.Rows*size]):]
	}
	return true
}
