package main

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
)

func execute(t *testing.T, args ...string) error {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(io.Discard)
	root.SetErr(io.Discard)
	return root.ExecuteContext(t.Context())
}

// awkward is a file name that a shell, or Slurm's patterns, would change.
const awkward = `it's "m87" $HOME; %a`

var (
	smallGrid    = strings.Fields("--size=32 --cell=8arcsec --taper=24arcsec -q")
	smallSamples = slices.Concat(smallGrid, strings.Fields("--samples=4 --steps=3 --device=cpu"))
)

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

// inFolderWithGalaxy moves the test to a new folder that holds the galaxy under each name.
func inFolderWithGalaxy(t *testing.T, names ...string) {
	data, err := os.ReadFile("../../testdata/galaxy.uvfits")
	t.Chdir(t.TempDir())
	for _, name := range names {
		succeed(t, err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, data, 0o600))
	}
}

func imageArgs(input, prefix string, flags []string, more ...string) []string {
	return slices.Concat([]string{"image", input, "-o", prefix}, flags, more)
}

// wantSameImages compares all the FITS products of two prefixes, to rounding.
func wantSameImages(t *testing.T, want, got string) {
	t.Helper()
	paths, _ := filepath.Glob(want + "-*.fits")
	if len(paths) < 5 {
		t.Fatalf("%s has only %v", want, paths)
	}
	for _, path := range paths {
		a, errA := fits.ReadImage(path)
		b, errB := fits.ReadImage(got + strings.TrimPrefix(path, want))
		if succeed(t, errA, errB); len(a.Planes) != len(b.Planes) || a.Beam != b.Beam || a.Planes[0].Grid != b.Planes[0].Grid {
			t.Fatalf("%s has another shape or beam under %s", path, got)
		}
		for k, plane := range a.Planes {
			tolerance := 1e-3 * plane.Peak()
			for i, v := range plane.Pix {
				if w := b.Planes[k].Pix[i]; math.Abs(float64(v-w)) > tolerance || math.IsNaN(float64(v)) != math.IsNaN(float64(w)) {
					t.Fatalf("%s: pixel %d of plane %d is %g, but %g under %s", path, i, k, v, w, got)
				}
			}
		}
	}
	if _, err := os.Stat(got + "-parts"); err == nil {
		t.Errorf("%s-parts is still there", got)
	}
}
