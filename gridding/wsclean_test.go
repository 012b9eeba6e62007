package gridding

import (
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/all"
)

func TestImagesMatchWSClean(t *testing.T) {
	wsclean, python := testenv.Program(t, "wsclean"), testenv.Python(t, "astropy", "casacore")
	script, folder := testenv.Shared(t, "tools/make_observation.py"), t.TempDir()
	run := func(program string, arguments ...string) {
		command := exec.CommandContext(t.Context(), program, arguments...)
		command.Dir = folder
		command.Env = append(command.Environ(), "OPENBLAS_NUM_THREADS=1")
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
	}
	run(python, script, "tiny", "tiny")
	set := testenv.Must(uvdata.Load(t.Context(), filepath.Join(folder, "tiny.uvfits"), uvdata.Selection{}, nil))
	grid := sky.Grid{Width: 256, Height: 200, Cell: sky.Arcsec}

	for flags, weighting := range map[string]Weighting{
		"uniform":    {Scheme: Uniform},
		"briggs 0.5": {Scheme: Briggs, Robust: 0.5},
	} {
		run(wsclean, strings.Fields("-j 1 -use-wgridder -wgridder-accuracy 1e-5 -size 256 200 -scale 1asec -make-psf -no-fit-beam "+
			"-no-small-inversion -padding 1 -weighting-rank-filter 0 -name peer -weight "+flags+" tiny.ms")...)
		operator := testenv.Must(NewOperator(set.Bands, grid, weighting, Options{}))
		for name, got := range map[string]*sky.Image{"dirty": testenv.Must(operator.Dirty(t.Context())), "psf": testenv.Must(operator.PSF(t.Context()))} {
			want, worst := testenv.Must(fits.ReadImage(filepath.Join(folder, "peer-"+name+".fits"))).Planes[0].Pix, 0.0
			for i := range want {
				worst = max(worst, math.Abs(float64(got.Pix[i]-want[i])))
			}
			if !(worst < 2e-4*float64(slices.Max(want))) {
				t.Errorf("%s: the %s image differs by up to %.2g Jy/beam", flags, name, worst)
			}
		}
	}
}
