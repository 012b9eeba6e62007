package fitsidi_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/fitsidi"
	"github.com/visage/visage/uvdata/internal/uvtest"
)

func Example() {
	// Importing the package is enough; the notes say that the data are not calibrated.
	if set, err := uvdata.Load(context.Background(), "n09q2.IDI1", uvdata.Selection{Field: "3C84"}, nil); err == nil {
		fmt.Println(set.Notes)
	}
}

var (
	primary  = fitstest.HDU(append(fitstest.Primary(8), "GROUPS=T", "GCOUNT=0", "PCOUNT=0", "TELESCOP='EVN'"))
	stations = fitstest.Table("ARRAY_GEOMETRY", []string{"ANNAME:2A", "STABXYZ:3D", "NOSTA:1J"},
		[]string{"ARRNAM='VLBA'", "ARRAYX=3E6", "ARRAYY=4E6", "ARRAYZ=3.95E6", "RDATE='2023-02-25'"},
		[]any{"EF", []float64{0, 50, 7}, int32(1)}, []any{"WB", []float64{0, 0, 0}, int32(3)})
	sources = fitstest.Table("SOURCE", []string{"SOURCE_ID:1J", "SOURCE:4A", "FREQID:1J", "FREQOFF:2E", "RAEPO:1D", "DECEPO:1D", "EQUINOX:7A"}, nil,
		[]any{int32(1), "3C84", int32(1), []float32{0, 0}, 50.0, 41.0, "J2000  "},
		[]any{int32(2), "OJ28", int32(1), []float32{0, 0}, 133.0, 20.0, "1950.0B"},
		[]any{int32(2), "OJ28", int32(2), []float32{5e6, 5e6}, 133.0, 20.0, "1950.0B"})
	upper = frequencies(1e6, 1)

	nan = float32(math.NaN())
	// RR and LL in two channels of two bands, and their weights in each form.
	pairs      = []float32{1, 1, 3, 1, 3, 2, 5, 2, 5, 3, 7, 3, 7, 4, 9, 4}
	perBand    = []float32{1, 1, 2, 2}
	perChannel = []float32{1, 1, 1, 1, 2, 2, 2, 2}
)

const (
	frequenciesWanted = "[1000 1001 1100 1101]"
	samplesWanted     = "[(2-1i) (4-2i) (6-3i) (8-4i)] [2 2 4 4]"
)

// frequencies gives the second band of the first setup a width and a sideband.
func frequencies(width float32, sideband int32) []byte {
	return fitstest.Table("FREQUENCY", []string{"FREQID:1J", "BANDFREQ:2D", "CH_WIDTH:2E", "SIDEBAND:2J"}, nil,
		[]any{int32(1), []float64{0, 100e6}, []float32{1e6, width}, []int32{1, sideband}},
		[]any{int32(2), []float64{200e6, 300e6}, []float32{1e6, 1e6}, []int32{1, 1}})
}

// uvData has a row for each pair of a source and a frequency setup.
func uvData(flux, weights []float32, cards []string, labels ...[2]int32) []byte {
	var rows [][]any
	for _, label := range labels {
		rows = append(rows, []any{[]float32{1e-6, 2e-6, -3e-6}, 2460000.5, 0.25, int32(256 + 3), label, weights, flux})
	}
	return fitstest.Table("UV_DATA", []string{
		"UU---SIN:1E", "VV---SIN:1E", "WW---SIN:1E", "DATE:1D", "TIME:1D", "BASELINE:1J", "SOURCE_ID:1J", "FREQID:1J",
		fmt.Sprintf("WEIGHT:%dE", len(weights)), fmt.Sprintf("FLUX:%dE", len(flux)),
	}, append([]string{
		"MAXIS=6", fmt.Sprint("MAXIS1=", len(flux)/8), "CTYPE1='COMPLEX'", "MAXIS2=2", "CTYPE2='STOKES'", "CRVAL2=-1", "CDELT2=-1",
		"MAXIS3=2", "CTYPE3='FREQ'", "CRVAL3=1D9", "CDELT3=1D6", "MAXIS4=2", "CTYPE4='BAND'", "MAXIS5=1", "CTYPE5='RA'", "MAXIS6=1", "CTYPE6='DEC'",
	}, cards...), rows...)
}

func oneRow(cards ...string) []byte { return uvData(pairs, perBand, cards, [2]int32{1, 1}) }

func file(tables ...[]byte) []byte {
	return slices.Concat(primary, stations, sources, slices.Concat(tables...))
}

func load(t *testing.T, data []byte, field string) *uvdata.Set {
	t.Helper()
	set, err := uvdata.Load(t.Context(), fitstest.Save(t, data), uvdata.Selection{Field: field}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// contents gives the channels in MHz, the samples and the weights.
func contents(set *uvdata.Set) string {
	var all uvdata.Band
	for _, band := range set.Bands {
		for _, freq := range band.Freq {
			all.Freq = append(all.Freq, freq/1e6)
		}
		all.Vis, all.Weight = append(all.Vis, band.Vis...), append(all.Weight, band.Weight...)
	}
	return fmt.Sprint(all.Freq, all.Vis, all.Weight)
}

func TestEveryDialectGivesTheConjugatedSamples(t *testing.T) {
	var triples []float32
	for i, weight := range perChannel {
		triples = append(triples, pairs[2*i], pairs[2*i+1], weight)
	}
	for name, data := range map[string][]byte{
		"plain":                 file(upper, oneRow()),
		"gzip":                  fitstest.Gzip(file(upper, oneRow())),
		"tables after the data": slices.Concat(primary, oneRow(), upper, sources, stations),
		"UU-L":                  file(upper, oneRow("TTYPE1='UU-L'", "TTYPE2='VV--SIN'", "TTYPE3='WW'")),
		"SOURCE":                file(upper, oneRow("TTYPE7='SOURCE'")),
		"no source column":      file(upper, oneRow("TTYPE7='FILTER'")),
		"weights by channel":    file(upper, uvData(pairs, perChannel, nil, [2]int32{1, 1})),
		"weights inside FLUX":   file(upper, uvData(triples, []float32{}, nil, [2]int32{1, 1})),
	} {
		set := load(t, data, "")
		row := set.Bands[0].Rows[0]
		got := fmt.Sprintf("%s %.3f %.3f %.3f m at %g on %s-%s %v: %s", set.Telescope, row.U, row.V, row.W, row.Time,
			set.Stations[row.Station1].Name, set.Stations[row.Station2].Name, set.Stations[0].Position, contents(set))
		if want := "EVN 299.792 599.585 -899.377 m at 60000.25 on EF-WB [3e+06 4.00005e+06 3.950007e+06]: " + frequenciesWanted + " " + samplesWanted; got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
		if set.Field != (uvdata.Field{ID: 1, Name: "3C84", Centre: fits.NewDirection(50, 41, "FK5", 2000)}) || !strings.Contains(set.Notes[0], "not yet calibrated") {
			t.Errorf("%s: %+v, %q", name, set.Field, set.Notes)
		}
	}
}

func TestEachChannelHasItsFrequency(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"lower sideband":  {file(frequencies(1e6, -1), oneRow()), "[1000 1001 1100 1099] [(2-1i) (4-2i) (6+3i) (8+4i)] [2 2 4 4]"},
		"negative width":  {file(frequencies(-1e6, -1), oneRow()), "[1000 1001 1100 1099] " + samplesWanted},
		"reference pixel": {file(frequencies(2e6, 1), oneRow("CRPIX3=0.5")), "[1000.5 1001.5 1101 1103] " + samplesWanted},
	} {
		if got := contents(load(t, c.data, "")); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestSeveralTablesSourcesAndSetups(t *testing.T) {
	data := file(upper, uvData(pairs, perBand, nil, [2]int32{1, 1}, [2]int32{2, 2}),
		uvData(pairs, []float32{5, 0, 0, 6, 0, nan, 0, 0}, nil, [2]int32{1, 1}))
	if _, err := uvdata.Load(t.Context(), fitstest.Save(t, data), uvdata.Selection{}, nil); !errors.Is(err, uvdata.ErrSeveralFields) {
		t.Error(err)
	}
	first := load(t, data, "3c84")
	if got := contents(first); got != frequenciesWanted+" [(2-1i) (4-2i) (1-1i) (5-2i) (6-3i) (8-4i) (0+0i) (0+0i)] [2 2 5 6 4 4 0 0]" ||
		first.Counts != (uvdata.Counts{Usable: 6, OneHand: 2, Flagged: 1, NotFinite: 1}) {
		t.Error(got, first.Counts)
	}
	second := load(t, data, "2")
	if got := contents(second); got != "[1205 1206 1305 1306] "+samplesWanted || second.Field.Centre != fits.NewDirection(133, 20, "FK4", 1950) {
		t.Error(got, second.Field)
	}
}

func flags(station int32, days [2]float32, bands, channels, products [2]int32) []byte {
	return fitstest.Table("FLAG", []string{"SOURCE_ID:1J", "ARRAY:1J", "FREQID:1J", "ANTS:2J", "TIMERANG:2E", "BANDS:2J", "CHANS:2J", "PFLAGS:2J"}, nil,
		[]any{[]int32{0, 1, 0, station, 0}, days, bands, channels, products})
}

func TestFlagTablesAddUp(t *testing.T) {
	both, now := [2]int32{1, 1}, [2]float32{0.2, 0.3}
	set := load(t, file(upper, oneRow(),
		flags(3, now, [2]int32{0, 1}, [2]int32{2, 2}, both), flags(0, now, both, [2]int32{1, 1}, [2]int32{0, 1}),
		flags(2, now, both, [2]int32{}, both), flags(0, [2]float32{0.3, 0.4}, both, [2]int32{}, both)), "")
	if got := contents(set); got != frequenciesWanted+" [(1-1i) (4-2i) (5-3i) (0+0i)] [1 2 2 0]" {
		t.Error(got)
	}
}

func TestBadFilesGetClearErrors(t *testing.T) {
	whole := file(upper, oneRow())
	for name, c := range map[string]struct {
		data []byte
		want error
		says string
	}{
		"cut in the rows":  {whole[:len(whole)-2860], fits.ErrTruncated, "download"},
		"a trillion rows":  {file(upper, oneRow("NAXIS2=1000000000000")), fits.ErrTruncated, "more than the file holds"},
		"a billion bands":  {file(upper, oneRow("MAXIS4=1000000000")), fitsidi.ErrMalformed, "FLUX"},
		"no rows":          {file(upper, oneRow("NAXIS2=0")), uvdata.ErrNoData, "no rows"},
		"no frequencies":   {file(oneRow()), fitsidi.ErrMalformed, "FREQUENCY"},
		"no sources":       {slices.Concat(primary, upper, oneRow()), fitsidi.ErrMalformed, "SOURCE"},
		"three weights":    {file(upper, uvData(pairs, perBand[:3], nil, [2]int32{1, 1})), fitsidi.ErrMalformed, "3 weights"},
		"all flagged":      {file(upper, uvData(pairs, make([]float32, 4), nil, [2]int32{1, 1})), uvdata.ErrNoData, "4 are flagged"},
		"cross-hands only": {file(upper, oneRow("CRVAL2=-3")), uvdata.ErrNoData, "cross-hands"},
		"tables differ":    {file(upper, oneRow(), oneRow("CRVAL3=2D9")), errors.ErrUnsupported, "differ"},
	} {
		if _, err := uvdata.Load(t.Context(), fitstest.Save(t, c.data), uvdata.Selection{}, nil); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(file(upper, oneRow()), "", "")
	f.Add(file(frequencies(1e6, -1), uvData(pairs, perChannel, nil, [2]int32{1, 1}, [2]int32{2, 2}), oneRow(),
		flags(3, [2]float32{}, [2]int32{0, 1}, [2]int32{2, 2}, [2]int32{1, 1})), "1", "0-1")
	uvtest.FuzzFITS(f, fitsidi.NewReader)
}
