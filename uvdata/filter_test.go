package uvdata_test

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/visage/visage/uvdata"
)

// hourly has baselines of 100, 200 and 300 m among three stations, every hour
// from 22:00 on 10 April 2017 to 03:00, at wavelengths of 1 and 0.5 m.
type hourly struct{ untimed bool }

func (hourly) Layout() *uvdata.Layout {
	return &uvdata.Layout{
		Header: uvdata.Header{
			Stations: []uvdata.Station{{Name: "AA"}, {Name: "AP"}}, Fields: []uvdata.Field{{}},
			Windows: []uvdata.Window{{Freq: []float64{uvdata.SpeedOfLight, 2 * uvdata.SpeedOfLight}}},
		},
		Setups: []uvdata.Setup{{Windows: []int{0}, Products: []uvdata.Product{uvdata.RR, uvdata.LL}}}, Spans: []uvdata.Span{{Rows: 18}},
	}
}
func (h hourly) NewBlock() uvdata.Block { return h }
func (hourly) Close() error             { return nil }

func (h hourly) Read(_ uvdata.Span, rows []uvdata.Row) error {
	for r := range rows {
		pair, length := [][2]int32{{0, 1}, {9, 0}, {1, 9}}[r%3], float64(r%3+1)
		rows[r] = uvdata.Row{U: 60 * length, V: -80 * length, W: 1e4, Station1: pair[0], Station2: pair[1]}
		if !h.untimed {
			rows[r].Time = 57853 + float64(22+r/3)/24
		}
	}
	return nil
}

func (hourly) Samples(_, _ int, _ []int, vis []complex64, weight []float32) {
	for i := range vis {
		vis[i], weight[i] = 1, 1
	}
}

// selected lists what describe says of the selected samples, each once.
func selected(t *testing.T, selection uvdata.Selection, describe func(row uvdata.Row, channel int) int) string {
	t.Helper()
	set, err := uvdata.Read(t.Context(), hourly{}, selection, nil)
	if err != nil {
		return err.Error()
	}
	var values []int
	for i, weight := range set.Bands[0].Weight {
		if weight > 0 {
			values = append(values, describe(set.Bands[0].Rows[i/2], i%2))
		}
	}
	if set.Counts != (uvdata.Counts{Usable: len(values)}) {
		t.Errorf("%+v: %+v for %d samples", selection, set.Counts, len(values))
	}
	slices.Sort(values)
	return fmt.Sprint(slices.Compact(values))
}

var timeCases = map[string][]string{
	"[1 2]": {
		"2017-04-11T01:00~2017-04-11T02:00", "2017/04/11/01:00:00~02:00:00", "11-Apr-2017/00:30:00.0 to 2:30", "01:00-02:00", "1:00..2:00 UTC",
		"April 11, 2017 01:00 - 02:00", "2017-4-11 01:00:00Z–02:00Z", "MJD 57854.02~57854.1", "01:00,02:00:00", "2017-04-11T01:00-2017-04-11T02:00",
	},
	"[0 1 23]":         {"23:00~01:00", "2017-04-10T23:00~01:00"},
	"[0 1 2 3]":        {"2017-04-11", "11 APRIL 2017", "20170411", ">2017-04-11", "2017-04-11~", "57854", "<04:00"},
	"[22 23]":          {"2017-04-10", "2017-04-01~2017-04-10", ">21:00", "<2017-04-10T23:30", "<2017-04-11"},
	"day or the month": {"04/11/2017", "11.04.2017 01:00"},
	"time zone":        {"2017-04-11T03:00+02:00", "2017-04-11T01:00:00-05:00"},
	"before it starts": {"2017-04-12~2017-04-10"},
	"cannot read":      {"noon", "25:00", "2017-02-30"},
	"in the selected":  {"12:00~13:00"},
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	for want, texts := range timeCases {
		for _, text := range texts {
			got := selected(t, uvdata.Selection{Time: text}, func(row uvdata.Row, _ int) int { return int(math.Round(row.Time*24)) % 24 })
			if !strings.Contains(got, want) {
				t.Errorf("%q gives %s, want %s", text, got, want)
			}
		}
	}
	if _, err := uvdata.Read(t.Context(), hourly{untimed: true}, uvdata.Selection{Time: "00:00~01:00"}, nil); err == nil || errors.Is(err, uvdata.ErrNoData) {
		t.Errorf("rows with no time: %v", err)
	}
}

func TestSelectingStationsAndLengths(t *testing.T) {
	for text, want := range map[string]string{
		"aa, AP": "[100]", "A?": "[100]", "AA&*": "[100 200]", "AP&ANT7;AP&AA": "[100 300]", "-AA": "[300]", "!ant7": "[100]", "*,-AP&AA": "[200 300]",
		"AA": "aa&*", "AA,LM": `no station "lm"; choose among AA, ANT7, AP`, "AA&": "cannot read",
	} {
		if got := selected(t, uvdata.Selection{Stations: text}, func(row uvdata.Row, _ int) int { return int(math.Hypot(row.U, row.V)) }); !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"150~450lambda": "[200 300 400]", "0.25-0.45 kλ": "[300 400]", ">5e-4Mlambda": "[600]", "<0.15km": "[100 200]", "250m~": "[300 600]",
		"<150lambda, 500lambda..1Glambda": "[100 600]", "1~2": "with a unit", "5km": "with a unit", "1m~2klambda": "both in", "2~1km": "shorter",
	} {
		got := selected(t, uvdata.Selection{UVRange: text}, func(row uvdata.Row, c int) int { return int(math.Hypot(row.U, row.V)) * (c + 1) })
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func FuzzSelection(f *testing.F) {
	for _, texts := range timeCases {
		f.Add(texts[0], "A*,-AP&ANT7", "1-2e2klambda,<3m", "0-1")
	}
	f.Fuzz(func(t *testing.T, times, stations, lengths, channels string) {
		for _, s := range []uvdata.Selection{{Time: times}, {Stations: stations}, {UVRange: lengths}, {Channels: channels}} {
			if set, err := uvdata.Read(t.Context(), hourly{}, s, nil); err == nil && (set.Counts.Usable > 36 || set.Counts.Dropped() != 0) {
				t.Errorf("%+v", set.Counts)
			}
		}
	})
}

func TestAveragesAreWeightedMeans(t *testing.T) {
	const second = 1.0 / 86400
	set := &uvdata.Set{Header: uvdata.Header{Windows: []uvdata.Window{{ChannelWidth: 1}}}, Bands: []uvdata.Band{{
		Freq: []float64{10, 11, 15}, // a gap before the last
		Rows: []uvdata.Row{
			{U: 10, Time: 6e4, Station2: 1}, {U: 70, Time: 6e4 + 20*second, Station2: 1},
			{U: -20, Time: 6e4 + 10*second, Station1: 1}, // stored the other way round
		},
		Vis: []complex64{1i, 3i, 0, 7, 7, 7, -4i, 0, 5}, Weight: []float32{1, 1, 0, 1, 1, 1, 2, 0, 6},
	}}}
	out, err := set.Average(uvdata.Averaging{Time: 20 * time.Second, Channels: 4})
	if err != nil {
		t.Fatal(err)
	}
	b := out.Bands[0]
	got := fmt.Sprintf("%v %v %v %.4g %.4g %.3g %v", b.Freq, b.Vis, b.Weight, b.Rows[0].U, b.Rows[1].U, (b.Rows[0].Time-6e4)/second, out.Windows[0].ChannelWidth)
	if want := "[10.5 15] [(0+3i) (5+0i) (7+0i) (7+0i)] [4 6 2 1] 18 70 5 2"; got != want {
		t.Errorf("%s, want %s", got, want)
	}
	set.Bands[0].Rows[1].Time = 6e4
	if _, err := set.Average(uvdata.Averaging{Time: time.Minute}); err == nil {
		t.Error("two places in the uv plane at one time were merged")
	}
}

func TestAveragingKeepsTheWeightedSum(t *testing.T) {
	set, err := uvdata.Read(t.Context(), hourly{}, uvdata.Selection{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	sums := func(b uvdata.Band) (vis complex128, weight float64) {
		for i, w := range b.Weight {
			vis, weight = vis+complex128(b.Vis[i])*complex(float64(w), 0), weight+float64(w)
		}
		return vis, weight
	}
	rapid.Check(t, func(t *rapid.T) {
		for i := range set.Bands[0].Vis {
			set.Bands[0].Vis[i], set.Bands[0].Weight[i] = complex(rapid.Float32Range(-1, 1).Draw(t, "re"), 1), float32(rapid.IntRange(0, 3).Draw(t, "weight"))
		}
		hours := rapid.IntRange(1, 7).Draw(t, "hours")
		out, err := set.Average(uvdata.Averaging{Time: time.Duration(hours) * time.Hour, Channels: rapid.IntRange(0, 3).Draw(t, "channels")})
		if err != nil {
			t.Fatal(err)
		}
		vis, weight := sums(out.Bands[0])
		wantVis, wantWeight := sums(set.Bands[0])
		if cmplx.Abs(vis-wantVis) > 1e-4 || weight != wantWeight || len(out.Bands[0].Rows) != 3*((5+hours)/hours) {
			t.Errorf("%d rows give %g of weight %g, want %g of %g", len(out.Bands[0].Rows), vis, weight, wantVis, wantWeight)
		}
	})
}
