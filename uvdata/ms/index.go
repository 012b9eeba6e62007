package ms

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/visage/visage/internal/casatable"
	"github.com/visage/visage/uvdata"
)

type run = casatable.Run

// appendRun joins a run to the last one if they touch.
func appendRun(runs []run, next run) []run {
	if last := len(runs) - 1; last >= 0 && runs[last].First+runs[last].Rows == next.First {
		runs[last].Rows += next.Rows
		return runs
	}
	return append(runs, next)
}

// group is the rows of one field and one DATA_DESC_ID. A span takes its rows
// from one group, and so stays large where windows alternate row by row.
type group struct {
	field, setup int
	cell         int // values in a row
	span         int // the one being filled, or -1
}

type indexer struct {
	*reader
	*subtables
	cursor casatable.Cursor
	groups map[[2]int32]*group
	setups map[int32]int // by DATA_DESC_ID
	values int           // in the rows so far
}

// index reads the subtables, and sorts all rows into spans.
func (r *reader) index(ctx context.Context, folder fs.FS) error {
	subtables, err := readSubtables(folder)
	if err != nil {
		return err
	}
	subtables.Notes = r.layout.Notes
	r.layout.Header = subtables.Header
	x := &indexer{reader: r, subtables: subtables, groups: map[[2]int32]*group{}, setups: map[int32]int{}}
	const chunk = 8192
	fields, descriptions := make([]int32, chunk), make([]int32, chunk)
	for first := 0; first < r.Rows; first += chunk {
		n := min(chunk, r.Rows-first)
		if err := x.read("FIELD_ID", first, fields[:n]); err != nil {
			return err
		}
		if err := x.read("DATA_DESC_ID", first, descriptions[:n]); err != nil {
			return err
		}
		if err := x.addRows(first, fields[:n], descriptions[:n]); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	if len(r.layout.Setups) > 0 {
		r.layout.Telescope = uvdata.TrueTelescope(x.Telescope, x.Windows[r.layout.Setups[0].Windows[0]].Freq[0])
	}
	return nil
}

// explainEmptyData replaces a fault of the data column, if that was added to the table but never filled.
func (r *reader) explainEmptyData(fault error) error {
	for _, row := range []int{0, r.Rows - 1} {
		if shape, err := new(casatable.Cursor).Shape(r.data, row); shape == nil && err == nil {
			return fmt.Errorf("%w: %v has no value in row %d; fill it, or choose another with --column", uvdata.ErrNoData, r.data, row)
		}
	}
	return fault
}

func (x *indexer) read(name string, first int, dst []int32) error {
	column, err := x.Column(name)
	if err != nil {
		return err
	}
	return casatable.Read(&x.cursor, column, first, dst)
}

func (x *indexer) addRows(first int, fields, descriptions []int32) error {
	for start, end := 0, 0; start < len(fields); start = end {
		for end < len(fields) && fields[end] == fields[start] && descriptions[end] == descriptions[start] {
			end++
		}
		key := [2]int32{fields[start], descriptions[start]}
		g := x.groups[key]
		if g == nil {
			var err error
			if g, err = x.newGroup(int(key[0]), key[1]); err != nil {
				return err
			}
			x.groups[key] = g
		}
		x.values += g.cell * (end - start)
		if err := x.data.CheckRoom(x.values); err != nil {
			return x.explainEmptyData(err)
		}
		x.addRun(g, run{First: first + start, Rows: end - start})
	}
	return nil
}

func (x *indexer) newGroup(field int, description int32) (*group, error) {
	if field < 0 || field >= len(x.Fields) {
		return nil, malformed("rows have FIELD_ID %d, which FIELD lacks", field)
	}
	if caveat, ok := x.caveats[field]; ok {
		const most = 10
		if delete(x.caveats, field); len(x.layout.Notes) < most {
			x.note("field %d (%s) %s", field, x.Fields[field].Name, caveat)
		}
	}
	if _, ok := x.setups[description]; !ok {
		setup, err := x.setup(int(description))
		if err != nil {
			return nil, err
		}
		x.setups[description], x.layout.Setups = len(x.layout.Setups), append(x.layout.Setups, setup)
	}
	products, channels := x.cellShape(x.setups[description])
	return &group{field: field, setup: x.setups[description], cell: products * channels, span: -1}, nil
}

func (r *reader) cellShape(setup int) (products, channels int) {
	s := &r.layout.Setups[setup]
	return len(s.Products), len(r.layout.Windows[s.Windows[0]].Freq)
}

func (x *indexer) addRun(g *group, rest run) {
	const valueBytes, rowBytes = 8, 40
	most := max(1, uvdata.BlockBytes/(g.cell*valueBytes+rowBytes))
	for rest.Rows > 0 {
		if g.span < 0 || x.layout.Spans[g.span].Rows == most {
			g.span = len(x.runs)
			x.runs, x.layout.Spans = append(x.runs, nil), append(x.layout.Spans, uvdata.Span{Field: g.field, Setup: g.setup, First: g.span})
		}
		span := &x.layout.Spans[g.span]
		n := min(rest.Rows, most-span.Rows)
		x.runs[g.span], span.Rows = appendRun(x.runs[g.span], run{First: rest.First, Rows: n}), span.Rows+n
		rest = run{First: rest.First + n, Rows: rest.Rows - n}
	}
}
