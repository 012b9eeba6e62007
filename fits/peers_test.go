package fits_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
)

// written is an image with a source 9 cells east and 4 north of its centre.
type written struct {
	fits.Meta
	cell sky.Angle
	path string
}

func writeExamples(t *testing.T) (examples []written, paths []string) {
	t.Helper()
	examples = []written{
		{fits.Meta{Centre: fits.NewDirection(187.7059307575226, 12.39112323919932, "FK5", 2000), Telescope: "EHT"}, 2 * sky.Microarcsec, ""},
		{fits.Meta{Centre: fits.NewDirection(186.63853, 2.3286917, "FK4", 1950), Telescope: "VLA"}, 0.35 * sky.Arcsec, ""},
		{fits.Meta{Centre: fits.NewDirection(-120.8, -42.3, "ICRS", 2000), Telescope: "ALMA", SpectralFrame: "LSRK"}, sky.Arcmin, ""},
	}
	for i := range examples {
		e := &examples[i]
		e.Unit, e.Beam = fits.JyPerBeam, sky.Beam{Major: 9 * e.cell, Minor: 3 * e.cell, PA: 30 * sky.Degree}
		e.Frequency, e.Bandwidth, e.Date, e.Site = 227.1e9, 2e9, 57854.02228, [3]float64{2225061, -5440060, -2481681}
		e.Object, e.History = "it's Ω "+strings.Repeat("'long", 20), []string{"cell 2 µas\n" + strings.Repeat("and more ", 20)}
		plane := sky.NewImage(sky.Grid{Width: 51 + i, Height: 40, Cell: e.cell})
		plane.Row(20 + 4)[plane.Width/2-9] = 1
		var out bytes.Buffer
		if err := fits.WriteImage(&out, plane, e.Meta); err != nil {
			t.Fatal(err)
		}
		e.path = fitstest.Save(t, out.Bytes())
		paths = append(paths, e.path)
	}
	return examples, paths
}

// checkSource checks a position in degrees, to a hundredth of a cell.
func (w *written) checkSource(t *testing.T, reader string, ra, dec float64) {
	t.Helper()
	dRA, dDec := float64(sky.Angle(ra)*sky.Degree-w.Centre.RA), float64(sky.Angle(dec)*sky.Degree-w.Centre.Dec)
	cos := math.Cos(dec * math.Pi / 180)
	east := cos * math.Sin(dRA) / float64(w.cell)
	north := (math.Sin(dDec) + cos*math.Sin(float64(w.Centre.Dec))*(1-math.Cos(dRA))) / float64(w.cell)
	if !near(east, 9, 0.01) || !near(north, 4, 0.01) {
		t.Errorf("%s puts the %s source %g cells east and %g north", reader, w.Telescope, east, north)
	}
}

func runScript(t *testing.T, result any, module, script string, args ...string) {
	t.Helper()
	out := testenv.Run(t, testenv.Python(t, module), append([]string{filepath.Join("testdata", script)}, args...)...)
	if result != nil {
		if err := json.Unmarshal(bytes.ReplaceAll(out, []byte("NaN"), []byte("null")), result); err != nil {
			t.Fatalf("%v in %s", err, out)
		}
	}
}

func TestFitsverifyFindsNothing(t *testing.T) {
	_, paths := writeExamples(t)
	for _, cell := range []sky.Angle{0, sky.Arcsec} { // with nothing known
		var out bytes.Buffer
		if err := fits.WriteImage(&out, sky.NewImage(sky.Grid{Width: 3, Height: 3, Cell: cell}), fits.Meta{}); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, fitstest.Save(t, out.Bytes()))
	}
	report := testenv.Run(t, testenv.Program(t, "fitsverify"), paths...)
	if bytes.Count(report, []byte("found 0 warning(s) and 0 error(s)")) != len(paths) {
		t.Errorf("%s", report)
	}
}

func TestAstropyAndCasacoreOpenOurImages(t *testing.T) {
	examples, paths := writeExamples(t)
	var results []map[string]struct {
		RA, Dec, Frequency float64
		Frame, Unit        string
		Beam               [3]float64
	}
	runScript(t, &results, "astropy, casacore", "open_images.py", paths...)
	for i, e := range examples {
		for _, reader := range []string{"astropy", "casacore"} {
			got, cell := results[i][reader], e.cell.In(sky.Degree)
			e.checkSource(t, reader, got.RA, got.Dec)
			if got.Frame != e.Centre.Frame || got.Unit != "Jy/beam" || !near(got.Frequency, 227.1e9, 1) ||
				!near(got.Beam[0]/cell, 9, 1e-6) || !near(got.Beam[1]/cell, 3, 1e-6) || !near(got.Beam[2], 30, 1e-6) {
				t.Errorf("%s reads the %s image as %+v", reader, e.Telescope, got)
			}
		}
	}
}

// ds9Script prints the position and value of a pixel, counted from 1, the unit and the beam.
const ds9Script = `
LoadFitsFile {%[1]s} {} {}
set frame $::current(frame)
$frame precision 8 15 4 3 8 7 3 3 8
$frame crosshair image %[2]d %[3]d
set value [$frame get value canvas {*}[$frame get crosshair canvas]]
puts "[$frame get crosshair wcs %[4]s degrees] $value [$frame get fits header keyword BUNIT]"
foreach key {BMAJ BMIN BPA} {puts [$frame get fits header keyword $key]}
`

func TestDS9OpensOurImages(t *testing.T) {
	examples, _ := writeExamples(t)
	script := ""
	for i, e := range examples {
		script += fmt.Sprintf(ds9Script, e.path, (51+i)/2-9+1, 20+4+1, strings.ToLower(e.Centre.Frame))
	}
	seen := bytes.NewReader(testenv.DS9(t, script))
	for _, e := range examples {
		var ra, dec, value float64
		var unit string
		if _, err := fmt.Fscan(seen, &ra, &dec, &value, &unit); err != nil || value != 1 || unit != "Jy/beam" {
			t.Errorf("DS9 reads %g %s (%v)", value, unit, err)
		}
		var major, minor, pa float64
		if _, err := fmt.Fscan(seen, &major, &minor, &pa); err != nil ||
			!near(major/e.cell.In(sky.Degree), 9, 1e-6) || !near(minor/e.cell.In(sky.Degree), 3, 1e-6) || !near(pa, 30, 1e-6) {
			t.Errorf("DS9 reads a beam of %g × %g at %g (%v)", major, minor, pa, err)
		}
		e.checkSource(t, "DS9", ra, dec)
	}
}

func TestImagesOfOtherProgramsAgreeWithAstropy(t *testing.T) {
	var paths []string
	for _, name := range []string{
		"0506+056.u.2010_07_12.icn", "1904-66_NCP", "3C111_Q_2014_05_08", "3C293_askap_mid_4amin", "AIPS_header", "PD_2000_sub",
		"GRB201006A_final_2min_srcs-t0002-image-pb_cutout", "casacore_ngc5921.clean", "example_cube", "m13", "m13_rice",
	} {
		paths = append(paths, testenv.Shared(t, "data/images/"+name+".fits"))
	}
	var results [][3]*float64
	runScript(t, &results, "astropy", "locate_pixels.py", paths...)
	for i, path := range paths {
		cube, want := read(t, path), results[i]
		plane := cube.Planes[len(cube.Planes)-1]
		if got := float64(plane.At(2, 1)); math.IsNaN(got) != (want[0] == nil) || (want[0] != nil && got != *want[0]) {
			t.Errorf("%s: pixel %g", path, got)
		}
		got, ok := cube.Locate(2, 1)
		if tolerance := plane.Cell.In(sky.Degree) / 1000; !ok ||
			!near(got.RA.In(sky.Degree), *want[1], tolerance) || !near(got.Dec.In(sky.Degree), *want[2], tolerance) {
			t.Errorf("%s: at %v, want %g %g", path, got, *want[1], *want[2])
		}
	}
}

func TestRiceTilesAgreeWithAstropy(t *testing.T) {
	folder := t.TempDir()
	runScript(t, nil, "astropy", "compress.py", folder)
	for _, name := range []string{"uint8", "int16", "int32", "undithered", "dithered", "zeros-kept"} {
		got, want := read(t, filepath.Join(folder, name+".fz")), read(t, filepath.Join(folder, name))
		for p, plane := range want.Planes {
			for i, value := range plane.Pix {
				if pixel := got.Planes[p].Pix[i]; !near(pixel, value, 1e-6) && fmt.Sprint(pixel) != fmt.Sprint(value) {
					t.Fatalf("%s: pixel %d of plane %d is %g, want %g", name, i, p, pixel, value)
				}
			}
		}
	}
}
