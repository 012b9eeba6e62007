package uvtable_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/uvtable"
)

func Example() {
	table := "# wavelength[m] = 0.001\nu[m];v[m];amp;phase[deg];sigma\n1,5;-2;3;0;0,5\n"
	reader, err := uvtable.NewReader(context.Background(), strings.NewReader(table), uvdata.Options{})
	if err != nil {
		panic(err)
	}
	set, err := uvdata.Read(context.Background(), reader, uvdata.Selection{}, nil)
	if err != nil {
		panic(err)
	}
	if err := uvtable.Write(os.Stdout, set, uvtable.EHTCSV); err != nil {
		panic(err)
	}
	// Output:
	// #SRC:unknown,DATE(MJD):0,FREQ:299.792458GHz,RA:0deg,DEC:0deg,FRAME:ICRS,EQUINOX:2000
	// #time(UTC),T1,T2,U(lambda),V(lambda),Iamp(Jy),Iphase(d),Isigma(Jy)
	// 0,unknown1,unknown2,1500,-2000,3,0,0.5
}

func drawSet(t *rapid.T) *uvdata.Set {
	number := func(limit float64) float64 { return limit * float64(rapid.IntRange(-1e6, 1e6).Draw(t, "number")) / 1e6 }
	name := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "A B", "=1+1", "#1", "u v re im", "FREQ:1GHz"}))
	set := &uvdata.Set{Field: uvdata.Field{Name: name.Draw(t, "source")}}
	set.Field.Centre, _ = sky.NamedFrame(rapid.SampledFrom([]string{"ICRS", "B1950"}).Draw(t, "frame"))
	set.Field.Centre.RA, set.Field.Centre.Dec = sky.Angle(3.1+number(3)), sky.Angle(number(1.5))
	set.Stations = []uvdata.Station{{Name: name.Draw(t, "station")}, {Name: name.Draw(t, "station")}}
	band := uvdata.Band{Freq: []float64{1e9, 1.3e9}}
	for range rapid.IntRange(1, 4).Draw(t, "rows") {
		band.Rows = append(band.Rows, uvdata.Row{U: number(1e4), V: number(1e4), W: number(1e4), Time: 60000 + number(1), Station2: 1})
		for range band.Freq {
			band.Vis, band.Weight = append(band.Vis, complex64(complex(number(9), number(9)))), append(band.Weight, float32(2+number(1)))
		}
	}
	band.Weight[0] = 0
	set.Bands = []uvdata.Band{band}
	return set
}

// moments sums over the samples what an image depends on.
func moments(set *uvdata.Set, withW bool) (sum complex128, weights float64) {
	for _, band := range set.Bands {
		for i, vis := range band.Vis {
			row, weight := band.Rows[i/len(band.Freq)], float64(band.Weight[i])
			metres := 0.3*row.U + 0.7*row.V
			if withW {
				metres += row.W + row.Time
			}
			sum += complex128(vis) * cmplx.Rect(weight, metres*band.Freq[i%len(band.Freq)]/uvdata.SpeedOfLight)
			weights += weight
		}
	}
	return sum, weights
}

func TestEveryStyleIsReadBackWithoutOptions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set, style := drawSet(t), uvtable.Style(rapid.SampledFrom(uvtable.Styles()).Draw(t, "style"))
		var out bytes.Buffer
		if err := uvtable.Write(&out, set, style, "u v re im\nFREQ: 5GHz,=1+1"); err != nil {
			t.Fatal(err)
		}
		text := out.String()
		reader, err := uvtable.NewReader(t.Context(), &out, uvdata.Options{})
		if err != nil {
			t.Fatal(err, "\n", text)
		}
		back, err := uvdata.Read(t.Context(), reader, uvdata.Selection{}, nil)
		if err != nil {
			t.Fatal(err, "\n", text)
		}
		whole := style == uvtable.Text || style == uvtable.CSV
		wantSum, wantWeights := moments(set, whole)
		sum, weights := moments(back, whole)
		if cmplx.Abs(sum-wantSum) > 1e-4 || math.Abs(weights-wantWeights) > 1e-5 || back.Field.Centre.Separation(set.Field.Centre) > 0.1*sky.Microarcsec ||
			!back.Field.Centre.SameFrame(set.Field.Centre) || back.Notes != nil || strings.Contains(text, ",=") {
			t.Fatalf("%v of weight %g at %v, want %v of %g at %v; %q\n%s", sum, weights, back.Field.Centre, wantSum, wantWeights, set.Field.Centre, back.Notes, text)
		}
	})
}

// frank, galario and uvplot all read with numpy's loadtxt.
func TestNumpyReadsTheFiveColumns(t *testing.T) {
	for style, want := range map[uvtable.Style]string{uvtable.Frank: "[1500.0, -2000.0, 3.0, 4.0, 4.0]", uvtable.UVPlot: "[1.5, -2.0, 3.0, 4.0, 4.0]"} {
		var out bytes.Buffer
		if err := uvtable.Write(&out, mustLoad(t, clean, told), style, "some history"); err != nil {
			t.Fatal(err)
		}
		got := testenv.Run(t, testenv.Python(t, "numpy"), "-c", "import sys, numpy; print(numpy.loadtxt(sys.argv[1])[0].tolist())", fitstest.Save(t, out.Bytes()))
		if string(got) != want+"\n" {
			t.Errorf("%s: %s", style, got)
		}
	}
}

func BenchmarkTable(b *testing.B) {
	band := uvdata.Band{Freq: []float64{230e9}}
	for i := range 1_000_000 {
		sin, cos := math.Sincos(float64(i))
		band.Rows = append(band.Rows, uvdata.Row{U: 1e3 * sin, V: 1e3 * cos, Station2: 1})
		band.Vis, band.Weight = append(band.Vis, complex64(complex(cos, sin))), append(band.Weight, float32(2+sin))
	}
	set := &uvdata.Set{Header: uvdata.Header{Stations: make([]uvdata.Station, 2)}, Bands: []uvdata.Band{band}}
	var text bytes.Buffer
	write := func() error { text.Reset(); return uvtable.Write(&text, set, uvtable.Frank) }
	read := func() error {
		_, err := uvtable.NewReader(b.Context(), bytes.NewReader(text.Bytes()), uvdata.Options{})
		return err
	}
	if err := write(); err != nil {
		b.Fatal(err)
	}
	for name, job := range map[string]func() error{"write": write, "read": read} {
		b.Run(fmt.Sprint(name, " a million rows"), func(b *testing.B) {
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				if err := job(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
