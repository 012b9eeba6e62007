package selfcal_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/internal/vlbitest"
	"github.com/visage/visage/uvdata"
)

// observe returns two channels of a sky that gives each baseline a random
// visibility, in scans of ten integrations of 10 s, and the sky's own values.
func observe(stations, times int, sigma float64, seed uint64) (*uvdata.Set, [][]complex64) {
	random, data := rand.New(rand.NewPCG(seed, 1)), &uvdata.Set{}
	sky := map[[2]int]complex128{}
	for i := range stations {
		data.Stations = append(data.Stations, uvdata.Station{Name: fmt.Sprint("S", i)})
		for k := range i {
			sky[[2]int{k, i}] = cmplx.Rect(0.5+random.Float64(), 7*random.Float64())
		}
	}
	band, model := uvdata.Band{Freq: []float64{1e9, 1.001e9}}, []complex64{}
	for t := range times {
		for i := range stations {
			for k := range i {
				mjd := 6e4 + float64(10*t+t/10*200)/86400
				band.Rows = append(band.Rows, uvdata.Row{U: float64(i * i), V: float64(k), Time: mjd, Station1: int32(k), Station2: int32(i)})
				for range band.Freq {
					noise := complex(sigma*random.NormFloat64(), sigma*random.NormFloat64())
					band.Vis, band.Weight = append(band.Vis, complex64(sky[[2]int{k, i}]+noise)), append(band.Weight, float32(1/(sigma*sigma)))
					model = append(model, complex64(sky[[2]int{k, i}]))
				}
			}
		}
	}
	data.Bands = []uvdata.Band{band}
	return data, [][]complex64{model}
}

// swap stores a random half of the rows the other way round.
func swap(data *uvdata.Set, model [][]complex64, seed uint64) (*uvdata.Set, [][]complex64) {
	out, band, values := *data, data.Bands[0], slices.Clone(model[0])
	band.Rows, band.Vis = slices.Clone(band.Rows), slices.Clone(band.Vis)
	random := rand.New(rand.NewPCG(seed, 2))
	for r, row := range band.Rows {
		if random.IntN(2) == 0 {
			band.Rows[r] = uvdata.Row{U: -row.U, V: -row.V, Time: row.Time, Station1: row.Station2, Station2: row.Station1}
			for i := 2 * r; i < 2*r+2; i++ {
				band.Vis[i], values[i] = complex(real(band.Vis[i]), -imag(band.Vis[i])), complex(real(values[i]), -imag(values[i]))
			}
		}
	}
	out.Bands = []uvdata.Band{band}
	return &out, [][]complex64{values}
}

func TestInjectedGainsComeBackWhicheverWayRowsAreStored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stations, seed := rapid.IntRange(4, 9).Draw(t, "stations"), rapid.Uint64().Draw(t, "seed")
		data, model := observe(stations, 3, 1e-4, seed)
		errors := vlbitest.Errors{Phase: 10, Amplitude: 0.2, Seed: seed}
		data, model = swap(errors.Spoil(data), model, seed)
		gains := testenv.Must(selfcal.New(data)).Solve(model, selfcal.Options{AmplitudeErrors: slices.Repeat([]float64{0.5}, stations)})
		for slot, mjd := range gains.Times(0) {
			got, turn := gains.At(0, slot), errors.Gain("S0", mjd)/complex128(gains.At(0, slot)[0])
			for s, station := range data.Stations {
				if off := cmplx.Abs(complex128(got[s])*turn/complex(cmplx.Abs(turn), 0)/errors.Gain(station.Name, mjd) - 1); !(off < 3e-3) {
					t.Fatalf("station %d is off by %g", s, off)
				}
			}
		}
		for i, vis := range gains.Apply(data).Bands[0].Vis {
			if cmplx.Abs(complex128(vis-model[0][i])) > 5e-3 {
				t.Fatalf("sample %d is calibrated to %v, not %v", i, vis, model[0][i])
			}
		}
	})
}

func TestAmplitudesAreBoundedAndWeakStationsFlagged(t *testing.T) {
	data, model := observe(6, 1, 0.01, 1)
	data = vlbitest.Errors{Poor: map[string]float64{"S1": 0.2, "S2": 1.3}}.Spoil(data)
	for r, row := range data.Bands[0].Rows {
		if row.Station2 == 5 {
			data.Bands[0].Weight[2*r], data.Bands[0].Weight[2*r+1] = 0.01, 0.01
		}
	}
	gains := testenv.Must(selfcal.New(data)).Solve(model, selfcal.Options{AmplitudeErrors: []float64{0.1, 0.1, 0, 0.1, 0.1, 0.1}, LeastSNR: 2})
	for s, want := range map[int]float64{1: math.Exp(-0.4), 2: 1, 5: 0} {
		if got := cmplx.Abs(complex128(gains.At(0, 0)[s])); math.Abs(got-want) > 1e-6 {
			t.Errorf("station %d has the amplitude %g, want %g", s, got, want)
		}
	}
	if weights := gains.Apply(data).Bands[0].Weight; weights[len(weights)-1] != 0 || weights[0] == 0 {
		t.Errorf("the weights are %v", weights)
	}
}

func TestBeyondExtendsAmplitudesAlone(t *testing.T) {
	data, model := observe(5, 1, 1e-4, 1)
	solve := func(e vlbitest.Errors) *selfcal.Gains {
		return testenv.Must(selfcal.New(e.Spoil(data))).Solve(model, selfcal.Options{AmplitudeErrors: slices.Repeat([]float64{0.5}, 5)})
	}
	later := solve(vlbitest.Errors{Phase: 1, Poor: map[string]float64{"S1": 1.21}})
	for s, gain := range later.Beyond(solve(vlbitest.Errors{}), 0.5).At(0, 0) {
		if ratio, want := complex128(gain/later.At(0, 0)[s]), []complex128{1, 1.1, 1, 1, 1}[s]; cmplx.Abs(ratio-want) > 1e-3 {
			t.Errorf("station %d goes on by %v, want %v", s, ratio, want)
		}
	}
}

func TestClosuresFollowTheirFormulasAndIgnoreGains(t *testing.T) {
	const stations, times = 7, 200
	data, model := observe(stations, times, 0.02, 3)
	plain := map[[2]int32]complex128{}
	for r, row := range data.Bands[0].Rows[:stations*(stations-1)/2] {
		mean := complex128(data.Bands[0].Vis[2*r]+data.Bands[0].Vis[2*r+1]) / 2
		plain[[2]int32{row.Station1, row.Station2}], plain[[2]int32{row.Station2, row.Station1}] = mean, cmplx.Conj(mean)
	}
	spoilt, model := swap(vlbitest.Errors{Phase: 10, Amplitude: 0.3, Seed: 5}.Spoil(data), model, 1)
	observation := testenv.Must(selfcal.New(spoilt))
	closures := observation.Closures(0)
	for _, c := range slices.Concat(closures.Phases, closures.LogAmplitudes) {
		if c.Time != data.Bands[0].Rows[0].Time {
			continue
		}
		v := func(i, k int) complex128 { return plain[[2]int32{c.Stations[i-1], c.Stations[k-1]}] }
		want := cmplx.Phase(v(1, 2) * v(2, 3) * v(3, 1))
		if len(c.Stations) == 4 {
			want = math.Log(cmplx.Abs(v(1, 2) * v(3, 4) / (v(1, 3) * v(2, 4))))
		}
		if math.Abs(math.Remainder(c.Value-want, 2*math.Pi)) > 1e-5 {
			t.Errorf("stations %v give %g, want %g", c.Stations, c.Value, want)
		}
	}
	// A complete array has (N−1)(N−2)/2 independent phases and N(N−3)/2 amplitudes.
	fit := closures.Fit(model)
	if fit.Phases > 15*times || fit.Phases < 12*times || fit.LogAmplitudes > 14*times || fit.LogAmplitudes < 11*times {
		t.Errorf("%+v in %d integrations", fit, times)
	}
	if scatter := observation.Scatter(); math.Abs(fit.Phase-1) > 0.12 || math.Abs(fit.LogAmplitude-1) > 0.12 || math.Abs(scatter-1) > 0.2 {
		t.Errorf("the truth has %+v, and the scatter is %g", fit, scatter)
	}
	_, other := observe(stations, times, 0.02, 4)
	if wrong := closures.Fit(other); wrong.Phase < 100 || wrong.LogAmplitude < 100 {
		t.Errorf("another sky has %+v", wrong)
	}
}

func TestAveragingKeepsTheAmplitudesOfWanderingPhases(t *testing.T) {
	data, model := observe(6, 20, 0.05, 1)
	averaging := uvdata.Averaging{Time: 10 * time.Minute}
	for phase, steady := range map[float64]bool{0: true, 10: false} {
		observation := testenv.Must(selfcal.New(vlbitest.Errors{Phase: phase}.Spoil(data)))
		averaged, gains, err := observation.Average(averaging)
		if err != nil || len(averaged.Bands[0].Rows) != 2*15 {
			t.Fatalf("%d rows from two scans; %v", len(averaged.Bands[0].Rows), err)
		}
		if coherence := observation.Coherence(gains); (coherence == 1) != steady || !steady && coherence > 0.4 {
			t.Errorf("phases of %g rad have the coherence %g", phase, coherence)
		}
		means := [][]complex64{make([]complex64, len(averaged.Bands[0].Vis))}
		for i := range means[0] {
			row := averaged.Bands[0].Rows[i/2]
			means[0][i] = model[0][2*int(row.Station2*(row.Station2-1)/2+row.Station1)]
		}
		total := testenv.Must(selfcal.New(averaged)).Solve(means, selfcal.Options{}).Unaveraged(gains, averaging.Time)
		if chiSquared := observation.Misfit(model, total, nil) / float64(2*len(model[0])); chiSquared > 1.1 {
			t.Errorf("phases of %g rad leave χ² %g", phase, chiSquared)
		}
	}
}

func TestTheIntervalGrowsAsTheSourceFades(t *testing.T) {
	data, model := observe(6, 10, 1, 1) // a station sees about 3.3σ in an integration
	observation := testenv.Must(selfcal.New(data))
	for wanted, want := range map[float64]time.Duration{2: 0, 6: 40 * time.Second} {
		if got, snr := observation.Interval(model, wanted); got != want || snr < wanted {
			t.Errorf("%gσ takes %v, at %gσ", wanted, got, snr)
		}
	}
}

func TestDataWithNoTriangleOrNoTimesAreRefused(t *testing.T) {
	two, _ := observe(2, 5, 1, 1)
	untimed, _ := observe(4, 1, 1, 1)
	untimed.Bands[0].Rows[0].Time = 0
	for cause, data := range map[string]*uvdata.Set{"three stations": two, "no times": untimed} {
		if _, err := selfcal.New(data); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v, want %q", err, cause)
		}
	}
}

func ExampleObservation_Solve() {
	// Three stations see a point of 1 Jy, and the second has a phase of 90°.
	data := &uvdata.Set{Header: uvdata.Header{Stations: make([]uvdata.Station, 3)}, Bands: []uvdata.Band{{
		Freq: []float64{230e9}, Vis: []complex64{-1i, 1, 1i}, Weight: []float32{100, 100, 100},
		Rows: []uvdata.Row{{Time: 57854, Station2: 1}, {Time: 57854, Station2: 2}, {Time: 57854, Station1: 1, Station2: 2}},
	}}}
	observation, _ := selfcal.New(data)
	gains := observation.Solve([][]complex64{{1, 1, 1}}, selfcal.Options{}).At(0, 0)
	fmt.Printf("%.0f°\n", cmplx.Phase(complex128(gains[1]/gains[0]))*180/math.Pi)
	// Output: 90°
}
