package all_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/casatable/tabletest"
	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
	"github.com/visage/visage/uvdata/uvfits"
)

// directSum returns the natural dirty image at direction cosines (l, m).
func directSum(set *uvdata.Set, l, m float64) (dirty, weightSum float64) {
	for _, band := range set.Bands {
		for i, vis := range band.Vis {
			row, weight := band.Rows[i/len(band.Freq)], float64(band.Weight[i])
			turns := (row.U*l + row.V*m + row.W*(math.Sqrt(1-l*l-m*m)-1)) * band.Freq[i%len(band.Freq)] / 299792458
			dirty += weight * real(complex128(vis)*cmplx.Rect(1, -2*math.Pi*turns))
			weightSum += weight
		}
	}
	return dirty / weightSum, weightSum
}

func TestRealFilesGiveTheReferenceValues(t *testing.T) {
	table := csv.NewReader(bytes.NewReader(testenv.Must(os.ReadFile(testenv.Shared(t, "data/expected.tsv")))))
	table.Comma = '\t'
	records := testenv.Must(table.ReadAll())[1:]
	if len(records) == 0 {
		t.Fatal("expected.tsv lists no file")
	}
	for _, record := range records {
		t.Run(filepath.Base(record[0]), func(t *testing.T) { checkRecord(t, record) })
	}
}

func checkRecord(t *testing.T, record []string) {
	number := func(i int) float64 { return testenv.Must(strconv.ParseFloat(record[i], 64)) }
	path := testenv.Shared(t, "data/"+record[0])
	if strings.HasPrefix(record[0], "ms/") {
		path = tabletest.Unpack(t, path)
	}
	summary := testenv.Must(uvdata.Summarise(t.Context(), path, uvdata.Options{}, nil))
	field := summary.Contents[max(0, slices.IndexFunc(summary.Contents, func(f uvdata.FieldSummary) bool { return strconv.Itoa(f.ID) == record[1] }))]
	if float64(field.Counts.Usable) != number(2) || math.Abs(field.WeightSum-number(3)) > 1e-6*number(3) {
		t.Errorf("the summary has %+v of weight %g", field.Counts, field.WeightSum)
	}
	set, err := uvdata.Load(t.Context(), path, uvdata.Selection{Field: record[1]}, nil)
	if number(2) == 0 {
		if !errors.Is(err, uvdata.ErrNoData) {
			t.Errorf("got %v for a file with nothing usable", err)
		}
		return
	}
	if err != nil || set.Counts != field.Counts {
		t.Fatal(err, set.Counts)
	}
	grid := sky.Grid{Width: 32, Height: 32, Cell: sky.Angle(number(4)) * sky.Arcsec}
	operator := testenv.Must(gridding.NewOperator(set.Bands, grid, gridding.Weighting{Scheme: gridding.Natural}, gridding.Options{}))
	dirty := testenv.Must(operator.Dirty(t.Context()))
	peak := float64(max(slices.Max(dirty.Pix), -slices.Min(dirty.Pix)))
	for i, offset := range [][2]int{{0, 0}, {9, 4}, {-9, -4}} {
		summed, weightSum := directSum(set, float64(offset[0])*float64(grid.Cell), float64(offset[1])*float64(grid.Cell))
		gridded, want := float64(dirty.At(16-offset[0], 16+offset[1])), number(5+i)
		t.Logf("errors over the peak: %.1e summed, %.1e gridded", math.Abs(summed-want)/peak, math.Abs(gridded-want)/peak)
		if math.Abs(summed-want) > 1e-5*peak || math.Abs(gridded-want) > 2e-4*peak || math.Abs(weightSum/number(3)-1) > 1e-6 {
			t.Errorf("%v cells east and north: summed %g, gridded %g, want %g; weight %g", offset, summed, gridded, want, weightSum)
		}
	}
}

func TestAstropyReadsOurUVFITSToTheSameValues(t *testing.T) {
	python, reference := testenv.Python(t, "astropy, casacore"), testenv.Shared(t, "tools/reference.py")
	set := testenv.Must(uvdata.Load(t.Context(), testenv.Shared(t, "data/uvfits/J0414_multichan.uvfits"), uvdata.Selection{Windows: "1-6", Channels: "2-9"}, nil))
	var out bytes.Buffer
	if err := uvfits.Write(&out, set, "a line of history"); err != nil {
		t.Fatal(err)
	}
	path := fitstest.Save(t, out.Bytes())
	var count int
	var weightSum, dirty float64
	testenv.Must(fmt.Sscanf(string(testenv.Run(t, python, reference, path, "--at", "0.0036", "0.0016")),
		"visibilities %d\nweight_sum %g\ndirty 0.0036 0.0016 %g", &count, &weightSum, &dirty))
	wantDirty, wantSum := directSum(set, float64(3.6*sky.Milliarcsec), float64(1.6*sky.Milliarcsec))
	if count != set.Counts.Usable || math.Abs(weightSum/wantSum-1) > 1e-6 || math.Abs(dirty/wantDirty-1) > 1e-5 {
		t.Errorf("%d of weight %g give %g, want %d of %g and %g", count, weightSum, dirty, set.Counts.Usable, wantSum, wantDirty)
	}
	got := testenv.Run(t, python, "-c", `import sys; from astropy.io import fits
f = fits.open(sys.argv[1]); f.verify("exception"); an = f["AIPS AN"].data
print(an["ANNAME"][1], an["NOSTA"][1], round(an["STABXYZ"][1][1]), f"{f[0].data.par('DATE').min() - 2400000.5:.6f}")`, path)
	if want := fmt.Sprintf("FD 2 -5332182 %.6f\n", set.Start()); string(got) != want {
		t.Errorf("astropy reads %q, want %q", got, want)
	}
	// AIPS's own column names draw warnings, so only errors count.
	testenv.Run(t, testenv.Program(t, "fitsverify"), "-q", "-e", path)
}

// A reader with the wrong sign turns the sky by 180°, and one with the wrong
// frequencies or no w-term smears a source this far out.
func TestFarSourceWrittenByAstropyPeaksAtItsFlux(t *testing.T) {
	folder := t.TempDir()
	testenv.Run(t, testenv.Python(t, "astropy"), "testdata/far_source.py", folder)
	paths := testenv.Must(filepath.Glob(filepath.Join(folder, "*")))
	if len(paths) != 8 {
		t.Fatalf("four formats, each plain and swapped, came as %q", paths)
	}
	for _, path := range paths {
		set := testenv.Must(uvdata.Load(t.Context(), path, uvdata.Selection{}, nil))
		grid := sky.Grid{Width: 32, Height: 32, Cell: 0.004}
		operator := testenv.Must(gridding.NewOperator(set.Bands, grid, gridding.Weighting{Scheme: gridding.Natural}, gridding.Options{}))
		dirty := testenv.Must(operator.Dirty(t.Context()))
		if got := float64(dirty.At(16-9, 16+4)); math.Abs(got-2) > 4e-4 || got != dirty.Peak() {
			t.Errorf("%s: %g at the source, and a peak of %g", filepath.Base(path), got, dirty.Peak())
		}
	}
}

func TestOtherFormatsAreRefusedByName(t *testing.T) {
	table := func(name string) string {
		return fitstest.Save(t, fitstest.HDU(fitstest.Primary(8)), fitstest.Table(name, []string{"UU:1E"}, nil, []any{float32(1)}))
	}
	image := fitstest.Save(t, fitstest.HDU(fitstest.Primary(8, 1, 1), "x"))
	if _, err := uvdata.Load(t.Context(), image, uvdata.Selection{}, nil); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "FITS image") {
		t.Error(err)
	}
	for _, path := range []string{t.TempDir(), table("CATALOG"), fitstest.Save(t, []byte("some notes\n"))} {
		if _, err := uvdata.Load(t.Context(), path, uvdata.Selection{}, nil); !errors.Is(err, uvdata.ErrUnknownFormat) {
			t.Error(err)
		}
	}
}
