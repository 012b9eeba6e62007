package main

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/casatable/tabletest"
	"github.com/visage/visage/internal/mosaictest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/uvfits"
)

// imageInto runs visage image, and returns a reader of its products.
func imageInto(t *testing.T, prefix, flags string, args ...string) func(product string) *fits.Cube {
	t.Helper()
	if err := execute(t, slices.Concat([]string{"image", "--overwrite", "-o", prefix}, strings.Fields(flags), args)...); err != nil {
		t.Fatal(err)
	}
	return productsAt(t, prefix)
}

func productsAt(t *testing.T, prefix string) func(product string) *fits.Cube {
	return func(product string) *fits.Cube {
		t.Helper()
		cube, err := fits.ReadImage(prefix + "-" + product + ".fits")
		if err != nil {
			t.Fatal(err)
		}
		return cube
	}
}

func brightest(cube *fits.Cube) (jy float64, at sky.Direction) {
	image := cube.Planes[0]
	i := slices.Index(image.Pix, float32(image.Peak()))
	at, _ = cube.Locate(float64(i%image.Width), float64(i/image.Width))
	return image.Peak(), at
}

// pointingFiles writes a file for each pointing.
func pointingFiles(t *testing.T, o mosaictest.Observation) (paths []string) {
	file, folder := o.Observe(), t.TempDir()
	for field := range o.Pointings {
		set, err := uvdata.Read(t.Context(), file, uvdata.Selection{Field: strconv.Itoa(field)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		paths = append(paths, filepath.Join(folder, strconv.Itoa(field)+".uvfits"))
		out, err := os.Create(paths[field])
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(uvfits.Write(out, set), out.Close()); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func TestFilesOfTwoArraysMakeOneMosaic(t *testing.T) {
	source := mosaictest.Source{Offset: mosaictest.Offset{East: 20, North: -9}, Jy: 2}
	large, small := mosaictest.ALMA(source), mosaictest.ALMA(source)
	large.Times, small.Times = 2, 2
	small.Diameters, small.Span, small.Pointings = slices.Repeat([]float64{7}, 10), 40, []mosaictest.Offset{{East: 5}, {East: -5}}
	inputs, prefix := slices.Concat(pointingFiles(t, large), pointingFiles(t, small)), filepath.Join(t.TempDir(), "m")
	const flags = "--method hogbom --size 176 --cell 0.5arcsec --threshold 1mJy "
	for _, more := range []string{"", "--shift 10arcsec,-4arcsec --size 64 --taper 3arcsec,2arcsec,45deg --circular-beam"} {
		product := imageInto(t, prefix, flags+more, inputs...)
		flux, at := brightest(product("image-pb"))
		if flat, _ := brightest(product("image")); math.Abs(flux-2) > 0.01 || flat > 1.5 || at.Separation(large.Direction(source.Offset)) > 10*sky.Milliarcsec {
			t.Errorf("%s: %g Jy at %v, and %g before the correction", more, flux, at, flat)
		}
		if beam := product("beam"); beam.Unit != "" || more == "" && (beam.Planes[0].Peak() < 0.999 || !math.IsNaN(float64(product("image").Planes[0].Pix[0]))) {
			t.Errorf("%s: the response peaks at %g %s, or the corner is not blank", more, beam.Planes[0].Peak(), beam.Unit)
		}
	}

	imageInto(t, prefix, flags+"--primary-beam none", inputs[0])
	if _, err := os.Stat(prefix + "-image-pb.fits"); err == nil {
		t.Error("the last run's corrected image is still there")
	}
	large.Telescope, large.Pointings = "NOEMA", large.Pointings[:2]
	unknown := pointingFiles(t, large)
	if err := execute(t, append([]string{"image", "-o", prefix + "2"}, unknown...)...); !errors.Is(err, uvdata.ErrUnknownDish) || !strings.Contains(err.Error(), unknown[1]) {
		t.Error(err)
	}
	if err := execute(t, "image", "-o", prefix+"2", inputs[2], unknown[1]); !errors.Is(err, uvdata.ErrUnknownDish) {
		t.Error(err)
	}
	if flux, _ := brightest(imageInto(t, prefix, flags+"--primary-beam ALMA-12m", unknown...)("image-pb")); math.Abs(flux-2) > 0.01 {
		t.Errorf("with the dish named, the flux is %g", flux)
	}
	if err := execute(t, "convert", inputs[0], inputs[1], prefix+".uvfits"); err == nil {
		t.Error("convert merges two pointings")
	}
}

func TestTheAntennaeAreOneImage(t *testing.T) {
	ms, prefix := tabletest.Unpack(t, testenv.Shared(t, "data/ms/alma_antennae_mosaic.ms.tar.gz")), filepath.Join(t.TempDir(), "a")
	product := imageInto(t, prefix, "--method multiscale", ms)
	flux, at := brightest(product("image-pb"))
	nucleus, _ := sky.ParseDirection("12h01m53.0s,-18d52m02s") // of NGC 4038
	if _, residual := clean.Measure(fits.Scaled(product("residual").Planes[0], 1)); at.Separation(nucleus) > 1.5*sky.Arcsec || flux < 0.8 || flux > 1 || residual > flux/20 {
		t.Errorf("the peak is %g Jy/beam at %v, and the residual's %g", flux, at, residual)
	}
	testenv.Run(t, testenv.Program(t, "fitsverify"), "-q", prefix+"-beam.fits", prefix+"-image-pb.fits", prefix+"-model-pb.fits")
}

func TestHD142527IsAHorseshoeWithinItsMask(t *testing.T) {
	ms, folder := tabletest.Unpack(t, testenv.Shared(t, "data/ms/alma_hd142527_b9cont.ms.tar.gz")), t.TempDir()
	mask := filepath.Join(folder, "disc.reg")
	if err := os.WriteFile(mask, []byte(`fk5; ellipse(15:56:41.87,-42:19:23.6,2.0",1.8",70)`), 0o600); err != nil {
		t.Fatal(err)
	}
	product := imageInto(t, filepath.Join(folder, "hd"), "--method multiscale --size 128 --cell 0.04arcsec --mask", mask, ms)
	image, model := product("image-pb").Planes[0], product("model").Planes[0]
	for i, value := range model.Pix {
		if value != 0 && math.Hypot(float64(i%128-69), float64(i/128-58)) > 51 {
			t.Fatalf("pixel %d, %d is outside the mask", i%128, i/128)
		}
	}
	if north, south, middle := image.At(69, 82), image.At(69, 28), image.At(69, 58); north < 0.25 || south > north/5 || middle > north/5 {
		t.Errorf("the north has %g Jy/beam, the south %g and the middle %g", north, south, middle)
	}
}

func TestShiftAndTaperMatchWSClean(t *testing.T) {
	wsclean, folder := testenv.Program(t, "wsclean"), t.TempDir()
	tiny := filepath.Join(folder, "tiny")
	testenv.Run(t, testenv.Python(t, "astropy, casacore"), testenv.Shared(t, "tools/make_observation.py"), "tiny", tiny)
	// WSClean keeps the old centre's north, and tapers by uv cell; both limit the agreement.
	for _, c := range []struct {
		ours, theirs string
		tolerance    float64
	}{
		{"--shift 10h00m01s,+30d00m45s", "-shift 10h00m01s 30d00m45s", 2e-3},
		{"--taper 7arcsec", "-taper-gaussian 7asec", 0.02},
	} {
		peer := exec.CommandContext(t.Context(), wsclean, strings.Fields("-j 1 -use-wgridder -size 256 256 -scale 1asec -no-small-inversion -weight natural -name peer "+c.theirs+" tiny.ms")...)
		peer.Dir, peer.Env = folder, append(peer.Environ(), "OPENBLAS_NUM_THREADS=1")
		if output, err := peer.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		got, want := imageInto(t, tiny, "--method dirty --size 256 --cell 1arcsec --weight natural "+c.ours, tiny+".ms")("dirty"), productsAt(t, filepath.Join(folder, "peer"))("dirty")
		_, gotAt := brightest(got)
		peak, wantAt := brightest(want)
		var worst float64
		for i, value := range want.Planes[0].Pix {
			worst = max(worst, math.Abs(float64(got.Planes[0].Pix[i]-value))/peak)
		}
		if t.Logf("%s: off by %.2g of the peak", c.ours, worst); !(worst < c.tolerance) || gotAt.Separation(wantAt) > 20*sky.Milliarcsec {
			t.Errorf("%s: the peak is at %v, and WSClean's at %v", c.ours, gotAt, wantAt)
		}
	}
}
