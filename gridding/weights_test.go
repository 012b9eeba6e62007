package gridding

import (
	"math"
	"strings"
	"testing"

	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func TestWeightsOfAFewCells(t *testing.T) {
	// A metre is one wavelength, and a uv cell is one wavelength wide.
	grid := sky.Grid{Width: 100, Height: 100, Cell: 0.01}
	bands := []uvdata.Band{{
		Freq: []float64{uvdata.SpeedOfLight},
		Rows: []uvdata.Row{
			{U: 3.2, V: 4.5}, {U: -3.7, V: -4.1}, // mirror images
			{U: -3.2, V: 4.5},
			{U: 9000.2, V: 0}, {U: -9000.4, V: 0}, // far past the Nyquist limit
			{U: math.NaN()},
		},
		Weight: []float32{1, 3, 2, 1, 1, 0},
	}}
	const f2 = 25 * (4 + 2 + 2) / float64(16+4+4)
	for _, c := range []struct {
		weighting Weighting
		want      []float64
	}{
		{Weighting{BandScale: []float64{2}}, []float64{2, 6, 4, 2, 2, 0}},
		{Weighting{Scheme: Uniform}, []float64{0.25, 0.75, 1, 0.5, 0.5, 0}},
		{Weighting{Scheme: Briggs}, []float64{1 / (1 + 4*f2), 3 / (1 + 4*f2), 2 / (1 + 2*f2), 1 / (1 + 2*f2), 1 / (1 + 2*f2), 0}},
	} {
		for i, got := range testenv.Must(c.weighting.Weights(bands, grid))[0] {
			if !(math.Abs(float64(got)-c.want[i]) <= 1e-6*c.want[i]) {
				t.Errorf("%v: weight %d is %v, want %v", c.weighting.Scheme, i, got, c.want[i])
			}
		}
	}
}

func TestTaperOfFullCoverageIsThePSF(t *testing.T) {
	grid := sky.Grid{Width: 64, Height: 64, Cell: sky.Arcsec}
	band := uvdata.Band{Freq: []float64{uvdata.SpeedOfLight}}
	for i := range grid.Len() {
		cell := 1 / (64 * float64(grid.Cell))
		band.Rows = append(band.Rows, uvdata.Row{U: float64(i%64-32) * cell, V: float64(i/64-32) * cell})
		band.Vis, band.Weight = append(band.Vis, 0), append(band.Weight, 1)
	}
	taper := sky.Beam{Major: 12 * sky.Arcsec, Minor: 4 * sky.Arcsec, PA: 30 * sky.Degree}
	psf := testenv.Must(testenv.Must(NewOperator([]uvdata.Band{band}, grid, Weighting{Taper: taper}, Options{})).PSF(t.Context()))
	for i, got := range psf.Pix {
		east, north := float64(32-i%64), float64(i/64-32)
		along, across := east/2+north*math.Sqrt(0.75), east*math.Sqrt(0.75)-north/2
		if want := math.Pow(0.5, square(along/6)+square(across/2)); !(math.Abs(float64(got)-want) < 1e-4) {
			t.Fatalf("%v east and %v north, the PSF is %v, want %v", east, north, got, want)
		}
	}
}

func TestParseScheme(t *testing.T) {
	if got, err := ParseScheme(" Briggs"); got != Briggs || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := ParseScheme("radial"); err == nil || !strings.Contains(err.Error(), "natural, uniform, briggs") {
		t.Errorf("got error %v", err)
	}
}
