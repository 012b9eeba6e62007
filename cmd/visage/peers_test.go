package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/uvdata"
)

func TestAstropyReadsWhatConvertAndPredictWrite(t *testing.T) {
	python, tools, folder := testenv.Python(t, "astropy, casacore"), testenv.Shared(t, "tools"), t.TempDir()
	data, model := testenv.Shared(t, "data/uvfits/3C111_Q_2014_05_08.uvf"), testenv.Shared(t, "data/images/3C111_Q_2014_05_08.fits")
	for _, args := range [][]string{
		{"convert", data, filepath.Join(folder, "copy.csv")},
		{"convert", data, filepath.Join(folder, "averaged.uvfits"), "--average-time", "5min"},
		{"convert", data, filepath.Join(folder, "long.uvfits"), "--uv-range", ">400Mlambda"},
		{"predict", model, data, "-o", filepath.Join(folder, "model.uvfits")},
		{"predict", model, data, "-o", filepath.Join(folder, "rest.uvfits"), "--subtract"},
	} {
		if err := execute(t, args...); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Run(t, python, "-B", "testdata/read_back.py", tools, data, model, folder)
}

func TestImagesOfOtherProgramsHaveAstropysFluxOrAreRefused(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "data/images"), "*"))
	fluxes := strings.Fields(string(testenv.Run(t, testenv.Python(t, "astropy"), append([]string{"testdata/flux.py"}, paths...)...)))
	refusals := map[string]string{
		"m13.fits": "no units", "m13_rice.fits": "no units", "casacore_ngc5921.clean.fits": "8 planes", "example_cube.fits": "7 planes",
		"m33_beams_bintable.fits.gz": "no image", "m83.moment0.fits.gz": "no image",
	}
	for i, path := range paths {
		cube, err := fits.ReadImage(path)
		if described := execute(t, "info", path, "--json"); (described == nil) != (err == nil) {
			t.Errorf("%s: %v", path, described)
		}
		var model *imaging.Model
		if err == nil {
			model, err = imaging.NewModel(cube)
		}
		if cause := refusals[filepath.Base(path)]; cause != "" || err != nil {
			if cause == "" || !strings.Contains(fmt.Sprint(err), cause) {
				t.Errorf("%s: %v, want %q", path, err, cause)
			}
			continue
		}
		target, err := simulate.FromFITS(cube)
		var want, observed float64
		if _, bad := fmt.Sscan(fluxes[i], &want); bad != nil || err != nil {
			t.Fatal(path, bad, err)
		}
		for _, flux := range target.Pix {
			observed += float64(flux)
		}
		if !(math.Abs(float64(model.Flux)/want-1) < 1e-4 && math.Abs(observed/want-1) < 1e-4) {
			t.Errorf("%s: %v as a model and %g Jy as a sky, want %g", path, model.Flux, observed, want)
		}
	}
}

// The χ² are of NumPy's direct sum over each table. Both images have CRPIX1 = N/2,
// and a model one cell off fits far worse.
func TestPublishedComponentsFitTheirData(t *testing.T) {
	for _, c := range []struct {
		image, file string
		want        float64
	}{
		{"3C111_Q_2014_05_08.fits", "3C111_Q_2014_05_08.uvf", 4.290},
		{"0506+056.u.2010_07_12.icn.fits", "0506+056.u.2010_07_12.uvf", 1.057},
	} {
		cube, err := fits.ReadComponents(testenv.Shared(t, "data/images/"+c.image))
		if err != nil {
			t.Fatal(err)
		}
		data, err := uvdata.Load(t.Context(), testenv.Shared(t, "data/uvfits/"+c.file), uvdata.Selection{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		chiSquared := func() float64 {
			model, err := imaging.NewModel(cube)
			if err != nil {
				t.Fatal(err)
			}
			prediction, err := model.Predict(t.Context(), data)
			if err != nil {
				t.Fatal(err)
			}
			return prediction.ChiSquared
		}
		fit := chiSquared()
		cube.RefX++
		if shifted := chiSquared(); math.Abs(fit-c.want) > 0.001 || shifted < 1.2*fit {
			t.Errorf("%s: χ² is %g, and %g one cell off", c.image, fit, shifted)
		}
	}
}
