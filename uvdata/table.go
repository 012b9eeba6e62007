package uvdata

import (
	"context"
	"fmt"
	"slices"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// table gathers the rows of one field and setup, and a band for each of its cuts.
type table struct {
	rows  []Row
	live  []bool
	bands []Band
}

// seat is where a span goes. Each has its own before any is read, so workers
// decode straight into the set.
type seat struct {
	span  Span
	table *table
	first int // row
}

// allot makes a table for each chosen field and setup, and seats the spans in them.
func (c choice) allot(store *store) (tables []table, seats []seat, err error) {
	var homes []int // of each seat, among the tables
	lengths := make([]int, len(c.fields)*len(c.cuts))
	for _, span := range c.layout.Spans {
		if field, picked := slices.BinarySearch(c.fields, span.Field); picked && len(c.cuts[span.Setup]) > 0 {
			home := field*len(c.cuts) + span.Setup
			seats, homes = append(seats, seat{span: span, first: lengths[home]}), append(homes, home)
			lengths[home] += span.Rows
		}
	}
	if len(seats) == 0 {
		return nil, nil, c.whyEmpty()
	}
	if tables, err = store.newTables(lengths, c.cuts); err != nil {
		return nil, nil, err
	}
	for i, home := range homes {
		seats[i].table = &tables[home]
	}
	for home := range tables {
		for b := 0; b < len(tables[home].bands) && len(c.fields) > 1; b++ {
			tables[home].bands[b].Pointing = &c.layout.Fields[c.fields[home/len(c.cuts)]]
		}
	}
	return tables, seats, nil
}

// fill reads each span into its seat, on all cores. The filter may be nil.
func (c choice) fill(ctx context.Context, seats []seat, rows *filter, progress sky.Progress) (total Counts, err error) {
	spans, counts := make([]Span, len(seats)), make([]Counts, len(seats))
	for i := range seats {
		spans[i] = seats[i].span
	}
	err = scan(ctx, c.reader, spans, progress, func(s *scanner, i int) error {
		table, lo, hi := seats[i].table, seats[i].first, seats[i].first+spans[i].Rows
		if err := s.Read(spans[i], table.rows[lo:hi]); err != nil {
			return err
		}
		if rows != nil && s.sieve == nil {
			s.sieve = &sieve{filter: rows, header: &c.layout.Header, baselines: map[[2]int32]bool{}}
		}
		var count Counts
		for b, band := range table.bands {
			width := len(band.Freq)
			s.stokesI(&c.cuts[spans[i].Setup][b], table.rows[lo:hi],
				band.Vis[lo*width:hi*width], band.Weight[lo*width:hi*width], table.live[lo:hi], &count)
		}
		if counts[i] = count; rows != nil && s.sieve.untimed {
			return fmt.Errorf("%w; leave out --time", errNoTimes)
		}
		return nil
	})
	for _, count := range counts {
		total.add(count)
	}
	return total, err
}

// compact drops the rows that are not live, and returns the bands that have data.
func (t *table) compact() []Band {
	t.rows = keepRows(t.rows, t.live, 1)
	parallel.For(2*len(t.bands), func(_, task int) {
		if band := &t.bands[task/2]; task%2 == 0 {
			band.Rows, band.Vis = t.rows, keepRows(band.Vis, t.live, len(band.Freq))
		} else {
			band.Weight = keepRows(band.Weight, t.live, len(band.Freq))
		}
	})
	return slices.DeleteFunc(t.bands, func(band Band) bool {
		return !slices.ContainsFunc(band.Weight, func(w float32) bool { return w > 0 })
	})
}

// keepRows moves the live rows, of width elements each, to the front.
func keepRows[T any](values []T, live []bool, width int) []T {
	kept := 0
	for r := range live {
		if live[r] {
			if kept != r {
				copy(values[kept*width:], values[r*width:(r+1)*width])
			}
			kept++
		}
	}
	return values[:kept*width]
}
