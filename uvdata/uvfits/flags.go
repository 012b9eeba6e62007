package uvfits

import (
	"cmp"
	"math"
	"slices"

	"github.com/visage/visage/uvdata"
)

// flag is one row of an AIPS FG table. A number that is not positive means any.
type flag struct {
	source, subarray, frequencySetup int
	stations                         [2]int
	start, end                       float64 // modified Julian dates
	windows, channels                [2]int  // first and last, counted from 1
	products                         byte    // the highest bit is the first product
}

// readFlags reads the latest FG table, which is the one that AIPS would apply.
func (r *reader) readFlags() {
	const slack = 1e-6 // in days; the times are float32
	t, _ := r.latest("AIPS FG")
	midnight := r.parameters.midnight
	if stations, ok := r.latest("AIPS AN"); ok {
		midnight = cmp.Or(math.Floor(stations.Date("RDATE")), midnight)
	}
	for _, row := range t.rows {
		pair := func(name string) [2]int {
			return [2]int{int(t.Column(name).Float(row, 0, 0)), int(t.Column(name).Float(row, 1, 0))}
		}
		f := flag{
			source: pair("SOURCE")[0], subarray: pair("SUBARRAY")[0], frequencySetup: pair("FREQ ID")[0],
			stations: pair("ANTS"), windows: pair("IFS"), channels: pair("CHANS"),
			start: math.Inf(-1), end: math.Inf(1), products: t.Column("PFLAGS").Bits(row, math.MaxUint8),
		}
		if start, end := t.Column("TIME RANGE").Float(row, 0, 0), t.Column("TIME RANGE").Float(row, 1, 0); start != 0 || end != 0 {
			f.start, f.end = midnight+start-slack, midnight+end+slack
		}
		r.flags = append(r.flags, f)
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
			if rows[r].Time >= f.start && rows[r].Time <= f.end && f.coversRow(&b.parameters, b.raw[r*b.groups.Size:]) {
				b.hits = append(b.hits, hit{f, r})
			}
		}
	}
}

// applyFlags zeroes the weights that the hits cover.
func (b *block) applyFlags(window, product int, channels []int, weight []float32) {
	bits := byte(0x80) >> product
	// In a file that has the second hand alone, either bit can only mean that hand.
	if name := b.layout.Setups[0].Products[product]; product == 0 && (name == uvdata.LL || name == uvdata.YY) {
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
