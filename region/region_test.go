package region_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/region"
	"github.com/visage/visage/sky"
)

var (
	grid   = sky.Grid{Width: 64, Height: 60, Cell: sky.Arcsec}
	centre = fits.NewDirection(150, -0.5, "FK5", 2000)
)

func draw(t *testing.T, text string, g sky.Grid, at sky.Direction) []bool {
	t.Helper()
	set, err := region.Parse(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	mask, _, err := set.Mask(g, at)
	if err != nil {
		t.Fatal(err)
	}
	return mask
}

func Example() {
	set, _ := region.Parse("image; box(4,2,7,3); -circle(3,2,0.5)")
	mask, _, _ := set.Mask(sky.Grid{Width: 8, Height: 3, Cell: sky.Arcsec}, sky.Direction{})
	for row := range slices.Chunk(mask, 8) {
		fmt.Println(strings.NewReplacer("true", "#", "false", ".", " ", "").Replace(fmt.Sprint(row)))
	}
	// Output:
	// [#######.]
	// [##.####.]
	// [#######.]
}

// The ellipse is 9″ east and 4″ north of the centre, and its long axis leans 30° east of north.
func TestEverySpellingGivesTheSameEllipse(t *testing.T) {
	want := draw(t, "image\nellipse(24,35,20.3,3.1,120)", grid, centre)
	at := func(east, north int) bool { return want[(30+north)*64+32-east] }
	if !at(9, 4) || !at(9+8, 4+14) || at(9-8, 4+14) {
		t.Fatal("the ellipse is misplaced")
	}
	for _, text := range []string{
		`fk5;ellipse(10:00:00.60002,-00:29:56.0,20.3",3.1",120)`,
		"# a title\r\n\r\nJ2000\r\n+Ellipse 10h00m00.60002s -0d29m56s 0.338333' 3.1\" 120 # text={a; b(1) # c} it's; a note\r\n",
		`global color=red font="a;b"` + "\nwcs; ellipse(150.0025001d, −0.4988889, 3.1i, 20.3p, 30d) ||",
		"# composite(1,2,0) || composite=1\nphysical; point(1,1) # point=x; ellipse(24,35,20.3,3.1,-60)",
		"#CRTFv0\nellipse [[10:00:00.60002, -000.29.56.0], [20.3arcsec, 3.1arcsec], 30deg] coord=J2000, corr=[I, Q], label='coord=x]'",
		"ellipse[[23pix,34pix],[3.1pix,20.3pix],2.0943951rad]\nann circle[[1pix,1pix],9pix]\n-circle[[23pix,34pix],9pix], corr=[Q]",
		"#CRTF\nglobal coord=B1950\n+ ellipse[[10h00m00.60002s, -0d29m56s], [20.3\", 3.1 arcsec], 30deg], coord=J2000",
	} {
		if !slices.Equal(draw(t, text, grid, centre), want) {
			t.Errorf("%q gives another mask", text)
		}
	}
}

func TestAreasAndTheOrderOfExclusions(t *testing.T) {
	const large, small = "box[[10pix,10pix],[19pix,19pix]]\n", "box[[12pix,14pix],[10pix,10pix]]\n"
	for text, want := range map[string]int{
		large:                                   100,
		large + "-" + small:                     85,
		large + "-" + large + small:             15,
		"-" + small:                             64*60 - 15,
		"centerbox[[5pix,5pix],[3pix,5pix]]":    15,
		"-box(9,9,3,3);box(9,9,5,5)":            16,
		"box(9,9,5,5);box(9,9,3,3) # include=0": 16,
		"-box(9,9,3,3)":                         64*60 - 9,
		"box(9,9,3,3,5,5,7,7,0)":                40,
		"annulus(9,9,1.2,1.5)":                  4,
		"box(1,1,5,5)":                          9,
		"polygon(.5,.5,4.5,.5,4.5,2.5,2.5,2.5,2.5,4.5,.5,4.5)": 12,
		`fk5;circle(330,0.5,10")`:                              0, // the far side of the sky
	} {
		if got := strings.Count(fmt.Sprint(draw(t, text, grid, centre)), "true"); got != want {
			t.Errorf("%q covers %d pixels, want %d", text, got, want)
		}
	}
}

var refusals = map[string]string{
	"":                                     "no shape",
	"fk5;point(1,2);circle point 1 2":      "no shape",
	"\n\npanda(1,2,0,90,4,1,2,1)":          `line 3: masks do not support the shape "panda"`,
	"ecliptic;circle(1,2,3)":               `coordinate system "ecliptic"`,
	"circle(1,2)":                          "2 values",
	"circle(1,2,-3)":                       "negative",
	"circle(1,2,nan)":                      "nan",
	"fk5;circle(100,200,3)":                "latitude",
	"fk5;circle(1:75:00,2,3)":              "1:75:00",
	"dear reader":                          "no shape of DS9",
	"circle[[1deg,2deg],3]":                "needs a unit",
	"circle[[1deg,2pix],3deg]":             "half in pixels",
	"circle[[1deg,2deg],3deg":              "not closed",
	"circle[[10:00:00,12:00:00],3deg]":     "as hours",
	"circle[[1deg,2deg],3deg] coord=AZEL":  `"azel"`,
	"circle[[1deg,2deg],3deg] range=[1,2]": "spectral range",
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, cause := range refusals {
		if _, err := region.Parse(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v, want %q", text, err, cause)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range refusals {
		f.Add(text)
	}
	f.Add(`galactic;-ellipse(1:2:3,4d5m,6",7',8i,9,10) # include=1;polygon(1,2,3,4,5,1)`)
	f.Add("#CRTF\nglobal coord=B1950\n-rotbox[[10h0m,-0.30.1],[3arcsec,4pix],5deg]\npoly[[1pix,2pix],[9pix,3pix],[4pix,8pix]]")
	f.Fuzz(func(t *testing.T, text string) {
		set, err := region.Parse(text)
		if err != nil {
			return
		}
		if mask, _, err := set.Mask(sky.Grid{Width: 9, Height: 8, Cell: sky.Degree}, centre); err != nil || len(mask) != 72 {
			t.Errorf("%d pixels, %v", len(mask), err)
		}
	})
}
