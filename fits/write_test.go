package fits_test

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

// roundTrip writes planes and reads them back.
func roundTrip(planes []*sky.Image, meta fits.Meta) (*fits.Cube, error) {
	var out bytes.Buffer
	if err := fits.WriteCube(&out, planes, meta); err != nil {
		return nil, err
	}
	file, err := fits.NewFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil {
		return nil, err
	}
	return file.ReadImage()
}

func ExampleWriteCube() {
	plane := sky.NewImage(sky.Grid{Width: 255, Height: 150, Cell: 2 * sky.Microarcsec})
	cube, err := roundTrip([]*sky.Image{plane}, fits.Meta{Unit: fits.JyPerPixel, Object: "Hoag's object"})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s in %s, centred on pixel (%g, %g)\n", cube.Object, cube.Unit, cube.RefX, cube.RefY)
	// Output: Hoag's object in Jy/pixel, centred on pixel (127, 75)
}

func TestAnyImageAndAnyTextComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		grid := sky.Grid{
			Width: rapid.IntRange(1, 9).Draw(t, "width"), Height: rapid.IntRange(1, 9).Draw(t, "height"),
			Cell: sky.Angle(math.Pow(10, rapid.Float64Range(-13, -2).Draw(t, "cell"))),
		}
		plane := &sky.Image{Grid: grid, Pix: rapid.SliceOfN(rapid.Float32(), grid.Len(), grid.Len()).Draw(t, "pixels")}
		meta := fits.Meta{
			Centre: fits.NewDirection(rapid.Float64Range(0, 359).Draw(t, "ra"), rapid.Float64Range(-90, 90).Draw(t, "dec"), "FK4", 1950),
			Object: strings.TrimSpace(rapid.StringMatching(`[ -~]{0,33}`).Draw(t, "object")), Telescope: rapid.String().Draw(t, "telescope"),
			History: []string{rapid.String().Draw(t, "history"), strings.Repeat(" ", 72) + "END"},
		}
		cube, err := roundTrip([]*sky.Image{sky.NewImage(grid), plane}, meta)
		if err != nil {
			t.Fatal(err)
		}
		if got := cube.Planes[1]; !slices.Equal(got.Pix, plane.Pix) || got.Width != grid.Width || !near(got.Cell/grid.Cell, 1, 1e-15) {
			t.Errorf("%+v", got)
		}
		if cube.Object != meta.Object || !near(cube.Centre.RA, meta.Centre.RA, 2e-15) || !near(cube.Centre.Dec, meta.Centre.Dec, 1e-15) {
			t.Errorf("%+v", cube.Meta)
		}
	})
}

func TestPixelsBeyondTheHorizonAreBlank(t *testing.T) {
	plane := sky.NewImage(sky.Grid{Width: 6, Height: 5, Cell: 0.4})
	cube, err := roundTrip([]*sky.Image{plane}, fits.Meta{})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(cube.Planes[0].Row(0), cube.Planes[0].Row(2)); got != "[NaN NaN 0 0 0 NaN] [NaN 0 0 0 0 0]" || plane.Pix[0] != 0 {
		t.Error(got, plane.Pix)
	}
}

func TestWriterRefusesWhatFITSCannotHold(t *testing.T) {
	plane := sky.NewImage(sky.Grid{Width: 2, Height: 2, Cell: sky.Arcsec})
	for name, err := range map[string]error{
		"NaN":         fits.WriteImage(io.Discard, plane, fits.Meta{Frequency: math.NaN()}),
		"no planes":   fits.WriteCube(io.Discard, nil, fits.Meta{}),
		"mixed grids": fits.WriteCube(io.Discard, []*sky.Image{plane, plane.Reframe(3, 3)}, fits.Meta{}),
	} {
		if err == nil {
			t.Errorf("%s was written", name)
		}
	}
}

func BenchmarkWriteImage(b *testing.B) {
	plane := sky.NewImage(sky.Grid{Width: 4096, Height: 4096, Cell: sky.Arcsec})
	b.SetBytes(int64(4 * plane.Len()))
	for b.Loop() {
		if err := fits.WriteImage(io.Discard, plane, fits.Meta{}); err != nil {
			b.Fatal(err)
		}
	}
}
