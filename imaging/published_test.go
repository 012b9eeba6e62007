package imaging

import (
	"math"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
)

// eachClean images a real observation by both CLEANs, on the automatic grid.
func eachClean(t *testing.T, name string, beam sky.Beam, check func(t *testing.T, r *Reconstruction)) {
	t.Helper()
	data, err := uvdata.Load(t.Context(), testenv.Shared(t, "data/uvfits/"+name), uvdata.Selection{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var grid sky.Grid
	for _, method := range []string{"hogbom", "multiscale"} {
		t.Run(name+"/"+method, func(t *testing.T) {
			s := cleanSettings(method, grid.Width, grid.Cell)
			s.Beam = beam
			result := mustImage(t, data, s)
			if grid = result.Grid; grid.Width > 512 || len(result.Warnings) > 0 {
				t.Errorf("%d pixels, with the warnings %q", grid.Width, result.Warnings)
			}
			check(t, result.Final())
		})
	}
}

func TestCleanMatchesPublishedImages(t *testing.T) {
	for _, c := range []struct {
		data, image string
		flux        float64 // of the published CLEAN components
	}{
		{"3C111_Q_2014_05_08.uvf", "3C111_Q_2014_05_08.fits", 2.65},
		{"0506+056.u.2010_07_12.uvf", "0506+056.u.2010_07_12.icn.fits", 0.416},
	} {
		cube, err := fits.ReadImage(testenv.Shared(t, "data/images/"+c.image))
		if err != nil {
			t.Fatal(err)
		}
		published := cube.Planes[0]
		eachClean(t, c.data, cube.Beam, func(t *testing.T, r *Reconstruction) {
			var peak, ourPeak, worst float64
			for y := range r.Image.Height {
				for x, v := range r.Image.Row(y) {
					l, m := r.Image.Cosines(x, y)
					theirs := bilinear(published, cube.RefX-l/float64(published.Cell), cube.RefY+m/float64(published.Cell))
					ourPeak, worst = max(ourPeak, float64(v)), max(worst, math.Abs(float64(v)-theirs))
				}
			}
			for _, v := range published.Pix {
				peak = max(peak, float64(v))
			}
			t.Logf("flux %.4g of %.4g Jy; peak %.4g of %.4g Jy/beam", float64(r.Flux), c.flux, ourPeak, peak)
			within(t, "flux", float64(r.Flux), c.flux, 0.05*c.flux)
			within(t, "peak", ourPeak, peak, 0.05*peak)
			within(t, "largest difference", worst, 0, 0.05*peak)
		})
	}
}

// bilinear interpolates an image, which is 0 beyond its edges.
func bilinear(m *sky.Image, x, y float64) float64 {
	if x < 0 || y < 0 || x >= float64(m.Width-1) || y >= float64(m.Height-1) {
		return 0
	}
	i, j := int(x), int(y)
	along := func(j int) float64 { return float64(m.At(i, j)) + (x-float64(i))*float64(m.At(i+1, j)-m.At(i, j)) }
	return along(j) + (y-float64(j))*(along(j+1)-along(j))
}

func TestTheCoreAndJetOf3C273(t *testing.T) {
	eachClean(t, "3C273XC1.fits", sky.Beam{}, func(t *testing.T, r *Reconstruction) {
		within(t, "flux", float64(r.Flux), 33.7, 0.2)
		within(t, "core", valueAt(r.Image, 0, 0), 30, 0.5)
		hotSpot, opposite := valueAt(r.Image, -14.4*sky.Arcsec, -15.6*sky.Arcsec), valueAt(r.Image, 14.4*sky.Arcsec, 15.6*sky.Arcsec)
		if hotSpot < 1 || math.Abs(opposite) > 0.01 || r.ResidualRMS > 0.002 {
			t.Errorf("%g Jy/beam at the hot spot, %g opposite it, and a residual of %g", hotSpot, opposite, r.ResidualRMS)
		}
	})
}

func TestTheWholeJetOfM87(t *testing.T) {
	eachClean(t, "mojave_M87.uvfits", sky.Beam{Major: 4 * sky.Milliarcsec, Minor: 4 * sky.Milliarcsec}, func(t *testing.T, r *Reconstruction) {
		within(t, "flux", float64(r.Flux), 2.7, 0.25)
		if reach := float64(r.Image.Width/2) * r.Image.Cell.In(sky.Milliarcsec); reach < 50 {
			t.Fatalf("the image ends at %.0f mas, within the jet", reach)
		}
		for _, distance := range []sky.Angle{8, 15, 22} {
			west, north := distance*0.95*sky.Milliarcsec, distance*0.31*sky.Milliarcsec
			if jet, opposite := valueAt(r.Image, -west, north), valueAt(r.Image, west, -north); jet < 0.015 || math.Abs(opposite) > jet/4 {
				t.Errorf("at %g mas, the jet has %g Jy/beam and the other side %g", float64(distance), jet, opposite)
			}
		}
	})
}

// A large image has more beams than this observation has visibilities, so
// components can lower its noise without end.
func TestFewVisibilitiesInALargeImageMakeNoFalseSources(t *testing.T) {
	data, err := uvdata.Load(t.Context(), testenv.Shared(t, "data/uvfits/mojave_M87.uvfits"), uvdata.Selection{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := cleanSettings("multiscale", 1024, 0)
	s.Weight = "natural"
	result := mustImage(t, data, s)
	r, highest := result.Final(), 0.0
	for y := range 1024 {
		for _, v := range r.Image.Row(y)[:440] { // east of the core, where there is no jet
			highest = max(highest, float64(v))
		}
	}
	if highest > 8*r.ResidualRMS || len(result.Warnings) > 0 {
		t.Errorf("blank sky reaches %.1f times the residual; %q", highest/r.ResidualRMS, result.Warnings)
	}
}
