package compact

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

var small = Problem{Grid: sky.Grid{Width: 32, Height: 32, Cell: sky.Milliarcsec}, Fringe: 6 * sky.Milliarcsec}

// randomData has five stations, of which the first two share a site and see 2 Jy.
func randomData(random *rand.Rand) *uvdata.Set {
	band := uvdata.Band{Freq: []float64{uvdata.SpeedOfLight}}
	for t := range 4 {
		for i := range int32(5) {
			for k := range i {
				row := uvdata.Row{U: 1e7 * random.NormFloat64(), V: 1e7 * random.NormFloat64(), Time: 6e4 + float64(t), Station1: k, Station2: i}
				vis := cmplx.Rect(0.5, random.Float64())
				if i == 1 {
					row.U, row.V, vis = 10, 10, 2
				}
				band.Rows, band.Vis, band.Weight = append(band.Rows, row), append(band.Vis, complex64(vis)), append(band.Weight, 100)
			}
		}
	}
	return &uvdata.Set{Header: uvdata.Header{Stations: make([]uvdata.Station, 5)}, Bands: []uvdata.Band{band}}
}

func TestTheGradientIsTheObjectives(t *testing.T) {
	random, p := rand.New(rand.NewPCG(1, 1)), small
	data := randomData(random)
	p.Observation, _ = selfcal.New(data)
	p.Flux = MeasureFlux(data, 0.8)
	plan, err := gridding.NewPlan(data.Bands, p.Grid, gridding.Options{Accuracy: gridding.BestAccuracy})
	if err != nil {
		t.Fatal(err)
	}
	for _, gains := range []*selfcal.Options{nil, {AmplitudeErrors: slices.Repeat([]float64{0.5}, 5), PhaseError: 1}} {
		f := newObjective(p, plan, gains)
		f.setPrior(p.Start(1, 0, 0), 2)
		at := f.start(1)
		step := make([]float64, len(at))
		if gains != nil {
			step[p.Grid.Len()] = 0.01 // the flux within a site
		}
		for i := range p.Grid.Len() {
			step[i] = 0.01 * at[i] * (0.3 + random.NormFloat64())
			at[i] *= 1 + 0.5*random.Float64()
		}
		slope := make([]float64, len(at))
		value := func(along float64) float64 {
			v, err := f.evaluate(t.Context(), floats.AddScaledTo(make([]float64, len(at)), at, along, step), slope)
			if err != nil {
				t.Fatal(err)
			}
			return v
		}
		want := (value(1) - value(-1)) / 2
		if value(0); math.Abs(floats.Dot(slope, step)/want-1) > 0.01 {
			t.Errorf("the gradient gives %g, and a difference %g", floats.Dot(slope, step), want)
		}
	}
}

func TestACompactFluxThatTheDataRuleOutIsDropped(t *testing.T) {
	data := randomData(rand.New(rand.NewPCG(1, 1)))
	for expected, want := range map[float64]float64{0.2: 0, 0.8: 0.8, 3: 0} {
		if got := MeasureFlux(data, expected); got.Compact != want || got.Total != 2 {
			t.Errorf("%g Jy gives %+v", expected, got)
		}
	}
}

func TestShiftedMatchesTheShiftedFunction(t *testing.T) {
	want := small.Start(1, -2.3*sky.Milliarcsec, -1.6*sky.Milliarcsec)
	for i, v := range Shifted(small.Start(1, 0, 0), 2.3, -1.6).Pix {
		if math.Abs(float64(v-want.Pix[i])) > 5e-3 {
			t.Fatalf("pixel %d is %g, want %g", i, v, want.Pix[i])
		}
	}
}

func ExampleOffset() {
	p := Problem{Grid: sky.Grid{Width: 32, Height: 32, Cell: sky.Milliarcsec}, Fringe: 6 * sky.Milliarcsec}
	x, y := Offset(p.Start(1, 0, 0), p.Start(1, 1.3*sky.Milliarcsec, 2.6*sky.Milliarcsec))
	fmt.Printf("%.1f %.1f\n", x, y) // x grows to the west
	// Output: -1.3 2.6
}
