package imaging

import (
	"math"
	"strings"
	"testing"

	"github.com/visage/visage/internal/mosaictest"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// lattice returns sources of unequal flux on whole cells, out to a radius, in arcseconds.
func lattice(step, radius float64) (sources []mosaictest.Source) {
	reach := int(radius / step)
	for i := -reach; i <= reach; i++ {
		for k := -reach; k <= reach; k++ {
			if at := (mosaictest.Offset{East: float64(i) * step, North: float64(k) * step}); math.Hypot(at.East, at.North) <= radius {
				sources = append(sources, mosaictest.Source{Offset: at, Jy: 0.3 + 0.1*float64((3*i+5*k+64)%8)})
			}
		}
	}
	return sources
}

func observe(t *testing.T, o mosaictest.Observation) *uvdata.Set {
	t.Helper()
	data, err := uvdata.Read(t.Context(), o.Observe(), uvdata.Selection{Mosaic: true}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// checkFluxes requires the corrected peak of each source within 2%, wherever the response is above a half.
func checkFluxes(t *testing.T, r *Result, sources []mosaictest.Source) {
	t.Helper()
	corrected, worst, lowest, count := r.Response.Correct(r.Final().Image), 0.0, 1.0, 0
	for _, s := range sources {
		cell := r.Grid.Cell.In(sky.Arcsec)
		x, y := r.Grid.Width/2-int(math.Round(s.East/cell)), r.Grid.Height/2+int(math.Round(s.North/cell))
		if response := float64(r.Response.At(x, y)); response > 0.5 {
			worst, lowest, count = max(worst, math.Abs(float64(corrected.At(x, y))/s.Jy-1)), min(lowest, response), count+1
		}
	}
	t.Logf("%s: %d sources, down to a response of %.2f, are within %.2f%%", r.Final().Method, count, lowest, 100*worst)
	if !(worst < 0.02) || count < 9 || lowest > 0.65 || len(r.Warnings) > 0 && r.Final().Method != "iuwt" { // wavelets warn of any bright points
		t.Error("the fluxes are wrong or too few, or there are warnings:", r.Warnings)
	}
}

func TestEveryMethodFindsTheFluxesOfAMosaic(t *testing.T) {
	o := mosaictest.ALMA(lattice(10.5, 32)...)
	o.Noise, o.Voltage = 0.02, func(diameter, hertz, offset float64) float64 { // with no first sidelobe, so that χ² can be judged
		return max(0, mosaictest.ALMAVoltage(diameter, hertz, min(offset, float64(35*sky.Arcsec))))
	}
	data := observe(t, o)
	for _, method := range ComparableMethods() {
		t.Run(method, func(t *testing.T) {
			s := DefaultSettings()
			s.Method, s.Size, s.Cell, s.Samples, s.Steps = method, 144, sky.Arcsec/2, 2, 10
			r := mustImage(t, data, s)
			checkFluxes(t, r, o.Sources)
			final := r.Final()
			if final.Method != method || math.Abs(r.NoiseScales[0]-1) > 0.25 {
				t.Errorf("the image is by %s, with noise scales %.2f", final.Method, r.NoiseScales)
			}
			for i, response := range r.Response.Pix {
				if response == 0 && (final.Model.Pix[i] != 0 || final.Residual.Pix[i] != 0) {
					t.Fatalf("pixel %d is beyond the edge, but not empty", i)
				}
			}
		})
	}
}

func TestBothOfALMAsDishesInTwoSidebands(t *testing.T) {
	o := mosaictest.ALMA(lattice(10.5, 32)...)
	o.Noise, o.Freq = 0.05, []float64{216e9, 218e9, 231e9, 233e9}
	copy(o.Diameters, []float64{7, 7, 7, 7, 7, 7, 7})
	checkFluxes(t, mustImage(t, observe(t, o), cleanSettings("multiscale", 144, sky.Arcsec/2)), o.Sources)
}

// The beam halves across this band, and the imaging weights favour its upper end.
func TestOneWideBandPointingOfTheVLAIsCorrected(t *testing.T) {
	o := mosaictest.ALMA(mosaictest.Source{Offset: mosaictest.Offset{East: 750}, Jy: 1})
	o.Telescope, o.Pointings, o.Span, o.Freq = "VLA", o.Pointings[:1], 400, []float64{1e9, 1.2e9, 1.4e9, 1.6e9, 1.8e9, 2e9}
	o.Voltage = func(_, hertz, offset float64) float64 {
		x := math.Pow(sky.Angle(offset).In(sky.Arcmin)*hertz/1e9, 2)
		return math.Sqrt(1 - 1.343e-3*x + 6.579e-7*x*x - 1.186e-10*x*x*x)
	}
	s := cleanSettings("dirty", 96, 25*sky.Arcsec)
	s.Weight = "uniform"
	r := mustImage(t, observe(t, o), s)
	corrected := r.Response.Correct(r.Dirty)
	if got := corrected.At(18, 48); r.Dirty.At(18, 48) > 0.65 || math.Abs(float64(got)-1) > 1e-3 || !math.IsNaN(float64(corrected.At(0, 0))) {
		t.Errorf("the peak is %g, and %g once corrected; the corner is %g", r.Dirty.At(18, 48), got, corrected.At(0, 0))
	}
}

func TestNoiseAloneLeavesAMosaicEmpty(t *testing.T) {
	o := mosaictest.ALMA()
	o.Noise = 1
	r := mustImage(t, observe(t, o), cleanSettings("multiscale", 256, 0.7*sky.Arcsec))
	if final := r.Final(); final.Iterations > 0 || math.Abs(final.ChiSquared-1) > 0.01 {
		t.Errorf("%d components, and a χ² of %g", final.Iterations, final.ChiSquared)
	}
}

func TestHeldOutBaselinesOfAMosaicAreFitted(t *testing.T) {
	o := mosaictest.ALMA(lattice(15, 22)...)
	o.Noise = 0.1
	c, err := Compare(t.Context(), observe(t, o), cleanSettings("hogbom", 128, sky.Arcsec/2), Contest{Methods: []string{"hogbom"}, Splits: 1}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if chi := c.Entries[0].HeldOut[0].ChiSquared; !(chi > 0.9 && chi < 1.15) {
		t.Errorf("the held-out χ² is %g", chi)
	}
}

func TestEllipticalTaperAndCircularBeam(t *testing.T) {
	o := mosaictest.ALMA(mosaictest.Source{Jy: 1})
	o.Pointings, o.Span, o.Times = o.Pointings[:1], 250, 40
	s := cleanSettings("hogbom", 64, sky.Arcsec/2)
	s.Weight, s.CircularBeam = "uniform", true
	if err := s.Taper.UnmarshalText([]byte("6arcsec,3arcsec,30deg")); err != nil {
		t.Fatal(err)
	}
	r := mustImage(t, observe(t, o), s)
	if b := r.FittedBeam; math.Abs(b.Major.In(sky.Arcsec)-6) > 0.6 || math.Abs(b.Minor.In(sky.Arcsec)-3) > 0.3 || math.Abs(b.PA.In(sky.Degree)-30) > 4 {
		t.Errorf("the fitted beam is %v", b)
	}
	image := r.Final().Image
	if r.Beam.Major != r.Beam.Minor || math.Abs(r.Beam.Area(1)/r.FittedBeam.Area(1)-1) > 1e-9 || math.Abs(image.Peak()-1) > 0.01 || math.Abs(float64(image.At(29, 35)-image.At(35, 35))) > 0.01 {
		t.Errorf("the beam is %v, and the peak %g", r.Beam, image.Peak())
	}
}

func TestACutOutWarnsOfABrightSourceBeyondIt(t *testing.T) {
	for outside, warnings := range map[float64]int{0: 0, 3: 1} {
		o := mosaictest.ALMA(mosaictest.Source{Jy: 1}, mosaictest.Source{Offset: mosaictest.Offset{East: 15}, Jy: outside})
		o.Noise = 2
		got := mustImage(t, observe(t, o), cleanSettings("hogbom", 32, sky.Arcsec/2)).Warnings
		if len(got) != warnings || warnings > 0 && !strings.Contains(got[0], "outside the image, at 00h00m01.9") {
			t.Errorf("with %g Jy outside: %q", outside, got)
		}
	}
}
