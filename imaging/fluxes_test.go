package imaging

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func regionFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "parts.reg")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRegionsHaveTheFluxAndTheErrorOfTheSavedSamples(t *testing.T) {
	data, s := toyData(0.05, toySource{12, 0, 0.2, 0}, toySource{-10, -10, 0.5, 6}), samplerSettings("ddrm", 64, sky.Arcsec)
	// 12″ east of RA 150° at Dec 53° is 12/3600/cos 53° further.
	s.Samples, s.SaveSamples, s.Region = 3, true, regionFile(t, `fk5; circle(150.005539,53,6") # text={East}
image; box(43,23,21,21)
circle(500,500,3)
`)
	r := mustImage(t, data, s)
	if len(r.Fluxes.Regions) != 2 || !warned(r, "line 3) cover no pixel") || r.Fluxes.Unconstrained != nil {
		t.Fatalf("the fluxes are %+v, with the warnings %q", r.Fluxes, r.Warnings)
	}
	east, box := r.Fluxes.Regions[0], r.Fluxes.Regions[1]
	within(t, "the point's flux", float64(east.Flux), 0.2, 0.01)
	within(t, "the Gaussian's flux", float64(box.Flux), 0.5, 0.02)
	within(t, "the circle's RA", east.Centre.RA.In(sky.Degree), 150.005539, 1e-4)

	prefix := filepath.Join(t.TempDir(), "x")
	if err := (Products{Data: data, Settings: s, Result: r}).Write(t.Context(), prefix, false); err != nil {
		t.Fatal(err)
	}
	cube, err := fits.ReadImage(prefix + "-samples.fits")
	if err != nil || len(cube.Planes) != 3 || cube.Unit != fits.JyPerPixel {
		t.Fatalf("the samples are %+v: %v", cube, err)
	}
	squares := 0.0
	for _, plane := range cube.Planes {
		sum := 0.0
		for i := range 21 * 21 {
			sum += float64(plane.At(32+i%21, 12+i/21))
		}
		squares += math.Pow(sum-float64(box.Flux), 2)
	}
	scale := 1.3213 * math.Sqrt(4./3/2) // Student's t of 2 degrees of freedom, and the average's own error
	if r.Final().MeanGiven {
		scale = 1.1969 / math.Sqrt(3)
	}
	within(t, "the error over that of the cube's planes", float64(*box.Std)/(scale*math.Sqrt(squares)), 1, 1e-3)

	significance, final := r.Final().Significance(), r.Final()
	at := 32*64 + 20
	noise := max(final.ResidualRMS, float64(final.ImageStd.Pix[at]))
	within(t, "the point's significance", float64(significance.Pix[at])*noise, 0.2, 0.02)
	within(t, "that of blank sky", float64(significance.At(10, 55)), 0, 1)
}

func TestTheShortestBaselinesSeeAGaussianAsItsTransformSays(t *testing.T) {
	band := uvdata.Band{Freq: []float64{uvdata.SpeedOfLight}}
	for i := range 1000 { // the shortest usable five have 3000 wavelengths
		length, weight := 3000+100*float64(max(0, i-20)), float32(1)
		if i < 10 {
			length, weight = 10, 0
		}
		sin, cos := math.Sincos(float64(i))
		band.Rows, band.Weight = append(band.Rows, uvdata.Row{U: length * cos, V: length * sin}), append(band.Weight, weight)
	}
	shortest := ShortestBaselines(&uvdata.Set{Bands: []uvdata.Band{band}})
	within(t, "the largest scale", shortest.LargestScale().In(sky.Arcsec), 0.4413/3000*206265, 0.01)
	source := blobSky(8)
	for zoom, want := range map[sky.Angle]float64{0.01: 1, 1: 0.5, 2: 1. / 16} {
		source.Cell = zoom * shortest.LargestScale() / 8
		within(t, "the share seen", shortest.Seen(source), want, 0.01)
	}
}

func TestWhatIsTooLargeForTheShortestBaselinesIsNamed(t *testing.T) {
	data := toyData(0.02, toySource{10, 0, 2, 24}, toySource{-40, 35, 0.1, 0})
	data = selectRows(data, func(_ int, row uvdata.Row) bool { return math.Hypot(row.U, row.V) > 1200 })
	s := cleanSettings("multiscale", 96, 1.2*sky.Arcsec)
	s.Region = regionFile(t, "image; circle(41,49,25); circle(82,78,4)")
	f := mustImage(t, data, s).Fluxes
	if len(f.Regions) != 2 || f.Regions[0].Constrained() || !f.Regions[1].Constrained() || f.Regions[1].Std != nil {
		t.Errorf("the regions are %+v", f.Regions)
	}
	if len(f.Unconstrained) != 1 {
		t.Fatalf("the unconstrained sources are %+v", f.Unconstrained)
	}
	within(t, "the source's distance east", data.Field.Centre.Cosines(f.Unconstrained[0].Centre).X/float64(sky.Arcsec), 10, 3)
}

func TestProductsThatAMethodCannotGiveAreRefused(t *testing.T) {
	data := toyData(0.05)
	for want, change := range map[string]func(s *Settings){
		"draws no samples": func(s *Settings) { s.SaveSamples = true },
		"has no model":     func(s *Settings) { s.Method, s.Region = "dirty", "any.reg" },
		"none.reg":         func(s *Settings) { s.Region = "none.reg" },
		"counts in pixels": func(s *Settings) { s.Cell, s.Region = 0, regionFile(t, "circle(5,5,3)") },
		"covers a pixel":   func(s *Settings) { s.Region = regionFile(t, `fk5; circle(10,20,3")`) },
	} {
		s := cleanSettings("hogbom", 32, sky.Arcsec)
		change(&s)
		if _, err := Run(t.Context(), data, s, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARegionsFluxIsCorrectedWhereThePrimaryBeamIsTrusted(t *testing.T) {
	row := func(values ...float32) *sky.Image {
		return &sky.Image{Grid: sky.Grid{Width: 3, Height: 1, Cell: sky.Arcsec}, Pix: values}
	}
	j := &job{data: &uvdata.Set{}, Result: &Result{Response: &Response{Image: row(0.5, 0.25, 0.1), Limit: 0.2}}}
	r := &Reconstruction{Model: row(1, 1, 1), ModelStd: row(), Samples: []*sky.Image{row(1, 2, 1)}, MeanGiven: true}
	j.Grid = r.Model.Grid
	area := j.fluxIn(r, []int{0, 1, 2})
	if area.Flux != 3 || *area.Corrected != 6 || *area.CorrectedStd != 4**area.Std || j.fluxIn(r, []int{2}).Corrected != nil {
		t.Errorf("the flux is %v ± %v, and corrected %v ± %v", area.Flux, *area.Std, *area.Corrected, *area.CorrectedStd)
	}
}
