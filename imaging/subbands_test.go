package imaging

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/internal/parts"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

var (
	wideSources = []spectralSource{powerLawSource(-15, 12, 0, 1, 0.8), powerLawSource(10, -8, 8, 2, -1.5)}
	wideIndices = []float64{0.8, -1.5}
)

func wideBand(t *testing.T, file toyFile, selection uvdata.Selection) *uvdata.Set {
	t.Helper()
	if file.freq == nil {
		file.freq = evenly(1.125e9, 0.25e9, 4)
	}
	file.products, file.sigma = circularHands[:1], 0.02
	data, err := uvdata.Load(t.Context(), file.save(t), selection, nil)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func joinedSettings(method string) Settings {
	s := cubeSettings(method, "I", 4)
	s.JoinChannels = true
	return s
}

func TestEveryMethodFitsAWideBandAndFindsItsIndices(t *testing.T) {
	data := wideBand(t, toyFile{sources: wideSources}, uvdata.Selection{})
	if plain := mustImage(t, data, cubeSettings("multiscale", "I", 1)).Final(); plain.ResidualRMS < 1.5e-3 {
		t.Fatalf("one band alone leaves only %g, so the test shows nothing", plain.ResidualRMS)
	}
	for _, method := range append([]string{"hogbom", "multiscale", "iuwt"}, DiffusionMethods()...) {
		s := joinedSettings(method)
		s.Steps, s.SaveSourceList = DefaultSettings().Steps, true
		r := mustSample(t, data, s)
		var want, listed float64
		for b, band := range r.Spectra.Subbands {
			want += band.Weight * (wideSources[0].stokes(0, band.Frequency)[0] + wideSources[1].stokes(0, band.Frequency)[0])
			for _, c := range r.Components {
				listed += band.Weight * c.Flux[b]
			}
		}
		within(t, method+" flux", float64(r.Final().Flux), want, 0.02*want)
		within(t, method+" listed flux", listed, float64(r.Final().Flux), 0.002*want)
		within(t, method+" residual", r.Final().ResidualRMS, 0, 9e-4)
		for i, source := range wideSources {
			within(t, method+" index", source.in(r.Spectra.Index), wideIndices[i], 0.02)
		}
		if !math.IsNaN(float64(r.Spectra.Index.At(2, 2))) {
			t.Errorf("%s: noise has the index %g", method, r.Spectra.Index.At(2, 2))
		}
	}
}

func TestTheIndexErrorMatchesTheScatter(t *testing.T) {
	var sources []spectralSource
	for i := range 25 {
		sources = append(sources, powerLawSource(float64(i%5*24-48), float64(i/5*24-48), 0, 0.012, -1))
	}
	s := joinedSettings("hogbom")
	s.Size, s.Cell = 96, 4*sky.Arcsec/3
	spectra, squares := mustImage(t, wideBand(t, toyFile{sources: sources}, uvdata.Selection{}), s).Spectra, 0.0
	for _, source := range sources {
		squares += math.Pow((source.in(spectra.Index)+1)/source.in(spectra.IndexStd), 2)
	}
	within(t, "the rms of errors over their estimates", math.Sqrt(squares/25), 1, 0.4)
}

func TestTheIndexAllowsForThePrimaryBeam(t *testing.T) {
	source := powerLawSource(6, 9, 0, 20, -0.7)
	for _, pointings := range [][]float64{{-25}, {-20, 40}} {
		file := toyFile{freq: evenly(30e9, 3e9, 4), sources: []spectralSource{source}, gain: vlaGain(), pointings: pointings}
		data := wideBand(t, file, uvdata.Selection{Mosaic: true, UVRange: "<350m", Shift: "150deg,53deg"})
		s := joinedSettings("hogbom")
		s.Weight = "natural"
		r := mustImage(t, data, s)
		within(t, "the corrected index", source.in(r.Spectra.CorrectedIndex), -0.7, 0.03)
		if apparent := source.in(r.Spectra.Index); !(apparent < -1) {
			t.Errorf("%d pointings: the apparent index is %g", len(pointings), apparent)
		}
	}
}

func TestAFittedSpectrumIsAPolynomial(t *testing.T) {
	s := joinedSettings("multiscale")
	s.FitSpectralPol = 3
	spectra := mustImage(t, wideBand(t, toyFile{sources: wideSources[:1]}, uvdata.Selection{}), s).Spectra
	for i := range spectra.Subbands[0].Model.Pix {
		at := func(b int) float64 { return float64(spectra.Subbands[b].Model.Pix[i]) }
		within(t, "the third difference", at(0)-3*at(1)+3*at(2)-at(3), 0, 1e-5)
	}
	within(t, "the index", wideSources[0].in(spectra.Index), 0.8, 0.01)
}

func TestJoinedSubbandsFollowFaradayRotation(t *testing.T) {
	// The angle makes a whole turn, so Q and U cancel over the band.
	source := spectralSource{9, 4, 0, func(channel int, _ float64) [4]float64 {
		sin, cos := math.Sincos(float64(channel) * math.Pi / 2)
		return [4]float64{1, 0.3 * cos, 0.3 * sin}
	}}
	path := (&toyFile{freq: evenly(1.4e9, 1e7, 5), products: linearHands, sigma: 0.01, sources: []spectralSource{source}, flagged: []int{4}}).save(t)
	s := joinedSettings("hogbom")
	s.Stokes, s.ChannelsOut = "IQU", 5
	c := mustCube(t, path, uvdata.Selection{}, s)
	for i, plane := range c.read("subband-model").Planes {
		if flux := float64(clean.Flux(plane)); i%5 < 4 {
			within(t, fmt.Sprint("plane ", i), flux, source.stokes(i%5, 0)[i/5], 0.005)
		} else if !math.IsNaN(flux) {
			t.Errorf("the flagged sub-band holds %g", flux)
		}
	}
	within(t, "the index", source.in(c.read("spectral-index").Planes[0]), 0, 0.1)
	within(t, "the frequency", c.read("image").Frequency, 1.415e9, 1e6)
}

func TestListingComponentsChangesNoModel(t *testing.T) {
	data, s := toyData(0.02, toySource{9, 4, 1, 0}, toySource{-10, -8, 0.5, 9}), cubeSettings("multiscale", "I", 1)
	want := mustImage(t, data, s).Final()
	s.SaveSourceList = true
	r := mustImage(t, data, s)
	if !slices.Equal(r.Final().Model.Pix, want.Model.Pix) {
		t.Errorf("the model has %v in %d components, and without a list %v in %d", r.Final().Flux, r.Final().Iterations, want.Flux, want.Iterations)
	}
	prefix := filepath.Join(t.TempDir(), "a")
	if err := (Products{Data: data, Settings: s, Result: r}).Write(t.Context(), prefix, false); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(prefix + "-sources.txt")
	// 9″ east at Dec 53° is 0.997 s.
	match := regexp.MustCompile(`(?m)^visage_\d+,POINT,10:00:00\.9970\d+,53\.00\.03\.999\d+,([\d.]+),\[\],false,1400000000\.000,,,$`).FindSubmatch(text)
	if match == nil {
		t.Fatalf("no component at the source in:\n%s", text)
	}
	flux, _ := strconv.ParseFloat(string(match[1]), 64)
	within(t, "its flux", flux, 1, 0.03)
	s.SaveSourceList = false
	if _, stale := ProductPaths(prefix, s); !slices.Contains(stale, prefix+"-sources.txt") {
		t.Errorf("the list is not among %q", stale)
	}
}

func TestAResumedJobHasItsSpectraAndComponents(t *testing.T) {
	data, s := wideBand(t, toyFile{sources: wideSources[:1]}, uvdata.Selection{}), joinedSettings("hogbom")
	s.SaveSourceList = true
	folder, err := parts.Open(filepath.Join(t.TempDir(), "parts"), parts.Facts{}, nil, nil, false)
	if err != nil {
		t.Fatal(err)
	}
	s = s.With(&Parts{folder: folder})
	first, again := mustImage(t, data, s), mustImage(t, data, s)
	if !folder.Has(cleanName) || !reflect.DeepEqual(first.Components, again.Components) {
		t.Errorf("stored: %v; %d components, and then %d", folder.Has(cleanName), len(first.Components), len(again.Components))
	}
	within(t, "the index", wideSources[0].in(again.Spectra.Index), 0.8, 0.01)
}
