package ms_test

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/casatable/tabletest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/ms"
	_ "github.com/visage/visage/uvdata/uvfits"
)

// fixtures is written by testdata/make_sets.py, which says what it holds.
const fixtures = "testdata/sets.tar.gz"

func files(tb testing.TB, name string) fstest.MapFS {
	tb.Helper()
	return tabletest.Load(tb, fixtures, "sets/"+name)
}

func saved(t *testing.T, name string) string { return tabletest.Save(t, files(t, name)) }

func dirty(t *testing.T, set *uvdata.Set, grid sky.Grid) *sky.Image {
	operator := testenv.Must(gridding.NewOperator(set.Bands, grid, gridding.Weighting{Scheme: gridding.Natural}, gridding.Options{}))
	return testenv.Must(operator.Dirty(t.Context()))
}

// checkSource compares each usable sample with the fixtures' source, at some flux.
func checkSource(t *testing.T, set *uvdata.Set, flux complex128) (weightSum float64) {
	const l, m = 0.036, 0.016
	for _, band := range set.Bands {
		for i, vis := range band.Vis {
			row := band.Rows[i/len(band.Freq)]
			turns := (row.U*l + row.V*m + row.W*(math.Sqrt(1-l*l-m*m)-1)) * band.Freq[i%len(band.Freq)] / 299792458
			if want := flux * cmplx.Rect(1, 2*math.Pi*turns); band.Weight[i] > 0 && !(cmplx.Abs(complex128(vis)-want) < 1e-6) {
				t.Fatalf("sample %d of window %d is %v, want %v", i, band.Window, vis, want)
			}
			weightSum += float64(band.Weight[i])
		}
	}
	return weightSum
}

func TestEachStorageGivesTheSourceAtItsPlaceAndFlux(t *testing.T) {
	for name, samples := range map[string]int{"standard.ms": 200, "tiled.ms": 120, "big-endian.ms": 120} {
		set := testenv.Must(uvdata.Load(t.Context(), saved(t, name)+"/", uvdata.Selection{}, nil))
		if sum := checkSource(t, set, 2); set.Counts != (uvdata.Counts{Usable: samples}) || sum != 2*float64(samples) || set.Notes != nil {
			t.Errorf("%s: %+v of weight %g, %q", name, set.Counts, sum, set.Notes)
		}
		image := dirty(t, set, sky.Grid{Width: 32, Height: 32, Cell: 0.004})
		if got := float64(image.At(16-9, 16+4)); math.Abs(got-2) > 4e-4 || got != image.Peak() {
			t.Errorf("%s: %g at the source, and a peak of %g", name, got, image.Peak())
		}
		if rows := set.Bands[0].Rows; rows[0].Station1 != 1 || rows[1].Station2 != 2 || rows[0].Time != 60000 || rows[39].Time != 60000.375 {
			t.Errorf("%s: %+v", name, rows)
		}
	}
}

func TestFlagsWeightsAndCorrectedData(t *testing.T) {
	set := testenv.Must(uvdata.Load(t.Context(), saved(t, "calibrated.ms"), uvdata.Selection{Field: "Target"}, nil))
	if want := (uvdata.Counts{Usable: 142, OneHand: 1, Flagged: 4, NotFinite: 1, Autocorrelations: 3}); set.Counts != want {
		t.Errorf("%+v", set.Counts)
	}
	// Window 0 has no WEIGHT_SPECTRUM, and window 1 has one in 20 of its 30 rows.
	if sum := checkSource(t, set, 2); sum != (81*2+1)+10*(2+2)+20*(6+10) {
		t.Error(sum)
	}
	if !strings.HasPrefix(set.Notes[0], "read CORRECTED_DATA") || len(set.Stations) != 6 || set.Stations[5].Name != "ANT7" {
		t.Error(set.Notes, set.Stations)
	}
}

func TestHeader(t *testing.T) {
	summary := testenv.Must(uvdata.Summarise(t.Context(), saved(t, "calibrated.ms"), uvdata.Options{}, nil))
	for _, pair := range [][2]any{
		{summary.Telescope, "ALMA"},
		{fmt.Sprint(summary.Products), "[LL RR XX YY XY YX]"},
		{summary.Stations[3], uvdata.Station{Name: "Station 3 of five", Position: [3]float64{6e6, 3, 1e6}, Diameter: 12}},
		{summary.Windows, []uvdata.Window{
			{Freq: []float64{1e9, 1.1e9, 1.2e9}, ChannelWidth: 1e8, Frame: "TOPOCENT", RestFrequency: 1.15e9},
			{Freq: []float64{1.5e9, 1.4e9}, ChannelWidth: 1e8, Frame: "LSRK", RestFrequency: 1.42e9},
		}},
		{summary.Fields, []uvdata.Field{
			{ID: 0, Name: "target", Centre: sky.Direction{RA: 2*math.Pi - 1, Dec: 0.5, Frame: "ICRS", Equinox: 2000}},
			{ID: 1, Name: "old", Centre: sky.Direction{RA: 2*math.Pi - 1, Dec: -0.25, Frame: "FK4", Equinox: 1950}},
			{ID: 2, Name: "sun", Centre: sky.Direction{Frame: "FK5", Equinox: 2000}},
		}},
		{summary.Notes[1:], []string{"field 2 (sun) has its position in SUN, so its images are placed at RA = Dec = 0"}},
		{[]int{summary.Contents[0].Rows, summary.Contents[1].Rows, summary.Contents[2].Rows}, []int{60, 18, 2}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got %+v, want %+v", pair[0], pair[1])
		}
	}
}

func TestMovingFieldsAreNamed(t *testing.T) {
	summary := testenv.Must(uvdata.Summarise(t.Context(), saved(t, "moving.ms"), uvdata.Options{}, nil))
	fields, notes := summary.Fields, summary.Notes
	if len(notes) != 2 || !strings.Contains(notes[0], "0 (target) follows an ephemeris") || !strings.Contains(notes[1], "1 (old) moves") ||
		fields[0].Centre.Dec != 0 || fields[1].Centre.RA != 1 || fields[1].Centre.Dec != 0.5 || fields[2].Centre.Frame != "ICRS" {
		t.Error(notes, fields)
	}
}

func TestColumnAndSelection(t *testing.T) {
	path := saved(t, "calibrated.ms")
	load := func(column string) (*uvdata.Set, error) {
		return uvdata.Load(t.Context(), path, uvdata.Selection{Field: "1", Windows: "0", Channels: "0,2", Options: uvdata.Options{Column: column}}, nil)
	}
	for column, flux := range map[string]complex128{"": 2, "corrected": 2, "CORRECTED_DATA": 2, "DATA": 2i, "data": 2i} {
		if set := testenv.Must(load(column)); checkSource(t, set, flux) != 9*2*2 || !slices.Equal(set.Bands[0].Freq, []float64{1e9, 1.2e9}) {
			t.Errorf("%q: %+v", column, set)
		}
	}
	for column, want := range map[string]string{
		"residual": "among DATA, CORRECTED_DATA, MODEL_DATA", "model": "MODEL_DATA has no value in row 0", "flag": "does not hold single-precision complex",
	} {
		if _, err := load(column); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
	if _, err := uvdata.Load(t.Context(), path, uvdata.Selection{}, nil); !errors.Is(err, uvdata.ErrSeveralFields) {
		t.Error(err)
	}
}

func TestAReadOnlyFolderIsReadAndLeftAsItWas(t *testing.T) {
	contents := files(t, "calibrated.ms")
	delete(contents, "table.lock")
	path := tabletest.Save(t, contents)
	list := func(mode fs.FileMode) (lines []string) {
		err := filepath.Walk(path, func(name string, info fs.FileInfo, err error) error {
			lines = append(lines, fmt.Sprint(name, info.Size(), info.ModTime()))
			return errors.Join(err, os.Chmod(name, mode))
		})
		return testenv.Must(lines, err)
	}
	before := list(0o555)
	_, err := uvdata.Load(t.Context(), path, uvdata.Selection{Field: "0"}, nil)
	if after := list(0o755); err != nil || !slices.Equal(before, after) {
		t.Error(err, before, after)
	}
}

func TestUVFITSAndMeasurementSetOfOneObservationGiveOneImage(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "tiny")
	testenv.Run(t, testenv.Python(t, "astropy, casacore"), testenv.Shared(t, "tools/make_observation.py"), "tiny", prefix)
	a, b := testenv.Must(uvdata.Load(t.Context(), prefix+".uvfits", uvdata.Selection{}, nil)), testenv.Must(uvdata.Load(t.Context(), prefix+".ms", uvdata.Selection{}, nil))
	grid := sky.Grid{Width: 256, Height: 256, Cell: sky.Arcsec}
	first, second, worst := dirty(t, a, grid), dirty(t, b, grid), 0.0
	for i := range first.Pix {
		worst = max(worst, math.Abs(float64(first.Pix[i]-second.Pix[i])))
	}
	t.Logf("the images differ by %.1e of a peak of %.3f", worst, first.Peak())
	if worst > 1e-5 || first.Peak() < 0.9 || a.Counts != b.Counts || a.Field.Centre.String() != b.Field.Centre.String() || math.Abs(a.Start()-b.Start()) > 1e-6 {
		t.Error(a.Counts, b.Counts, a.Field, b.Field, a.Start(), b.Start())
	}
}
