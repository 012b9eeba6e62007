package imaging

import (
	"fmt"
	"slices"
	"testing"

	"github.com/visage/visage/sky"
)

func TestWaveletsRecoverASmoothSource(t *testing.T) {
	r := mustImage(t, toyData(0.05, toySource{9, 4, 1, 8}), cleanSettings("iuwt", 48, sky.Arcsec)).Final()
	within(t, "the flux", float64(r.Flux), 1, 0.05)
	within(t, "χ²", r.ChiSquared, 1, 0.05)
	peak := 1 / sky.Beam{Major: 8, Minor: 8}.Area(1)
	within(t, "the model at the source", valueAt(r.Model, 9*sky.Arcsec, 4*sky.Arcsec), peak, 0.15*peak)
	if r.Method != "iuwt" || slices.Min(r.Model.Pix) < 0 {
		t.Errorf("the method is %s, and the lowest pixel %g", r.Method, slices.Min(r.Model.Pix))
	}
}

func TestWaveletsKeepTheFluxOfPointsOnAndBetweenPixels(t *testing.T) {
	halo := toySource{6, 2, 0.3, 12}
	for _, sources := range [][]toySource{{{9, 4, 0.1, 0}}, {{9.4, 4.3, 0.1, 0}}, {{9.4, 4.3, 1, 0}}, {{9.4, 4.3, 0.3, 0}, halo}} {
		result, flux := mustImage(t, toyData(0.05, sources...), cleanSettings("iuwt", 48, sky.Arcsec)), 0.0
		for _, source := range sources {
			flux += source.flux
		}
		within(t, fmt.Sprint("the flux of ", sources), float64(result.Final().Flux), flux, 0.025*flux)
		if len(result.Warnings) > 0 {
			t.Errorf("%v: %q", sources, result.Warnings)
		}
	}
}

func TestWaveletsInventNothing(t *testing.T) {
	result := mustImage(t, toyData(0.05), cleanSettings("iuwt", 48, sky.Arcsec))
	if result.Final().Flux != 0 || !warned(result, "empty") {
		t.Errorf("noise gives %s, and the warnings %q", result.Final().Flux, result.Warnings)
	}
}

func TestWaveletsWarnOfANegativeSource(t *testing.T) {
	result := mustImage(t, toyData(0.02, toySource{9, 4, 1, 0}, toySource{-8, 0, -0.5, 0}), cleanSettings("iuwt", 32, sky.Arcsec))
	if !warned(result, "cannot be negative") {
		t.Errorf("the warnings are %q", result.Warnings)
	}
}
