package aips

import (
	"cmp"
	"math"
	"slices"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
)

// flag is one row of a flag table. A number that is not positive means any.
type flag struct {
	source, subarray, frequencySetup int
	stations                         [2]int
	start, end                       float64 // modified Julian dates
	windows, channels                [2]int  // first and last, counted from 1
	products                         byte    // the highest bit is the first product
}

// readFlags reads the latest FG table, which is the one that AIPS would apply, or
// all of a correlator's.
func (r *reader) readFlags() {
	tables := r.tables[r.dialect.Flags]
	if latest, ok := r.latest(r.dialect.Flags); ok && !r.dialect.Correlator {
		tables = []table{latest}
	}
	midnight := r.segments[0].parameters.midnight
	if stations := r.tables[r.dialect.Stations]; stations != nil {
		midnight = cmp.Or(math.Floor(stations[0].Date("RDATE")), midnight)
	}
	for _, t := range tables {
		r.addFlags(t, cmp.Or(math.Floor(t.Date("RDATE")), midnight))
	}
}

// addFlags reads a table whose times count from a midnight.
func (r *reader) addFlags(t table, midnight float64) {
	const slack = 1e-6 // in days; the times are float32
	source, subarray, setup := t.column("SOURCE", "SOURCE_ID"), t.column("SUBARRAY", "ARRAY"), t.column("FREQ ID", "FREQID")
	stations, windows, bands, channels := t.Column("ANTS"), t.Column("IFS"), t.Column("BANDS"), t.Column("CHANS")
	times, products := t.column("TIME RANGE", "TIMERANG"), t.Column("PFLAGS")
	for _, row := range t.rows {
		pair := func(column *fits.Column) [2]int {
			return [2]int{int(column.Float(row, 0, 0)), int(column.Float(row, 1, 0))}
		}
		f := flag{
			source: pair(source)[0], subarray: pair(subarray)[0], frequencySetup: pair(setup)[0],
			stations: pair(stations), windows: pair(windows), channels: pair(channels),
			start: math.Inf(-1), end: math.Inf(1), products: products.Bits(row, math.MaxUint8),
		}
		if start, end := times.Float(row, 0, 0), times.Float(row, 1, 0); start != 0 || end != 0 {
			f.start, f.end = midnight+start-slack, midnight+end+slack
		}
		if bands == nil {
			r.flags = append(r.flags, f)
		}
		// FITS-IDI marks each band; a run of marks makes one flag.
		for band := 0; band < bands.Len(); band++ {
			first := band
			for bands.Float(row, band, 0) != 0 {
				band++
			}
			if f.windows = [2]int{first + 1, band}; band > first {
				r.flags = append(r.flags, f)
			}
		}
	}
}

func allows(wanted, value int) bool { return wanted <= 0 || wanted == value }

func within(limits [2]int, index int) bool {
	return index+1 >= limits[0] && (limits[1] <= 0 || index+1 <= limits[1])
}

func (f *flag) coversRow(p *parameters, group []byte) bool {
	first, second, subarray := p.stations(group)
	onBaseline := (allows(f.stations[0], first) && allows(f.stations[1], second)) ||
		(allows(f.stations[0], second) && allows(f.stations[1], first))
	return onBaseline && allows(f.subarray, subarray) &&
		allows(f.source, p.source.id(group, f.source)) && allows(f.frequencySetup, p.frequencySetup.id(group, f.frequencySetup))
}

// hit is a flag that covers a row of a block.
type hit struct {
	*flag
	row int
}

// findHits matches the flags against the rows that were just read.
func (b *block) findHits(rows []uvdata.Row) {
	if b.hits = b.hits[:0]; len(b.flags) == 0 {
		return
	}
	byTime := func(a, b uvdata.Row) int { return cmp.Compare(a.Time, b.Time) }
	start, end := slices.MinFunc(rows, byTime).Time, slices.MaxFunc(rows, byTime).Time
	for i := range b.flags {
		f := &b.flags[i]
		if f.start > end || f.end < start {
			continue
		}
		for r := range rows {
			if rows[r].Time >= f.start && rows[r].Time <= f.end && f.coversRow(&b.segment.parameters, b.raw[r*b.segment.Size:]) {
				b.hits = append(b.hits, hit{f, r})
			}
		}
	}
}

// applyFlags zeroes the weights that the hits cover.
func (b *block) applyFlags(window, product int, channels []int, weight []float32) {
	bits := byte(0x80) >> product
	// In a file that has the second hand alone, writers mark it by its place or, as Obit does, by its name.
	if name := b.layout.Setups[0].Products[product]; b.array.stokes.length == 1 && (name == uvdata.LL || name == uvdata.YY) {
		bits |= 0x40
	}
	for _, hit := range b.hits {
		if hit.products&bits == 0 || !within(hit.windows, window) {
			continue
		}
		for c, channel := range channels {
			if within(hit.channels, channel) {
				weight[hit.row*len(channels)+c] = 0
			}
		}
	}
}
