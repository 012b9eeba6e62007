package uvdata_test

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// spectra has a row for each of some times, with samples that a function gives.
type spectra struct {
	freq     []float64
	products []uvdata.Product
	times    []float64
	sample   func(row, product, channel int) (complex64, float32)
}

// Layout has the VLA look along the ecliptic, at longitude 180°.
func (s spectra) Layout() *uvdata.Layout {
	return &uvdata.Layout{
		Header: uvdata.Header{
			Stations: []uvdata.Station{{Position: [3]float64{-1601185, -5041977, 3554876}}, {}},
			Fields:   []uvdata.Field{{Centre: sky.Direction{RA: math.Pi, Frame: "FK5", Equinox: 2000}}}, Windows: []uvdata.Window{{Freq: s.freq}},
		},
		Setups: []uvdata.Setup{{Windows: []int{0}, Products: s.products}}, Spans: []uvdata.Span{{Rows: len(s.times)}},
	}
}
func (s spectra) NewBlock() uvdata.Block { return s }
func (spectra) Close() error             { return nil }

func (s spectra) Read(_ uvdata.Span, rows []uvdata.Row) error {
	for r := range rows {
		rows[r] = uvdata.Row{U: 1000, Time: s.times[r], Station2: 1}
	}
	return nil
}

func (s spectra) Samples(_, product int, channels []int, vis []complex64, weight []float32) {
	for i := range vis {
		vis[i], weight[i] = s.sample(i/len(channels), product, channels[i%len(channels)])
	}
}

func steps(first, step float64, count int) (values []float64) {
	for i := range count {
		values = append(values, first+float64(i)*step)
	}
	return values
}

func TestAPolarisedSampleNeedsBothHands(t *testing.T) {
	weights := []float32{3, 0, -1, float32(math.Inf(1)), float32(math.NaN())}
	file := spectra{steps(1e9, 1e6, 5), []uvdata.Product{uvdata.LR, uvdata.RL, uvdata.StokesV}, []float64{1}, func(_, product, channel int) (complex64, float32) {
		return []complex64{1 + 2i, 5 + 8i, 7}[product], []float32{1, weights[channel], 2}[product]
	}}
	for stokes, want := range map[uvdata.Product]string{
		uvdata.StokesQ: "(3+5i) [3 0 0 0 0] {1 0 2 2 0}", uvdata.StokesU: "(3-2i) [3 0 0 0 0] {1 0 2 2 0}", uvdata.StokesV: "(7+0i) [2 2 2 2 2] {5 0 0 0 0}",
	} {
		set, err := uvdata.Read(t.Context(), file, uvdata.Selection{Stokes: stokes}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(set.Bands[0].Vis[0], set.Bands[0].Weight, set.Counts); got != want {
			t.Errorf("Stokes %v is %s, want %s", stokes, got, want)
		}
	}
}

func TestTheContinuumIsTheWeightedLeastSquaresPolynomial(t *testing.T) {
	free := []int{0, 1, 2, 3, 8, 9, 10, 11}
	rapid.Check(t, func(t *rapid.T) {
		terms := rapid.IntRange(1, 4).Draw(t, "terms")
		values := rapid.SliceOfN(rapid.Float64Range(-9, 9), 12, 12).Draw(t, "values")
		weights := rapid.SliceOfN(rapid.IntRange(0, 2), 12, 12).Draw(t, "weights")
		weights[5] = 1
		file := spectra{steps(2e9, -1e6, 12), []uvdata.Product{uvdata.XX}, []float64{1}, func(_, _, c int) (complex64, float32) {
			if weights[c] == 0 {
				return complex64(cmplx.NaN()), 1
			}
			return complex64(complex(values[c], -2*values[c])), float32(weights[c])
		}}
		set, err := uvdata.Read(t.Context(), file, uvdata.Selection{Channels: "5", Continuum: uvdata.Continuum{Channels: "0-3,8~11", Order: terms - 1}}, nil)
		usable := slices.DeleteFunc(slices.Clone(free), func(c int) bool { return weights[c] == 0 })
		if (len(usable) < terms) != errors.Is(err, uvdata.ErrNoData) {
			t.Fatalf("%d channels for %d terms: %v", len(usable), terms, err)
		} else if err != nil {
			return
		}
		design, target := mat.NewDense(len(usable), terms, nil), mat.NewVecDense(len(usable), nil)
		for i, c := range usable {
			root := math.Sqrt(float64(weights[c]))
			target.SetVec(i, root*values[c])
			for k := range terms {
				design.Set(i, k, root*math.Pow(float64(c-5), float64(k)))
			}
		}
		var fit mat.VecDense
		if err := fit.SolveVec(design, target); err != nil {
			t.Fatal(err)
		}
		if got, want := complex128(set.Bands[0].Vis[0]), complex(values[5]-fit.AtVec(0), 0)*(1-2i); cmplx.Abs(got-want) > 1e-3 {
			t.Fatalf("%v is left, want %v", got, want)
		}
	})
}

func TestALineKeepsItsChannelAsTheEarthMoves(t *testing.T) {
	// The Earth heads for longitude 180° at the December solstice, at 30.3 km/s, and away at the June one, at 29.3.
	const line, step = 1.42e9, 20e3
	times, approach := []float64{60300.1, 60481.9}, []float64{30.3e3, -29.3e3}
	for _, sign := range []float64{1, -1} {
		freq := steps(line+sign*step*-20, sign*step, 41)
		file := spectra{freq, []uvdata.Product{uvdata.RR}, times, func(r, _, c int) (complex64, float32) {
			return complex(float32(freq[c]-line*(1+approach[r]/uvdata.SpeedOfLight)), 0), 1 // how far this channel is from the line
		}}
		set, err := uvdata.Read(t.Context(), file, uvdata.Selection{Frame: sky.Barycentric}, nil)
		if err != nil {
			t.Fatal(err)
		}
		band := set.Bands[0]
		for i, distance := range band.Vis {
			if want := band.Freq[i%41] - line; band.Weight[i] > 0 && math.Abs(float64(real(distance))-want) > 0.6*step {
				t.Errorf("sample %d is %g Hz from the line, want %g", i, real(distance), want)
			}
		}
		if length := band.Rows[0].U * band.Freq[0] / freq[0]; set.Counts.Flagged != 14 || set.Windows[0].Frame != sky.Barycentric || math.Abs(length-1000) > 1e-9 {
			t.Errorf("%+v in %s, on a baseline of %g", set.Counts, set.Windows[0].Frame, length)
		}
	}
	untimed := spectra{steps(line, step, 2), []uvdata.Product{uvdata.RR}, []float64{0}, nil}
	if _, err := uvdata.Read(t.Context(), untimed, uvdata.Selection{Frame: sky.LSRK}, nil); !errors.Is(err, uvdata.ErrNoFrame) {
		t.Errorf("without times: %v", err)
	}
}

func TestEveryChannelLiesInOnePlane(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var channels []uvdata.Channel
		width, count := rapid.Float64Range(100, 1e7).Draw(t, "width"), rapid.IntRange(1, 300).Draw(t, "count")
		stated := rapid.SampledFrom([]float64{0, width, float64(float32(width))}).Draw(t, "stated")
		for _, frequency := range steps(rapid.Float64Range(1e8, 1e11).Draw(t, "first"), width, count) {
			channels = append(channels, uvdata.Channel{Frequency: frequency, Width: stated})
		}
		planes := rapid.IntRange(0, count).Draw(t, "planes")
		axis, err := uvdata.NewAxis(channels, planes)
		if planes == 0 {
			planes = count
		}
		if err != nil || axis.Planes != planes {
			t.Fatalf("%+v, %v", axis, err)
		}
		total := 0
		for plane := range planes {
			held := slices.DeleteFunc(slices.Clone(channels), func(c uvdata.Channel) bool { return !axis.Range(plane, plane+1).Holds(c.Frequency) })
			if total += len(held); len(held) < count/planes || planes == count && math.Abs(axis.Centre(plane)-held[0].Frequency) > 1e-4*width {
				t.Fatalf("plane %d, at %g, holds %v", plane, axis.Centre(plane), held)
			}
		}
		if total != count {
			t.Fatalf("the planes hold %d channels", total)
		}
	})
}

func FuzzParseStokes(f *testing.F) {
	f.Add("v, q;I")
	f.Fuzz(func(t *testing.T, text string) {
		if list, err := uvdata.ParseStokes(text); err == nil && (!slices.IsSorted(list) || list[0] < uvdata.StokesI || len(list) > 4) {
			t.Errorf("%q gives %v", text, list)
		}
	})
}
