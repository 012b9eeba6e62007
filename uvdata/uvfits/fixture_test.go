package uvfits_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/uvdata"
)

var (
	nan = float32(math.NaN())
	inf = float32(math.Inf(1))
)

// fixture describes a UVFITS file. plain returns one to vary.
type fixture struct {
	axes       []int // COMPLEX, STOKES, FREQ and IF
	parameters []string
	rows       [][]float32 // parameters, then samples
	cards      []string
	tables     [][]byte
}

// plain has one row, of RR and LL in one channel, on stations 1 and 2.
func plain() fixture {
	return fixture{
		axes: []int{3, 2, 1, 1}, parameters: []string{"UU", "VV", "WW", "BASELINE", "DATE"},
		rows: [][]float32{{1e-6, 2e-6, -3e-6, 258, 0.25, 1, 2, 1, 3, 4, 1}},
	}
}

// withSamples returns plain with other axes and a row for each list of samples.
func withSamples(axes []int, samples ...[]float32) fixture {
	f := plain()
	head := f.rows[0][:5]
	f.axes, f.rows = axes, nil
	for _, row := range samples {
		f.rows = append(f.rows, slices.Concat(head, row))
	}
	return f
}

// ones returns samples of value 1, 2, 3, … and weight 1.
func ones(count int) (samples []float32) {
	for i := range count {
		samples = append(samples, float32(i+1), 0, 1)
	}
	return samples
}

func (f fixture) with(cards ...string) fixture {
	f.cards = slices.Concat(f.cards, cards)
	return f
}

func (f fixture) and(tables ...[]byte) fixture {
	f.tables = slices.Concat(f.tables, tables)
	return f
}

// labelled adds a parameter. Each value gets a copy of the first row, unless there is a row for each.
func (f fixture) labelled(name string, values ...float32) fixture {
	rows := f.rows
	f.rows = nil
	for i, value := range values {
		f.rows = append(f.rows, slices.Insert(slices.Clone(rows[i%len(rows)]), len(f.parameters), value))
	}
	f.parameters = append(slices.Clone(f.parameters), name)
	return f
}

// baselines gives a copy of the first row for each code.
func (f fixture) baselines(codes ...float32) fixture {
	return f.with("PTYPE4='UNUSED'").labelled("BASELINE", codes...)
}

func (f fixture) header() []string {
	cards := append(fitstest.Primary(-32, slices.Concat([]int{0}, f.axes, []int{1, 1})...),
		"GROUPS=T", fmt.Sprint("PCOUNT=", len(f.parameters)), fmt.Sprint("GCOUNT=", len(f.rows)),
		"CTYPE2='COMPLEX'", "CTYPE3='STOKES'", "CRVAL3=-1", "CDELT3=-1", "CTYPE4='FREQ'", "CRVAL4=1D9", "CDELT4=1D6", "CTYPE5='IF'",
		"CTYPE6='RA'", "CRVAL6=150", "CTYPE7='DEC'", "CRVAL7=30", "PZERO5=2460000.5", "EPOCH=2000", "OBJECT='TARGET'")
	for i, name := range f.parameters {
		cards = append(cards, fmt.Sprintf("PTYPE%d='%s'", i+1, name))
	}
	return append(cards, f.cards...)
}

func (f fixture) bytes() []byte {
	return append(fitstest.HDU(f.header(), slices.Concat(f.rows...)), slices.Concat(f.tables...)...)
}

func (f fixture) load(t *testing.T, selection uvdata.Selection) *uvdata.Set {
	t.Helper()
	return load(t, fitstest.Save(t, f.bytes()), selection)
}

func load(t *testing.T, path string, selection uvdata.Selection) *uvdata.Set {
	t.Helper()
	set, err := uvdata.Load(t.Context(), path, selection, nil)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// frequencyTable has a row for each setup of two IFs.
func frequencyTable(widths []float32, sidebands []int32, offsets ...[]float64) []byte {
	var rows [][]any
	for i, offset := range offsets {
		rows = append(rows, []any{int32(i + 1), offset, widths, sidebands})
	}
	return fitstest.Table("AIPS FQ", []string{"FRQSEL:1J", "IF FREQ:2D", "CH WIDTH:2E", "SIDEBAND:2J"}, nil, rows...)
}

// twoIFs puts the second 100 MHz above the first.
var twoIFs = frequencyTable([]float32{1e6, 1e6}, []int32{1, 1}, []float64{0, 100e6})

// stationTable takes rows of an 8-byte name, a position and a number.
func stationTable(cards []string, rows ...[]any) []byte {
	return fitstest.Table("AIPS AN", []string{"ANNAME:8A", "STABXYZ:3D", "ORBPARM:0D", "NOSTA:1J"}, cards, rows...)
}

func station(name string, number int32) []any { return []any{name, [3]float64{}, number} }

// flagTable has one row. Its numbers are the source, subarray and frequency
// setup, then pairs of stations, IFs and channels.
func flagTable(version int, numbers [9]int32, days [2]float32, products byte) []byte {
	return fitstest.Table("AIPS FG", []string{"SOURCE:1J", "SUBARRAY:1J", "FREQ ID:1J", "ANTS:2J", "IFS:2J", "CHANS:2J", "TIME RANGE:2E", "PFLAGS:4X"},
		[]string{fmt.Sprint("EXTVER=", version)}, []any{numbers, days, products})
}

var threeSources = fitstest.Table("AIPS SU", []string{"ID. NO.:1J", "SOURCE:8A", "FREQOFF:1D", "RAEPO:1D", "DECEPO:1D", "EPOCH:1D"}, nil,
	[]any{int32(1), "3C286   ", []float64{0, 202.8, 30.5, 2000}},
	[]any{int32(4), "Sgr A*  ", []float64{2e6, 265.6, -29, 1950}},
	[]any{int32(5), "UNSEEN  ", []float64{0, 1, 1, 2000}})

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }
