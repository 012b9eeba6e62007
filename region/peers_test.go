package region_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/fitstest"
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
	masks := strings.Fields(string(fitstest.Run(t, testenv.Python(t), append([]string{"testdata/draw.py", blankImage(t, g, at)}, paths...)...)))
	for i, path := range paths {
		got, _, err := must(region.Read(path)).Mask(g, at)
		if err != nil {
			t.Fatal(err)
		}
		agree(t, path, got, func(k int) bool { return masks[i][k] == '1' })
	}
}

func TestFilesOfOtherProgramsAgreeWithAstropy(t *testing.T) {
	testenv.Python(t, "regions")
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
	for cell, frames := range map[sky.Angle][]string{3 * sky.Arcmin: {"icrs", "fk5", "fk4", "galactic"}, 2 * sky.Milliarcsec: {"icrs", "fk5"}} {
		g, at, folder := sky.Grid{Width: 200, Height: 200, Cell: cell}, fits.NewDirection(40, 65, "ICRS", 2000), t.TempDir()
		t.Setenv("HOME", folder)
		args := []string{
			"-a", "-s", "-screen 0 1280x1024x24", testenv.Program(t, "ds9"), "-xpa", "no", "-samp", "no",
			blankImage(t, g, at), "-region", "load", save(t, "drawn.reg", drawn), "-region", "system", "wcs", "-region", "skyformat", "degrees",
		}
		for _, frame := range frames {
			args = append(args, "-region", "sky", frame, "-region", "save", filepath.Join(folder, frame))
		}
		fitstest.Run(t, testenv.Program(t, "xvfb-run"), append(args, "-exit")...)
		want := draw(t, drawn, g, at)
		for _, frame := range frames {
			text := string(must(os.ReadFile(filepath.Join(folder, frame))))
			t.Log(text)
			if !strings.Contains(text, "\n"+frame+"\n") {
				t.Errorf("DS9 did not write %s", frame)
			}
			agree(t, frame, draw(t, text, g, at), func(i int) bool { return want[i] })
		}
	}
}
