package fits_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/fitstest"
)

// withComponents is a restored image of 3 × 2 cells of 1°, centred on its second pixel.
func withComponents(rows ...[]any) []byte {
	return append(fitstest.HDU(append(fitstest.Primary(-32, 3, 2), "BUNIT='JY/BEAM'", "BMAJ=2",
		"CTYPE1='RA---SIN'", "CDELT1=-1", "CRPIX1=2", "CTYPE2='DEC--SIN'", "CDELT2=1", "CRPIX2=1"), slices.Repeat([]float32{9}, 6)),
		fitstest.Table("AIPS CC", []string{"FLUX:1E", "DELTAX:1E", "DELTAY:1E"}, nil, rows...)...)
}

func TestComponentsAddUpOnTheirPixels(t *testing.T) {
	northEast := []any{float32(2), float32(1), float32(1)}
	cube, err := fits.ReadComponents(fitstest.Save(t, fitstest.Gzip(withComponents(northEast, northEast))))
	if err != nil || cube.Unit != fits.JyPerPixel || fmt.Sprint(cube.Planes[0].Pix) != "[0 0 0 4 0 0]" {
		t.Fatal(cube, err)
	}
	for _, east := range []float32{0.5, 2} {
		if _, err := fits.ReadComponents(fitstest.Save(t, withComponents([]any{float32(1), east, float32(0)}))); err == nil {
			t.Errorf("a component %g cells east was placed", east)
		}
	}
}

func TestStokesIAmongOtherPlanes(t *testing.T) {
	for want, cards := range map[string][]string{
		"[0 1]": {"CTYPE4='STOKES'", "CRVAL4=1"}, "[1 3]": {"CTYPE3='STOKES'", "CRVAL3=2", "CDELT3=-1"},
		"[]": {"CTYPE3='STOKES'", "CRVAL3=2"}, "[0 1 2 3]": nil,
	} {
		var values []float32
		for _, plane := range read(t, fitstest.Save(t, fitstest.HDU(append(fitstest.Primary(-32, 1, 1, 2, 2), cards...), []float32{0, 1, 2, 3}))).StokesI() {
			values = append(values, plane.Pix...)
		}
		if fmt.Sprint(values) != want {
			t.Errorf("%v: planes %v, want %s", cards, values, want)
		}
	}
}
