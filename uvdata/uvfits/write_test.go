package uvfits_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/fits"
	_ "github.com/visage/visage/internal/testenv" // seeds rapid
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/uvfits"
)

func roundTrip(ctx context.Context, set *uvdata.Set) (*uvdata.Set, error) {
	var out bytes.Buffer
	if err := uvfits.Write(&out, set); err != nil {
		return nil, err
	}
	file, err := fits.NewFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil {
		return nil, err
	}
	reader, err := uvfits.NewReader(ctx, file)
	if err != nil {
		return nil, err
	}
	return uvdata.Read(ctx, reader, all, nil)
}

func ExampleWrite() {
	set := &uvdata.Set{
		Header: uvdata.Header{Stations: []uvdata.Station{{Name: "ALMA"}, {Name: "LMT"}}},
		Bands: []uvdata.Band{{
			Freq: []float64{230e9}, Rows: []uvdata.Row{{U: 3e6, V: -4e6, Station2: 1}},
			Vis: []complex64{0.5 - 0.25i}, Weight: []float32{100},
		}},
	}
	back, err := roundTrip(context.Background(), set)
	if err != nil {
		panic(err)
	}
	fmt.Println(baselineNames(back), back.Bands[0].Vis, back.Bands[0].Rows[0].Time)
	// Output: [ALMA-LMT] [(0.5-0.25i)] 0
}

// describeSamples lists the usable samples in an order that does not depend on their bands.
func describeSamples(set *uvdata.Set) (samples []string) {
	for _, band := range set.Bands {
		for i, weight := range band.Weight {
			if row := band.Rows[i/len(band.Freq)]; weight > 0 {
				samples = append(samples, fmt.Sprintf("%.2f %.2f %.2f %.8f %v %v %.0f %v %v", row.U, row.V, row.W, row.Time,
					set.Stations[row.Station1], set.Stations[row.Station2], band.Freq[i%len(band.Freq)], band.Vis[i], weight))
			}
		}
	}
	slices.Sort(samples)
	return samples
}

func TestAnyLayoutOfBandsComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		set := &uvdata.Set{Field: uvdata.Field{ID: 1, Name: "it's here", Centre: fits.NewDirection(270, -45, "FK4", 1950)}}
		for i := range rapid.SampledFrom([]int{2, 9, 255, 256}).Draw(t, "stations") {
			set.Stations = append(set.Stations, uvdata.Station{Name: fmt.Sprint("CS001HBA", i), Position: [3]float64{6.37e6, float64(i), 1}, Diameter: 12})
		}
		row := rapid.Custom(func(t *rapid.T) uvdata.Row {
			x := float64(rapid.IntRange(1, 999).Draw(t, "x"))
			return uvdata.Row{U: x, V: -2 * x, W: x / 4, Time: 6e4 + x/100, Station1: int32(len(set.Stations) - 1), Station2: int32(int(x) % (len(set.Stations) - 1))}
		})
		var rows []uvdata.Row
		for b := range rapid.IntRange(1, 4).Draw(t, "bands") {
			if b == 0 || rapid.Bool().Draw(t, "own rows") {
				rows = rapid.SliceOfN(row, 1, 4).Draw(t, "rows")
			}
			band := uvdata.Band{Rows: rows}
			for _, step := range rapid.SliceOfNDistinct(rapid.IntRange(-4, 4), 1, 5, rapid.ID).Draw(t, "channels") {
				band.Freq = append(band.Freq, 1e9+1e8*float64(b)+1e6*float64(step))
			}
			for i := range len(rows) * len(band.Freq) {
				band.Vis, band.Weight = append(band.Vis, complex(float32(i), float32(b))), append(band.Weight, float32((i+1)%3))
			}
			set.Bands = append(set.Bands, band)
		}
		back, err := roundTrip(t.Context(), set)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := describeSamples(back), describeSamples(set); !slices.Equal(got, want) || back.Field != set.Field {
			t.Errorf("%+v\n got %q\nwant %q", back.Field, got, want)
		}
	})
}

// BenchmarkLoad reads two hands of 1 M and 16 M samples from the page cache.
func BenchmarkLoad(b *testing.B) {
	for _, size := range [][2]int{{1 << 20, 1}, {1 << 16, 16}, {1 << 18, 64}} {
		rows, channels := size[0], size[1]
		b.Run(fmt.Sprintf("%dx%d", rows, channels), func(b *testing.B) {
			f := withSamples([]int{3, 2, channels, 1}, ones(2*channels)).and(stationTable(nil, station("A       ", 1), station("B       ", 2)))
			f.rows = slices.Repeat(f.rows, rows)
			path := filepath.Join(b.TempDir(), "large.uvfits")
			if err := os.WriteFile(path, f.bytes(), 0o600); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if _, err := uvdata.Load(b.Context(), path, all, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
