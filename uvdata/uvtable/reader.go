package uvtable

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/uvdata"
)

const (
	maxFrequencies = 1 << 16
	maxLabels      = 1 << 16 // of stations, and of fields
)

// reader holds a whole table. Span i is batch i.
type reader struct {
	*schema
	layout       uvdata.Layout
	batches      []batch
	stations     labels // in capitals
	fields       labels
	frequencies  map[float64]int // with the index of each one's window, once all are known
	lines        int
	point, comma int // the first lines with each decimal mark, or 0
	widestPhase  float64
}

func newReader(s *schema, skipped int) *reader {
	return &reader{schema: s, lines: skipped, frequencies: map[float64]int{}}
}

// readRows parses the body of the first chunk and then the others, one on each core.
func (r *reader) readRows(ctx context.Context, text []byte, chunks *bufio.Scanner) error {
	parts := make([]part, parallel.Workers())
	for more := true; more; {
		count := 0
		for ; more && count < len(parts); count++ {
			parts[count] = part{schema: r.schema, text: append(parts[count].text[:0], text...)}
			more, text = chunks.Scan(), chunks.Bytes()
		}
		if err := chunks.Err(); err != nil {
			return readError(err)
		}
		parallel.For(count, func(_, i int) { parts[i].parse() })
		for i := range count {
			if err := cmp.Or(ctx.Err(), r.absorb(&parts[i])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reader) absorb(p *part) error {
	if p.err != nil {
		return fmt.Errorf("%w: line %d %w", ErrMalformed, r.lines+p.lines, p.err)
	}
	if r.point == 0 && p.point > 0 {
		r.point = r.lines + p.point
	}
	if r.comma == 0 && p.comma > 0 {
		r.comma = r.lines + p.comma
	}
	if r.point > 0 && r.comma > 0 {
		return fmt.Errorf("%w: numbers have a point in line %d and a comma in line %d, so either may mark thousands; use one decimal mark and no other",
			ErrMalformed, r.point, r.comma)
	}
	r.lines, r.widestPhase = r.lines+p.lines, max(r.widestPhase, p.widestPhase)
	var numbers []int32
	for _, name := range p.stations.names {
		name = printable(name)
		number := r.stations.number([]byte(strings.ToUpper(name)))
		if numbers = append(numbers, number); int(number) == len(r.layout.Stations) {
			r.layout.Stations = append(r.layout.Stations, uvdata.Station{Name: name, Position: r.sites[name]})
		}
	}
	for _, b := range p.batches {
		b.records = slices.Clone(b.records) // without the room to grow
		for i := range b.records {
			row := &b.records[i].Row
			row.Station1, row.Station2 = numbers[row.Station1], numbers[row.Station2]
		}
		r.fields.number([]byte(b.field))
		r.batches, r.frequencies[b.frequency] = append(r.batches, b), 0
	}
	switch {
	case len(r.frequencies) > maxFrequencies:
		return fmt.Errorf("%w: it has more than %d frequencies; round them, or give u and v in wavelengths and one frequency", ErrMalformed, maxFrequencies)
	case max(len(r.stations.names), len(r.fields.names)) > maxLabels:
		return fmt.Errorf("%w: it names more than %d stations or fields; check the names of its columns", ErrMalformed, maxLabels)
	}
	return nil
}

// finish fills in the layout once all rows are read.
func (r *reader) finish(options uvdata.Options) error {
	if err := cmp.Or(r.settlePhases(), r.describeFields(options)); err != nil {
		return err
	}
	layout := &r.layout
	layout.Telescope = r.facts["telescope"].value
	for i, freq := range slices.Sorted(maps.Keys(r.frequencies)) {
		r.frequencies[freq] = i
		layout.Windows = append(layout.Windows, uvdata.Window{Freq: []float64{freq}, ChannelWidth: r.facts["bandwidth"].number(hertz), Frame: "TOPOCENT"})
		layout.Setups = append(layout.Setups, uvdata.Setup{Windows: []int{i}, Products: r.products})
	}
	for i, b := range r.batches {
		layout.Spans = append(layout.Spans, uvdata.Span{
			Field: int(r.fields.numbers[b.field]), Setup: r.frequencies[b.frequency], First: i, Rows: len(b.records),
		})
	}
	layout.Notes = r.notes
	return nil
}

// settlePhases takes phases without a unit for degrees if they cannot be radians.
func (r *reader) settlePhases() error {
	for _, hand := range r.hands {
		if c := hand[phase]; c != nil && c.scale == 0 {
			if r.widestPhase < 2*math.Pi+0.1 || r.widestPhase > 360 {
				return fmt.Errorf("%w whether column %q is in degrees or radians; name it phase[deg] or phase[rad]", ErrUnstated, c.text)
			}
			c.scale = degree
			r.note("column %q reaches %.0f, so it is read as degrees", c.text, r.widestPhase)
		}
	}
	return nil
}

func (r *reader) describeFields(options uvdata.Options) error {
	centre, err := r.facts.centre()
	if err != nil {
		return err
	}
	// visage writes the origin for data that have no position.
	if centre != nil && (centre.RA != 0 || centre.Dec != 0) {
		if given := options.PhaseCentre; given != nil && *given != *centre {
			r.note("--phase-centre does not apply, since it gives its own")
		}
	} else if centre = options.PhaseCentre; centre == nil {
		origin := fits.NewDirection(0, 0, "", 0)
		centre = &origin
		r.note("it gives no position, so it is placed at RA = Dec = 0; give --phase-centre to set one")
	}
	for i, name := range r.fields.names {
		id, err := strconv.Atoi(name)
		if err != nil {
			id = i + 1
		}
		r.layout.Fields = append(r.layout.Fields, uvdata.Field{ID: id, Name: cmp.Or(printable(name), r.facts["source"].value), Centre: *centre})
	}
	return nil
}

func (r *reader) Layout() *uvdata.Layout { return &r.layout }
func (r *reader) NewBlock() uvdata.Block { return &block{reader: r} }
func (r *reader) Close() error           { return nil }

type block struct {
	*reader
	records []record
}

func (b *block) Read(span uvdata.Span, rows []uvdata.Row) error {
	b.records = b.batches[span.First].records
	for i := range rows {
		rows[i] = b.records[i].Row
	}
	return nil
}

func (b *block) Samples(_, product int, _ []int, vis []complex64, weight []float32) {
	angle := b.hands[product][phase]
	for i := range vis {
		if vis[i], weight[i] = b.records[i].vis[product], b.records[i].weight[product]; angle != nil {
			sin, cos := math.Sincos(float64(imag(vis[i])) * angle.scale)
			vis[i] = complex(real(vis[i])*float32(cos), real(vis[i])*float32(sin))
		}
	}
}
