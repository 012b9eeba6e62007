package simulate_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/cmplx"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
)

const (
	vlba = `
		PT -1640953.939 -5014816.023 3575411.789 25 500  # Pie Town
		MK -5464075.185 -2495248.104 2148297.362 25 200
		SC, 2607848.638, -5488069.534, 1932739.730, 25, 800`
	vla = `
		E36 -1596127.707 -5045193.798 3552652.369 25 400
		N36 -1600690.843 -5038758.670 3559632.016 25 400
		W36 -1606841.923 -5042279.678 3551912.963 25 100
		W04 -1601315.874 -5041985.324 3554808.264 25 400`
)

func array(table string) (a simulate.Array) {
	if err := a.Stations.UnmarshalText([]byte(table)); err != nil {
		panic(err)
	}
	return a
}

func settings() simulate.Settings {
	return simulate.Settings{
		Frequency: 1.4e9, Bandwidth: 100e6, Channels: 2, Track: 6 * time.Hour, Integration: 10 * time.Minute, ElevationLimit: 15 * sky.Degree,
	}
}

// point is 2 Jy, 9 cells east and 4 north.
func point(cell sky.Angle) simulate.Sky {
	image := sky.NewImage(sky.Grid{Width: 33, Height: 32, Cell: cell})
	image.Row(16 + 4)[16-9] = 2
	return simulate.Sky{Image: image, Centre: fits.NewDirection(150, 20, "ICRS", 2000)}
}

func ExampleObserve() {
	s := settings()
	s.PeakOverNoise = 100
	observation, err := simulate.Observe(context.Background(), point(sky.Arcsec), array(vla), s)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%d visibilities; noise %.3f Jy/beam\n", observation.Data.Counts.Usable, observation.Noise)
	// Output: 432 visibilities; noise 0.020 Jy/beam
}

func TestVisibilitiesFollowTheMeasurementEquation(t *testing.T) {
	band := testenv.Must(simulate.Observe(t.Context(), point(2*sky.Arcmin), array(vla), settings())).Data.Bands[0]
	l, m, widest := float64(18*sky.Arcmin), float64(8*sky.Arcmin), 0.0
	for i, vis := range band.Vis {
		row, radians := band.Rows[i/2], 2*math.Pi*[]float64{1.375e9, 1.425e9}[i%2]/299792458
		wPhase := radians * row.W * (math.Sqrt(1-l*l-m*m) - 1)
		if want := cmplx.Rect(2, radians*(row.U*l+row.V*m)+wPhase); cmplx.Abs(complex128(vis)-want) > 1e-4 {
			t.Fatalf("sample %d is %v, want %v", i, vis, want)
		}
		widest = max(widest, math.Abs(wPhase))
	}
	if widest < 1 {
		t.Errorf("the w-phase reaches only %g rad", widest)
	}
}

func TestTracksAgreeWithAstropy(t *testing.T) {
	s := settings()
	s.Track, s.Integration, s.ElevationLimit = 24*time.Hour, 20*time.Minute, -90*sky.Degree
	data := testenv.Must(simulate.Observe(t.Context(), point(sky.Milliarcsec), array(vlba), s)).Data
	rows := data.Bands[0].Rows
	given := testenv.Must(json.Marshal(map[string]any{
		"RA": float64(data.Field.Centre.RA), "Dec": float64(data.Field.Centre.Dec), "Stations": data.Stations, "Rows": rows,
	}))
	var want [][4]float64
	if err := json.Unmarshal(testenv.Run(t, testenv.Python(t, "astropy"), "testdata/geometry.py", fitstest.Save(t, given)), &want); err != nil {
		t.Fatal(err)
	}
	s.ElevationLimit = 15 * sky.Degree
	limited := testenv.Must(simulate.Observe(t.Context(), point(sky.Milliarcsec), array(vlba), s)).Data.Bands[0].Rows
	for r, row := range rows {
		// Nutation and UT1 − UTC, which are left out, turn a baseline by less than 1e-4 rad.
		if miss := math.Hypot(math.Hypot(row.U-want[r][0], row.V-want[r][1]), row.W-want[r][2]); miss > 1e-4*math.Hypot(math.Hypot(row.U, row.V), row.W) {
			t.Fatalf("%+v, want %v", row, want[r])
		}
		if elevation := want[r][3]; math.Abs(elevation-15) > 0.02 && slices.Contains(limited, row) != (elevation > 15) {
			t.Errorf("the limit errs on a row at %g°", elevation)
		}
	}
}

func TestTrackIsCentredOnTransit(t *testing.T) {
	// On the equator, an east-west baseline of length L has u = L cos H and w = −L cos δ sin H.
	s := settings()
	rows := testenv.Must(simulate.Observe(t.Context(), point(sky.Arcsec), array("E 6378137 500 0 1 1\nW 6378137 -500 0 1 1"), s)).Data.Bands[0].Rows
	hourAngle := -175 * 2 * math.Pi / 1436.068 // minutes of a sidereal day
	if first := rows[0]; len(rows) != 36 || math.Abs(first.U-1000*math.Cos(hourAngle)) > 1e-3 ||
		math.Abs(first.W+1000*math.Cos(20*math.Pi/180)*math.Sin(hourAngle)) > 1e-3 {
		t.Errorf("%d rows, from %+v", len(rows), first)
	}
}

func TestNoiseFollowsTheRadiometerEquationAndTheSeed(t *testing.T) {
	s := settings()
	s.Integration, s.Channels, s.Noise, s.Seed = 10*time.Second, 4, 3, 7
	blank := point(sky.Arcsec)
	clear(blank.Pix)
	observe := func() *simulate.Observation { return testenv.Must(simulate.Observe(t.Context(), blank, array(vla), s)) }
	band := observe().Data.Bands[0]
	chiSquare := 0.0
	for i, vis := range band.Vis {
		row, sefd := band.Rows[i/4], 400.0
		if row.Station1 == 2 || row.Station2 == 2 {
			sefd = 200
		}
		sigma := 3 * sefd / math.Sqrt(2*25e6*10) / math.Sqrt2
		if math.Abs(float64(band.Weight[i])*sigma*sigma-1) > 1e-6 {
			t.Fatalf("sample %d has weight %g for σ = %g", i, band.Weight[i], sigma)
		}
		chiSquare += math.Pow(cmplx.Abs(complex128(vis))/sigma, 2) / float64(2*len(band.Vis))
	}
	if math.Abs(chiSquare-1) > 0.02 {
		t.Errorf("χ² is %g", chiSquare)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	if !slices.Equal(observe().Data.Bands[0].Vis, band.Vis) {
		t.Error("the noise depends on the number of threads")
	}
	if s.Seed++; observe().Data.Bands[0].Vis[0] == band.Vis[0] {
		t.Error("the noise ignores the seed")
	}
}

func TestCellAndDeclinationCanBeChosen(t *testing.T) {
	s, unplaced := settings(), simulate.Sky{Image: point(0).Image}
	s.CellsPerBeam = 18
	got := testenv.Must(simulate.Observe(t.Context(), unplaced, array(vla), s))
	// Half a beam from its peak, in either axis, the PSF has fallen to about a half.
	band, psf := got.Data.Bands[0], 0.0
	for _, row := range band.Rows {
		radians := 2 * math.Pi * 1.4e9 / 299792458 * 9 * float64(got.Truth.Cell)
		psf += (math.Cos(radians*row.U) + math.Cos(radians*row.V)) / float64(2*len(band.Rows))
	}
	if math.Abs(psf-0.5) > 0.08 || math.Abs(got.Data.Field.Centre.Dec.In(sky.Degree)-34) > 1e-9 || unplaced.Cell != 0 {
		t.Errorf("the PSF is %g at half the resolution, towards %v", psf, got.Data.Field.Centre)
	}
	s.Cell, s.Declination = sky.Arcmin, new(sky.Angle(0))
	if got = testenv.Must(simulate.Observe(t.Context(), point(sky.Arcsec), array(vla), s)); got.Truth.Cell != sky.Arcmin || got.Data.Field.Centre.Dec != 0 {
		t.Errorf("cell %v towards %v", got.Truth.Cell, got.Data.Field.Centre)
	}
}

func TestImpossibleObservationsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*simulate.Settings, *simulate.Array){
		"see the source":  func(s *simulate.Settings, _ *simulate.Array) { s.Declination = new(-70 * sky.Degree) },
		"above 0 Hz":      func(s *simulate.Settings, _ *simulate.Array) { s.Bandwidth = 3e9 },
		"one channel":     func(s *simulate.Settings, _ *simulate.Array) { s.Channels = 0 },
		"the limit is":    func(s *simulate.Settings, _ *simulate.Array) { s.Integration = time.Nanosecond },
		"negative":        func(s *simulate.Settings, _ *simulate.Array) { s.Noise = -1 },
		"two stations":    func(_ *simulate.Settings, a *simulate.Array) { *a = testenv.Must(a.Select([]string{"w04", "W04"})) },
		"Earth's surface": func(_ *simulate.Settings, a *simulate.Array) { a.Stations[1].Position = [3]float64{10, 20, 0} },
	} {
		s, a := settings(), array(vla)
		spoil(&s, &a)
		if _, err := simulate.Observe(t.Context(), point(sky.Arcsec), a, s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
	if _, err := array(vla).Select([]string{"X99"}); err == nil {
		t.Error("an unknown station was selected")
	}
	for _, line := range []string{"A 1 2 3 4", "A 1 2 3 4 5 6", "A 1 2 three 4 5"} {
		if new(simulate.Stations).UnmarshalText([]byte(line)) == nil {
			t.Errorf("%q was read as a station", line)
		}
	}
}

func readSky(t *testing.T, cards ...string) (*fits.Cube, simulate.Sky, error) {
	pixels := make([]float32, 64*64)
	pixels[0], pixels[60*64+5] = float32(math.NaN()), 1
	cube := testenv.Must(fits.ReadImage(fitstest.Save(t, fitstest.HDU(slices.Concat(fitstest.Primary(-32, 64, 64), []string{
		"CTYPE1='RA---SIN'", "CRVAL1=150", "CRPIX1=33", "CDELT1=-0.001", "CTYPE2='DEC--SIN'", "CRVAL2=70", "CRPIX2=33", "CDELT2=0.001",
	}, cards), pixels))))
	target, err := simulate.FromFITS(cube)
	return cube, target, err
}

func TestSkyUnits(t *testing.T) {
	_, target, err := readSky(t, "BUNIT='JY/BEAM'", "BMAJ=0.004", "BMIN=0.002")
	if err != nil || target.Pix[0] != 0 || math.Abs(float64(target.At(5, 60))*1.1331*8-1) > 1e-4 {
		t.Errorf("1 Jy/beam became %g Jy/pixel (%v)", target.At(5, 60), err)
	}
	for _, card := range []string{"BUNIT='JY/BEAM'", "BUNIT='K'", "CTYPE1='RA---AIT'"} {
		if _, _, err := readSky(t, card); err == nil {
			t.Errorf("an image with %s was accepted", card)
		}
	}
}

func TestSourceInACutoutKeepsItsPlaceAndFlux(t *testing.T) {
	for _, reference := range []string{"CRPIX1=32", "CRPIX1=-2000"} {
		cube, target, err := readSky(t, reference)
		if err != nil {
			t.Fatal(err)
		}
		var flux, east, north float64
		for i, value := range target.Pix {
			l, m := target.Cosines(i%target.Width, i/target.Width)
			flux, east, north = flux+float64(value), east+l*float64(value), north+m*float64(value)
		}
		want, _ := cube.Locate(5, 60)
		sin, cos := math.Sincos(float64(target.Centre.Dec))
		dec := math.Asin(north*cos + math.Sqrt(1-east*east-north*north)*sin)
		ra := float64(target.Centre.RA) + math.Asin(east/math.Cos(dec))
		if miss := math.Hypot((ra-float64(want.RA))*cos, dec-float64(want.Dec)) / float64(target.Cell); miss > 0.01 || math.Abs(flux-1) > 1e-6 {
			t.Errorf("%s: %g Jy, %g cells off", reference, flux, miss)
		}
	}
}

func TestASkyOfAnotherScaleThanTheBeamEarnsAWarning(t *testing.T) {
	for cell, want := range map[sky.Angle]string{sky.Arcmin: "point of its own", sky.Arcsec: "[]", sky.Milliarcsec: "as one point"} {
		if got := fmt.Sprint(testenv.Must(simulate.Observe(t.Context(), point(cell), array(vla), settings())).Warnings()); !strings.Contains(got, want) {
			t.Errorf("cells of %s give %s", cell, got)
		}
	}
}
