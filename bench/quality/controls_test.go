package main

import (
	"testing"
	"time"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/metrics"
	"github.com/visage/visage/internal/testenv"
)

func quickArray(preset string) imaging.Simulation {
	array := arrayOf(preset)
	array.Channels, array.Integration = 1, 10*time.Minute
	return array
}

func TestTheDefaultMethodPassesTheControls(t *testing.T) {
	s := imaging.DefaultSettings()
	for _, preset := range []string{"vla-b", "eht"} {
		array := quickArray(preset)
		if peaks := peaksInNoise(array, 48, 1, s); peaks.invents() || peaks.dirty < 1.5 {
			t.Errorf("%s: pure noise gives %+v", preset, peaks)
		}
		if _, sampled := imageDisc("", array, 48, 3, 300, s); sampled.isRing() || sampled[0] < 0.7 || sampled[0] > 1.3 {
			t.Errorf("%s: a disc of brightness 1 has the profile %.2f", preset, sampled)
		}
	}
}

func TestTheProfileTellsARingFromADisc(t *testing.T) {
	ring := disc(48, 10)
	if p := profileOf(ring, 10); p.isRing() || p[1] != 1 {
		t.Errorf("a disc has the profile %.2f", p)
	}
	for i, v := range disc(48, 5).Pix {
		ring.Pix[i] -= 0.3 * v
	}
	if p := profileOf(ring, 10); !p.isRing() {
		t.Errorf("a ring has the profile %.2f", p)
	}
}

func TestWSCleanFindsTheSkyWhereItIs(t *testing.T) {
	testenv.Program(t, "wsclean")
	*python, *cache, *peerWeights = testenv.Python(t, "astropy", "casacore"), t.TempDir(), "natural"
	truth := disc(64, 4)
	truth.Pix = append(truth.Pix[7*64+12:], truth.Pix[:7*64+12]...) // south and east
	observed := observe(quickArray("vla-b"), truth, 300)
	model := bestOfWSClean("disc", observed)
	if score, flux := metrics.SNR(model, truth), metrics.FluxError(model, truth); score < 10 || flux < -0.05 || flux > 0.05 {
		t.Errorf("the model scores %.1f dB, with a flux error of %.2f", score, flux)
	}
	*python = "none" // a second call must not need it
	if again := bestOfWSClean("disc", observed); metrics.MSE(again, model) != 0 {
		t.Error("the cache gives another model")
	}
}
