package imaging

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/uvdata"
)

func TestImageWritesEachKindOfJobAndNothingElse(t *testing.T) {
	path := (&toyFile{freq: evenly(1.4e9, 1e6, 2), products: circularHands, sigma: 0.01, sources: []spectralSource{lineSource(9, 4, 2, 2)}}).save(t)
	for image, order := range map[string]Order{
		"a-image.fits":               {Settings: cubeSettings("hogbom", "I", 1)},
		"a-polarised-intensity.fits": {Settings: cubeSettings("hogbom", "QU", 1)},
		"a/toy/toy-image.fits":       {Settings: cubeSettings("hogbom", "I", 1), Each: true},
	} {
		folder := t.TempDir()
		order.Inputs = []string{path}
		outcome, err := Image(t.Context(), order, filepath.Join(folder, "a"), false, nil)
		if err != nil {
			t.Fatal(err)
		}
		var found []string
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() {
				found = append(found, path)
			}
			return nil
		})
		if !slices.Equal(slices.Sorted(slices.Values(found)), slices.Sorted(slices.Values(outcome.Paths))) || !slices.Contains(found, filepath.Join(folder, image)) {
			t.Errorf("it wrote %q, and says %q", found, outcome.Paths)
		}
		if _, err := Image(t.Context(), order, filepath.Join(folder, "a"), false, nil); !errors.Is(err, fs.ErrExist) {
			t.Errorf("a second call gave %v", err)
		}
		order.Settings.Mask = outcome.Paths[0]
		if _, err := Image(t.Context(), order, filepath.Join(folder, "a"), true, nil); !strings.Contains(fmt.Sprint(err), "would replace the input") {
			t.Errorf("with a product as its mask: %v", err)
		}
	}
}

func TestWaveletsFindAbsorptionInOneImageWithoutItsContinuum(t *testing.T) {
	path := (&toyFile{freq: evenly(1.4e9, 1e5, 3), products: circularHands, sigma: 0.01, sources: []spectralSource{lineSource(9, 4, 1, 0.7, 1)}}).save(t)
	selection := uvdata.Selection{Channels: "1", Continuum: uvdata.Continuum{Channels: "0,2"}}
	outcome, err := Image(t.Context(), Order{Inputs: []string{path}, Selection: selection, Settings: cubeSettings("iuwt", "I", 1)}, filepath.Join(t.TempDir(), "a"), false, nil)
	if err != nil {
		t.Fatal(err)
	}
	within(t, "the flux", float64(outcome.Products.Result.Final().Flux), -0.3, 0.03)
}
