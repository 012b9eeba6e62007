package main

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/visage/visage/internal/testenv"
)

// ds9CubeScript prints the depth of a cube, and the velocity and the maser's value in its third channel.
const ds9CubeScript = `
LoadFitsFile {%s} {} {}
set frame $::current(frame)
$frame update fits slice 3
$frame crosshair image 167 157
puts "[$frame get fits depth 2] [$frame get fits depth 3] [$frame get fits slice from image wcs] [$frame get value canvas {*}[$frame get crosshair canvas]]"
`

func TestOtherProgramsOpenOurCubes(t *testing.T) {
	python, wsclean, folder := testenv.Python(t, "astropy, casacore"), testenv.Program(t, "wsclean"), t.TempDir()
	t.Setenv("OPENBLAS_NUM_THREADS", "1")
	at := func(name string) string { return filepath.Join(folder, name) }
	image := func(input, output, flags string) {
		if err := execute(t, append([]string{"image", at(input), "-o", at(output)}, strings.Fields(flags)...)...); err != nil {
			t.Fatal(err)
		}
	}
	testenv.Run(t, python, "-B", "../../bench/vla/observe.py", folder, "--times", "6")
	const cube = "--method hogbom --size 192 --cell 3arcsec --stokes IQUV --channels 10-13 --channels-out all --rest-frequency 1420.405752MHz --continuum-channels 0-3,28-31 --uv-range >300m --auto-threshold 3"
	image("line.ms", "own", cube)
	image("line.ms", "common", cube+" --common-beam")
	for _, feeds := range []string{"wide", "linear"} {
		image(feeds+".ms", feeds, "--method dirty --size 192 --cell 1.5arcsec --weight natural --stokes IQUV --channels 0-1")
		testenv.Run(t, wsclean, append(strings.Fields("-size 192 192 -scale 1.5asec -weight natural -pol IQUV -channel-range 0 2 -use-wgridder -j 1 -no-reorder -name"), at(feeds), at(feeds+".ms"))...)
	}
	image("wide.ms", "list", "--method multiscale --size 192 --cell 2arcsec --channels 0-3 --channels-out 2 --join-channels --threshold 5mJy --save-source-list")
	testenv.Run(t, wsclean, "-j", "1", "-restore-list", at("list-residual.fits"), at("list-sources.txt"), at("drawn.fits"))
	testenv.Run(t, python, "-B", "testdata/open_cubes.py", "../../bench/vla", folder)

	paths, _ := filepath.Glob(at("own-*.fits"))
	more, _ := filepath.Glob(at("list-*.fits"))
	testenv.Run(t, testenv.Program(t, "fitsverify"), append(append([]string{"-q"}, paths...), more...)...)

	seen := string(testenv.DS9(t, fmt.Sprintf(ds9CubeScript, at("own-image.fits"))))
	var channels, stokes int
	var velocity, value float64
	if _, err := fmt.Sscan(seen, &channels, &stokes, &velocity, &value); err != nil || channels != 4 || stokes != 4 ||
		math.Abs(velocity-1036.936e3) > 10 || math.Abs(value-0.1874) > 0.003 {
		t.Errorf("DS9 reads %q (%v)", seen, err)
	}
}
