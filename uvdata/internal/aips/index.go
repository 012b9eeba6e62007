package aips

import (
	"cmp"
	"context"
	"slices"

	"github.com/visage/visage/uvdata"
)

// label is a row's SOURCE and FREQSEL.
type label struct{ source, frequencySetup int }

// run is consecutive rows of a segment with one label, few enough for a block.
type run struct {
	label
	first, rows int
}

// index fills in the layout's fields, windows, setups and spans.
func (r *reader) index(ctx context.Context) error {
	var runs []run
	for i := range r.segments {
		found, err := r.segments[i].findRuns(ctx)
		if err != nil {
			return err
		}
		runs = append(runs, found...)
	}
	var labels []label
	for _, run := range runs {
		labels = append(labels, run.label)
	}
	slices.SortFunc(labels, func(a, b label) int {
		return cmp.Or(cmp.Compare(a.frequencySetup, b.frequencySetup), cmp.Compare(a.source, b.source))
	})
	kinds, err := r.describe(slices.Compact(labels))
	if err != nil {
		return err
	}
	r.layout.InOrder = r.Compressed()
	for _, run := range runs {
		span := kinds[run.label]
		span.First, span.Rows = run.first, run.rows
		r.layout.Spans = append(r.layout.Spans, span)
	}
	return nil
}

// findRuns reads through the rows only if they can differ in their labels.
func (s *segment) findRuns(ctx context.Context) (runs []run, err error) {
	p, blockRows := &s.parameters, min(s.Count, max(1, uvdata.BlockBytes/s.Size))
	buffer := make([]byte, blockRows*s.Size)
	for first := 0; first < s.Count; first += blockRows {
		rows := min(blockRows, s.Count-first)
		if p.source == nil && p.frequencySetup == nil {
			runs = append(runs, run{label{1, 1}, s.first + first, rows})
			continue
		}
		if err := cmp.Or(ctx.Err(), s.ReadData(buffer[:rows*s.Size], int64(first)*int64(s.Size))); err != nil {
			return nil, err
		}
		for i := range rows {
			next := label{p.source.id(buffer[i*s.Size:], 1), p.frequencySetup.id(buffer[i*s.Size:], 1)}
			if i == 0 || runs[len(runs)-1].label != next {
				runs = append(runs, run{label: next, first: s.first + first + i})
			}
			runs[len(runs)-1].rows++
		}
	}
	return runs, nil
}

// describe adds to the layout what sorted labels stand for, and returns the field and setup of each.
func (r *reader) describe(labels []label) (map[label]uvdata.Span, error) {
	layout, kinds := &r.layout, map[label]uvdata.Span{}
	sources, err := r.readSources(labels)
	if err != nil {
		return nil, err
	}
	var windows []int
	var conjugated []bool
	for i, label := range labels {
		newWindows := i == 0 || label.frequencySetup != labels[i-1].frequencySetup
		if newWindows {
			var read []uvdata.Window
			if read, conjugated, err = r.readWindows(label.frequencySetup); err != nil {
				return nil, err
			}
			windows = nil
			for _, window := range read {
				windows, layout.Windows = append(windows, len(layout.Windows)), append(layout.Windows, window)
			}
		}
		source := sources[label.source]
		offsets := source.offsetsFor(label.frequencySetup)
		if newWindows || !slices.Equal(offsets, layout.Setups[len(layout.Setups)-1].Offsets) {
			layout.Setups = append(layout.Setups, uvdata.Setup{Windows: windows, Offsets: offsets, Products: r.array.products()})
			r.conjugated = append(r.conjugated, conjugated)
		}
		kinds[label] = uvdata.Span{Field: source.field, Setup: len(layout.Setups) - 1}
	}
	return kinds, nil
}
