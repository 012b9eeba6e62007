package uvfits

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// label is a row's SOURCE and FREQSEL.
type label struct{ source, frequencySetup int }

// run is consecutive rows with one label.
type run struct {
	label
	first, rows int
}

// index fills in the layout's fields, windows, setups and spans.
func (r *reader) index(ctx context.Context) error {
	runs, err := r.findRuns(ctx)
	if err != nil {
		return err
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
		for done := 0; done < run.rows; done += span.Rows {
			span.First, span.Rows = run.first+done, min(r.blockRows(), run.rows-done)
			r.layout.Spans = append(r.layout.Spans, span)
		}
	}
	return nil
}

func (r *reader) blockRows() int { return max(1, uvdata.BlockBytes/r.groups.Size) }

// findRuns reads through the rows only if they can differ in their labels.
func (r *reader) findRuns(ctx context.Context) ([]run, error) {
	p, size := &r.parameters, r.groups.Size
	if p.source == nil && p.frequencySetup == nil {
		return []run{{label{1, 1}, 0, r.groups.Count}}, nil
	}
	var runs []run
	buffer := make([]byte, r.blockRows()*size)
	for first := 0; first < r.groups.Count; first += r.blockRows() {
		rows := min(r.blockRows(), r.groups.Count-first)
		if err := cmp.Or(ctx.Err(), r.primary.ReadData(buffer[:rows*size], int64(first)*int64(size))); err != nil {
			return nil, err
		}
		for i := range rows {
			next := label{p.source.id(buffer[i*size:], 1), p.frequencySetup.id(buffer[i*size:], 1)}
			if len(runs) == 0 || runs[len(runs)-1].label != next {
				runs = append(runs, run{label: next, first: first + i})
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
	for i, label := range labels {
		newWindows := i == 0 || label.frequencySetup != labels[i-1].frequencySetup
		if newWindows {
			read, err := r.readWindows(label.frequencySetup)
			if err != nil {
				return nil, err
			}
			windows = nil
			for _, window := range read {
				windows, layout.Windows = append(windows, len(layout.Windows)), append(layout.Windows, window)
			}
		}
		source := sources[label.source]
		if newWindows || !slices.Equal(source.offsets, layout.Setups[len(layout.Setups)-1].Offsets) {
			layout.Setups = append(layout.Setups, uvdata.Setup{Windows: windows, Offsets: source.offsets, Products: r.array.products()})
		}
		kinds[label] = uvdata.Span{Field: source.field, Setup: len(layout.Setups) - 1}
	}
	return kinds, nil
}

type source struct {
	field   int       // index into Header.Fields
	offsets []float64 // in Hz, for each IF
}

// readSources fills in the header's fields, and returns the sources by their IDs.
func (r *reader) readSources(labels []label) (map[int]source, error) {
	sources := map[int]source{}
	add := func(field uvdata.Field, offsets []float64) {
		sources[field.ID] = source{len(r.layout.Fields), offsets}
		r.layout.Fields = append(r.layout.Fields, field)
	}
	centre := r.headerCentre()
	t, ok := r.latest("AIPS SU")
	if !ok || r.parameters.source == nil {
		// The header describes a lone source; "MULTI" is AIPS's name for any other case.
		if name := r.primary.Text("OBJECT"); name != "MULTI" || r.parameters.source == nil {
			add(uvdata.Field{ID: labels[0].source, Name: name, Centre: centre}, nil)
		}
	} else {
		for i, row := range t.rows {
			add(t.source(i, centre.Frame, centre.Equinox), t.frequencyOffsets(row, r.array.windows.length))
		}
	}
	for _, label := range labels {
		source, ok := sources[label.source]
		if !ok {
			return nil, fmt.Errorf("%w: no AIPS SU table gives the position of source %d; the file may be cut short", ErrMalformed, label.source)
		}
		if dec := r.layout.Fields[source.field].Centre.Dec; math.Abs(float64(dec)) > math.Pi/2+1e-9 {
			return nil, fmt.Errorf("%w: source %d has a declination beyond the pole", ErrMalformed, label.source)
		}
	}
	return sources, nil
}

// headerCentre returns the phase centre: that of the axes, or failing them the pointing.
func (r *reader) headerCentre() sky.Direction {
	if ra, dec := r.array.ra.Value, r.array.dec.Value; ra != 0 || dec != 0 {
		return r.primary.Direction(ra, dec)
	}
	return r.primary.Direction(r.primary.Float("OBSRA", 0), r.primary.Float("OBSDEC", 0))
}

// source returns the field in row i of an SU table. The frame and equinox are the header's.
func (t table) source(i int, frame string, equinox float64) uvdata.Field {
	number := func(name string, fallback float64) float64 { return t.Column(name).Float(t.rows[i], 0, fallback) }
	if own := number("EPOCH", 0); own > 0 && own != equinox {
		frame, equinox = "", own
	}
	return uvdata.Field{
		ID: int(number("ID. NO.", float64(i+1))), Name: t.Column("SOURCE").Text(t.rows[i]),
		Centre: fits.NewDirection(number("RAEPO", 0), number("DECEPO", 0), frame, equinox),
	}
}

func (t table) frequencyOffsets(row []byte, windows int) []float64 {
	if t.Column("FREQOFF").Len() < windows {
		return nil
	}
	offsets := make([]float64, windows)
	for w := range offsets {
		offsets[w] = t.Column("FREQOFF").Float(row, w, 0)
	}
	return offsets
}
