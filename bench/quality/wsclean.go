package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata/uvfits"
)

//go:embed to_ms.py
var converter string

var (
	peerWeights = flag.String("wsclean-weights", "briggs,natural", "skies: WSClean runs with each of these, and its better model counts")
	peerDepth   = flag.String("wsclean-flags", "-multiscale -niter 1000000 -gain 0.1 -mgain 0.8 -auto-mask 4 -auto-threshold 0.5", "skies: how WSClean deconvolves")
)

// sameDirty is how closely, in dB, WSClean's dirty image must match visage's.
// That proves the orientation and the flux scale, and that the cache is fresh.
const sameDirty = 40

// bestOfWSClean returns WSClean's multi-scale model under its best weights and smoothing.
func bestOfWSClean(name string, observed *simulate.Observation) (best *sky.Image) {
	for weight := range strings.SplitSeq(*peerWeights, ",") {
		model := imaging.BestSmoothing(wsclean(name, observed, weight), observed.Truth)
		if best == nil || metrics.MSE(model, observed.Truth) < metrics.MSE(best, observed.Truth) {
			best = model
		}
	}
	return best
}

// wsclean returns a model from the cache, which it fills if need be.
func wsclean(name string, observed *simulate.Observation, weight string) *sky.Image {
	s := imaging.DefaultSettings()
	s.Method, s.Weight, s.Robust = "dirty", weight, 0
	dirty := image(observed, s).Dirty
	flags := fmt.Sprintf("-j 1 -use-wgridder -no-small-inversion -size %d %d -scale %.12gasec -padding 1 -weighting-rank-filter 0 -no-update-model-required %s -weight %s",
		dirty.Width, dirty.Height, dirty.Cell.In(sky.Arcsec), *peerDepth, strings.Replace(weight, "briggs", "briggs 0", 1))
	prefix := filepath.Join(*cache, fmt.Sprintf("%s-%s-%08x", name, weight, crc32.ChecksumIEEE([]byte(flags))))
	cached := func() (*sky.Image, error) {
		theirs, err := fits.ReadImage(prefix + "-dirty.fits")
		if err != nil {
			return nil, err
		}
		if match := metrics.SNR(theirs.Planes[0], dirty); !(match > sameDirty) {
			return nil, fmt.Errorf("%s-dirty.fits matches visage's to only %.0f dB", prefix, match)
		}
		model, err := fits.ReadImage(prefix + "-model.fits")
		if err != nil {
			return nil, err
		}
		return &sky.Image{Grid: dirty.Grid, Pix: model.Planes[0].Pix}, nil
	}
	if model, err := cached(); err == nil {
		return model
	}
	check(os.MkdirAll(*cache, 0o755))
	folder := must(os.MkdirTemp(*cache, "run"))
	defer func() { check(os.RemoveAll(folder)) }()
	data, set, out := filepath.Join(folder, "data.uvfits"), filepath.Join(folder, "data.ms"), filepath.Join(folder, "out")
	check(atomicfile.Write(data, true, func(w io.Writer) error { return uvfits.Write(w, observed.Data) }))
	run(*python, "-c", converter, data, set)
	run("wsclean", append(strings.Fields(flags), "-name", out, set)...)
	for _, product := range []string{"-model.fits", "-dirty.fits"} {
		check(os.Rename(out+product, prefix+product))
	}
	return must(cached())
}

func run(program string, arguments ...string) {
	command := exec.CommandContext(context.Background(), program, arguments...)
	command.Env = append(os.Environ(), "OPENBLAS_NUM_THREADS=1") // WSClean refuses to start otherwise
	if output, err := command.CombinedOutput(); err != nil {
		log.Fatalf("%s: %v\n%s", program, err, output[max(0, len(output)-2000):])
	}
}
