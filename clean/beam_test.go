package clean

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/visage/visage/sky"
)

// drawn returns an image of a function of arcseconds east and north.
func drawn(size int, cell float64, f func(east, north float64) float64) *sky.Image {
	m := sky.NewImage(sky.Grid{Width: size, Height: size, Cell: sky.Angle(cell) * sky.Arcsec})
	for y := range size {
		for x := range size {
			m.Row(y)[x] = float32(f(float64(size/2-x)*cell, float64(y-size/2)*cell))
		}
	}
	return m
}

func ellipse(major, minor, degrees float64) func(east, north float64) float64 {
	return func(east, north float64) float64 {
		r, angle := math.Hypot(east, north), math.Atan2(east, north)-degrees*math.Pi/180
		return math.Pow(0.5, math.Pow(2*r*math.Cos(angle)/major, 2)+math.Pow(2*r*math.Sin(angle)/minor, 2))
	}
}

func TestATiltedBeamInHeaderAndPixels(t *testing.T) {
	for _, degrees := range []float64{30, -75, 0, 89} {
		psf := drawn(65, 1, ellipse(12, 4, degrees))
		beam := FitBeam(psf)
		near(t, "major axis", beam.Major.In(sky.Arcsec), 12, 0.06)
		near(t, "minor axis", beam.Minor.In(sky.Arcsec), 4, 0.02)
		near(t, "angle", beam.PA.In(sky.Degree), degrees, 0.1)

		point := sky.NewImage(psf.Grid)
		point.Row(32)[32] = 1
		restored := NewRestorer(psf.Grid, beam).Convolve(point)
		_, worst := distance(restored, psf)
		near(t, "error of the restored point", worst, 0, 0.005)
		if degrees == 30 && restored.At(32-3, 32+5) < 0.5 {
			t.Error("a beam at +30° must point up and to the left")
		}
	}
}

func TestTheBeamDoesNotDependOnTheCell(t *testing.T) {
	core, shoulder := ellipse(1.2, 0.9, -20), ellipse(4, 3, -20)
	psf := func(east, north float64) float64 { return 0.75*core(east, north) + 0.25*shoulder(east, north) }
	fine := FitBeam(drawn(200, 1.0/15, psf))
	for _, cells := range []float64{3, 5} {
		beam := FitBeam(drawn(64, 1/cells, psf))
		near(t, "major axis", float64(beam.Major/fine.Major), 1, 0.01)
		near(t, "minor axis", float64(beam.Minor/fine.Minor), 1, 0.01)
		near(t, "angle", beam.PA.In(sky.Degree), -20, 0.5)
	}
}

func TestDegeneratePSFsGiveAFiniteBeam(t *testing.T) {
	for name, f := range map[string]func(east, north float64) float64{
		"flat":   func(_, _ float64) float64 { return 1 },
		"fringe": func(east, _ float64) float64 { return math.Cos(east) },
		"spike":  ellipse(0.01, 0.01, 0),
	} {
		if b := FitBeam(drawn(32, 1, f)); !(b.Minor > 0 && b.Minor <= b.Major && b.Major <= 32*sky.Arcsec) || math.IsNaN(float64(b.PA)) {
			t.Errorf("%s: %+v", name, b)
		}
	}
}

func TestSmallAndLargeBeamsRestoreOffCentre(t *testing.T) {
	for _, major := range []float64{4, 15} { // by direct sums, and by FFT
		want := drawn(45, 1, func(east, north float64) float64 { return 2 * ellipse(major, 3, 30)(east-20, north+19) })
		model := sky.NewImage(want.Grid)
		model.Row(3)[2] = 2
		beam := sky.Beam{Major: sky.Angle(major) * sky.Arcsec, Minor: 3 * sky.Arcsec, PA: 30 * sky.Degree}
		_, worst := distance(NewRestorer(model.Grid, beam).Convolve(model), want)
		near(t, "largest error", worst, 0, 2e-6)
	}
}

func TestAPointKeepsItsPeakUnderTwiceTheBeam(t *testing.T) {
	model := sky.NewImage(sky.Grid{Width: 50, Height: 41, Cell: sky.Arcsec})
	model.Row(20)[30] = 1
	for _, width := range []sky.Angle{4 * sky.Arcsec, 8 * sky.Arcsec, sky.Degree} {
		_, peak := Measure(NewRestorer(model.Grid, sky.Beam{Major: width, Minor: width}).Restore(model, sky.NewImage(model.Grid)))
		near(t, "peak", peak, 1, 1e-5)
	}
}

func TestNoiseIgnoresSourcesAndBlanks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	m := drawn(512, 1, func(east, north float64) float64 {
		if north > 100 {
			return 0
		}
		return 5 + 2*random.NormFloat64() + 1e4*ellipse(15, 15, 0)(east, north)
	})
	near(t, "noise", Noise(m), 2, 0.08)
}
