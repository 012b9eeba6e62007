package all_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func TestFilesWithoutReferenceValuesAgreeWithAstropy(t *testing.T) {
	listed := string(testenv.Must(os.ReadFile(testenv.Shared(t, "data/expected.tsv"))))
	var paths []string
	for _, folder := range []string{"uvfits", "fitsidi", "uvtable"} {
		paths = append(paths, testenv.Must(filepath.Glob(filepath.Join(testenv.Shared(t, "data/"+folder), "*")))...)
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(listed, "/"+filepath.Base(path)+"\t") })
	answers := bytes.NewReader(testenv.Run(t, testenv.Python(t, "astropy"), append([]string{"testdata/read_tables.py"}, paths...)...))
	for _, path := range paths {
		var count int
		var wantSum, cell, amplitude, want float64
		testenv.Must(fmt.Fscan(answers, &count, &wantSum, &cell, &amplitude, &want))
		set := testenv.Must(uvdata.Load(t.Context(), path, uvdata.Selection{Options: uvdata.Options{Frequency: uvdata.SpeedOfLight / 1e-3}}, nil))
		dirty, weightSum := directSum(set, 9*cell, 4*cell)
		t.Logf("%s: %d samples, off by %.1e of the mean amplitude", filepath.Base(path), count, math.Abs(dirty-want)/amplitude)
		if set.Counts.Usable != count || math.Abs(weightSum/wantSum-1) > 1e-6 || math.Abs(dirty-want) > 1e-6*amplitude {
			t.Errorf("%s: %d of weight %g give %g, want %d of %g and %g", path, set.Counts.Usable, weightSum, dirty, count, wantSum, want)
		}
	}
}

func TestEHTTablesGiveTheImageOfTheirTwins(t *testing.T) {
	image := func(name string) *sky.Image {
		set := testenv.Must(uvdata.Load(t.Context(), testenv.Shared(t, name), uvdata.Selection{}, nil))
		grid := sky.Grid{Width: 64, Height: 64, Cell: 4 * sky.Microarcsec}
		return testenv.Must(testenv.Must(gridding.NewOperator(set.Bands, grid, gridding.Weighting{Scheme: gridding.Natural}, gridding.Options{})).Dirty(t.Context()))
	}
	for stem, ending := range map[string]string{"SR1_M87_2017_100_lo_hops_netcal_StokesI": ".txt", "SR1_M87_2017_101_lo_hops_netcal_StokesI": ".csv"} {
		got, want, worst := image("data/uvtable/"+stem+ending), image("data/uvfits/"+stem+".uvfits"), 0.0
		for i := range want.Pix {
			worst = max(worst, math.Abs(float64(got.Pix[i]-want.Pix[i])/want.Peak()))
		}
		if t.Logf("%s: %.1e of the peak", ending, worst); worst > 1e-4 {
			t.Errorf("%s differs by %g of the peak", ending, worst)
		}
	}
}

// The two sidebands of one band edge see the same fringes, so a real observation
// shows which of them is stored as its conjugate.
func TestBothSidebandsHaveOneFringeRate(t *testing.T) {
	set := testenv.Must(uvdata.Load(t.Context(), testenv.Shared(t, "data/fitsidi/K08161.0.FITS"), uvdata.Selection{Windows: "0-1"}, nil))
	var rates []float64 // in radians a row
	for _, band := range set.Bands {
		var lagged, previous complex64
		for row := range slices.Chunk(band.Vis, len(band.Freq)) {
			var sum complex64
			for _, vis := range row {
				sum += vis
			}
			lagged, previous = lagged+sum*complex(real(previous), -imag(previous)), sum
		}
		rates = append(rates, math.Atan2(float64(imag(lagged)), float64(real(lagged))))
	}
	if lower := set.Bands[1].Freq; math.Abs(rates[0]) < 0.3 || math.Abs(rates[0]-rates[1]) > 0.15 || lower[0] > set.Bands[0].Freq[0] {
		t.Errorf("rates of %v, with the lower sideband from %g Hz", rates, lower[0])
	}
}

func TestFalseClaimsTakeNoMemory(t *testing.T) {
	// Noise does not compress, so its gzipped file could hold a gigabyte.
	noise := make([]byte, 1<<20)
	testenv.Must(rand.NewChaCha8([32]byte{}).Read(noise))
	empty, groups := fitstest.HDU(fitstest.Primary(8)), fitstest.HDU(append(fitstest.Primary(8, 0, 3), "GROUPS=T", "GCOUNT=0"))
	for name, primary := range map[string][]byte{"UV_DATA": empty, "AIPS UV": empty, "AIPS AN": groups} {
		file := slices.Concat(primary, fitstest.Table(name, []string{"FLUX:1B"}, []string{"NAXIS1=10", "NAXIS2=100000000"}, []any{noise}))
		for _, data := range [][]byte{file, fitstest.Gzip(file)} {
			var before, after runtime.MemStats
			path := fitstest.Save(t, data)
			runtime.ReadMemStats(&before)
			_, err := uvdata.Load(t.Context(), path, uvdata.Selection{}, nil)
			if runtime.ReadMemStats(&after); !errors.Is(err, fits.ErrTruncated) && name == "AIPS AN" || err == nil || after.TotalAlloc-before.TotalAlloc > 20<<20 {
				t.Errorf("%s: %v, after %d bytes", name, err, after.TotalAlloc-before.TotalAlloc)
			}
		}
	}
}

func TestExamplePluginWorksOutsideTheModule(t *testing.T) {
	root, outside := testenv.Must(filepath.Abs("../..")), t.TempDir()
	if err := os.CopyFS(outside, os.DirFS(filepath.Join(root, "examples/plugin"))); err != nil {
		t.Fatal(err)
	}
	// One row: u, v and w in metres, Re, Im and weight.
	input := fitstest.Save(t, testenv.Must(binary.Append([]byte("RAWVIS01"), binary.LittleEndian, []float64{1.4e9, 100, 200, 0, 3, 4, 2})))
	var printed []byte
	for _, args := range [][]string{{"mod", "init", "example.org/rawvis"}, {"work", "init", ".", root}, {"run", ".", input}} {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir, command.Env = outside, append(os.Environ(), "GOFLAGS=", "GOWORK=")
		var err error
		if printed, err = command.CombinedOutput(); err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, printed)
		}
	}
	if !strings.HasSuffix(string(printed), "100,200,0,1.4e+09,3,4,2,0,ANT0,ANT1\n") {
		t.Errorf("%s", printed)
	}
}
