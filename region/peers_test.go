package region_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/region"
	"github.com/visage/visage/sky"
)

func save(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func blankImage(t *testing.T, g sky.Grid, at sky.Direction) string {
	var out bytes.Buffer
	if err := fits.WriteImage(&out, sky.NewImage(g), fits.Meta{Centre: at}); err != nil {
		t.Fatal(err)
	}
	return save(t, "image.fits", out.String())
}

// agree allows for pixels on an edge.
func agree(t *testing.T, name string, got []bool, want func(i int) bool) {
	t.Helper()
	covered, differ := 0, 0
	for i := range got {
		if want(i) {
			covered++
		}
		if got[i] != want(i) {
			differ++
		}
	}
	t.Logf("%s: %d of %d pixels differ", filepath.Base(name), differ, covered)
	if covered < 100 || differ > covered/100 {
		t.Fail()
	}
}

func agreeWithAstropy(t *testing.T, g sky.Grid, at sky.Direction, paths ...string) {
	t.Helper()
	masks := strings.Fields(string(testenv.Run(t, testenv.Python(t, "importlib.metadata as m; m.version('regions')"), append([]string{"testdata/draw.py", blankImage(t, g, at)}, paths...)...)))
	for i, path := range paths {
		got, _, err := testenv.Must(region.Read(path)).Mask(g, at)
		if err != nil {
			t.Fatal(err)
		}
		agree(t, path, got, func(k int) bool { return masks[i][k] == '1' })
	}
}

func TestFilesOfOtherProgramsAgreeWithAstropy(t *testing.T) {
	shared := func(name string) string { return testenv.Shared(t, "data/regions/"+name) }
	const crtf = "#CRTFv0\nglobal coord=J2000\n"
	agreeWithAstropy(t, sky.Grid{Width: 600, Height: 640, Cell: 0.2 * sky.Arcsec}, fits.NewDirection(202.482, 47.2, "ICRS", 2000),
		shared("ds9.fk5.reg"), shared("ds9.fk5.hms.reg"), shared("ds9.icrs.reg"), shared("ds9.galactic.reg"), shared("ds9.image.reg"),
		save(t, "b1950.reg", `fk4;box(201.9550,47.4572,30",8",25)`),
		save(t, "ellipse.crtf", crtf+"ellipse[[202.48deg, 47.203deg], [20arcsec, 6arcsec], 25deg]"),
		save(t, "rotbox.crtf", crtf+"rotbox[[202.48deg, 47.203deg], [30arcsec, 8arcsec], 25deg]\n-circle[[202.48deg, 47.203deg], 3arcsec]"))
	agreeWithAstropy(t, sky.Grid{Width: 200, Height: 200, Cell: sky.Arcsec}, fits.NewDirection(262.6, -34.7, "FK5", 2000), shared("CRTF_CARTA.crtf"))
	for name, cause := range map[string]string{"CRTFgeneral.crtf": "spectral range", "crtf_carta_sexagesimal.crtf": "no shape with an area"} {
		if _, err := region.Read(shared(name)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// DS9 saves shapes, given in pixels, in each frame. In the wide field north turns
// by degrees across the image; in the narrow one J2000 is many pixels from ICRS.
func TestShapesComeBackWhereDS9DrewThem(t *testing.T) {
	const drawn = "image\nellipse(40,150,30.2,8.1,25)\nbox(160,60,50.3,12.2,70)\npolygon(20.1,20.2,90.3,30.1,50.2,70.3)\n-circle(160,60,4.2)\n"
	at, script := fits.NewDirection(40, 65, "ICRS", 2000), ""
	var grids []sky.Grid
	for cell, frames := range map[sky.Angle][]string{3 * sky.Arcmin: {"icrs", "fk5", "fk4", "galactic"}, 5 * sky.Milliarcsec: {"icrs", "fk5"}} {
		g := sky.Grid{Width: 200, Height: 200, Cell: cell}
		script += fmt.Sprintf("LoadFitsFile {%s} {} {}\n$::current(frame) marker delete all\n$::current(frame) marker load ds9 {\"%s\"}\n",
			blankImage(t, g, at), save(t, "drawn.reg", drawn))
		for _, frame := range frames {
			script, grids = script+"puts [$::current(frame) marker list ds9 wcs "+frame+" sexagesimal no]\n", append(grids, g)
		}
	}
	out := testenv.DS9(t, script)
	files := strings.Split(string(out), "# Region file")[1:]
	if len(files) != len(grids) {
		t.Fatalf("DS9 wrote %s", out)
	}
	for i, text := range files {
		want := draw(t, drawn, grids[i], at)
		agree(t, strings.Split(text, "\n")[2], draw(t, "#"+text, grids[i], at), func(k int) bool { return want[k] })
	}
}
