package imaging

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// numberedProducts is a diffusion run whose images are each filled with a number of their own.
func numberedProducts(size int) Products {
	grid := sky.Grid{Width: size, Height: size, Cell: sky.Arcsec}
	filled := func(value float32) *sky.Image {
		return &sky.Image{Grid: grid, Pix: slices.Repeat([]float32{value}, grid.Len())}
	}
	settings := DefaultSettings()
	settings.Method = "ddrm"
	return Products{
		Inputs: []string{"données/it's\nhere.uvfits"}, Settings: settings,
		Data: &uvdata.Set{Bands: []uvdata.Band{{Freq: []float64{1e9}}}},
		Result: &Result{
			Choice: Choice{Grid: grid}, Dirty: filled(1), PSF: filled(2),
			Beam: sky.Beam{Major: 6 * sky.Arcsec, Minor: 6 * sky.Arcsec}, FittedBeam: sky.Beam{Major: 4 * sky.Arcsec, Minor: 3 * sky.Arcsec},
			Reconstructions: []*Reconstruction{
				{Method: "multiscale", Model: filled(3), Residual: filled(4), Image: filled(5)},
				{Method: "ddrm", Model: filled(6), Residual: filled(7), Image: filled(8), ModelStd: filled(9), ImageStd: filled(10)},
			},
		},
	}
}

func TestEachProductHoldsItsImageUnitAndBeam(t *testing.T) {
	prefix := filepath.Join(t.TempDir(), "new", "x")
	if err := numberedProducts(20).Write(t.Context(), prefix, false); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]struct{ value, beam float64 }{
		"dirty": {1, 4}, "psf": {2, 4}, "clean-model": {3, 0}, "clean-residual": {4, 4}, "clean-image": {5, 6},
		"model": {6, 0}, "residual": {7, 4}, "image": {8, 6}, "model-std": {9, 0}, "image-std": {10, 6},
	} {
		cube, err := fits.ReadImage(prefix + "-" + name + ".fits")
		if err != nil {
			t.Fatal(err)
		}
		value, beam := cube.Planes[0].Peak(), cube.Beam.Major.In(sky.Arcsec)
		if value != want.value || math.Abs(beam-want.beam) > 1e-9 || (cube.Unit == fits.JyPerBeam) != (want.beam > 0) {
			t.Errorf("%s holds %g %s under a beam of %g″, want %+v", name, value, cube.Unit, beam, want)
		}
	}
	text, _ := os.ReadFile(prefix + "-summary.json")
	var summary Summary
	if err := json.Unmarshal(text, &summary); err != nil || summary.Version != 1 || summary.Methods[1].Peak != 8 {
		t.Errorf("the summary is %s: %v", text, err)
	}
	if err := numberedProducts(20).Write(t.Context(), prefix, false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("writing again gave %v", err)
	}
}

func TestProductsPassFitsverify(t *testing.T) {
	fitsverify, prefix := testenv.Program(t, "fitsverify"), filepath.Join(t.TempDir(), "x")
	if err := numberedProducts(20).Write(t.Context(), prefix, false); err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob(prefix + "*.fits")
	// Its exit code counts warnings and errors.
	if out, err := exec.CommandContext(t.Context(), fitsverify, paths...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestProductsThatFailLeaveNoFile(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	broken := numberedProducts(20)
	broken.Result.Final().ModelStd = nil
	uncalibrated := numberedProducts(20)
	uncalibrated.Settings.Selfcal = true
	folder := t.TempDir()
	prefix := filepath.Join(folder, "x")
	for _, err := range []error{
		numberedProducts(20).Write(cancelled, prefix, false), broken.Write(t.Context(), prefix, false), uncalibrated.Write(t.Context(), prefix, false),
	} {
		if left, _ := os.ReadDir(folder); err == nil || len(left) > 0 {
			t.Errorf("got the error %v and the files %v", err, left)
		}
	}
}

func BenchmarkWriteCleanProducts(b *testing.B) {
	p, prefix := numberedProducts(1024), filepath.Join(b.TempDir(), "x")
	p.Settings.Method, p.Result.Reconstructions = "multiscale", p.Result.Reconstructions[:1]
	for b.Loop() {
		if err := p.Write(b.Context(), prefix, true); err != nil {
			b.Fatal(err)
		}
	}
}
