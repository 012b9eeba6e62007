package diffusion

import (
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/sky"
)

// The smooth step lets each pixel move by S = σ·(spreadGain·deviation + floor),
// or more where there is slack. Brightness is in units of the noise.
// docs/diffusion.md says how these constants were chosen.
const (
	// spreadGain exceeds 1 because neighbouring pixels' errors are correlated.
	spreadGain = 2
	// blankFloor lets the data raise a source where the denoiser sees none.
	blankFloor = 0.3
	// Once H's typical eigenvalue is above sparse, blank sky would soak up the
	// whole correction. The floor then moves to where emission is known, of
	// which faint gets half.
	sparse, faint = 500, 5

	// A pixel with halfSlack keeps half of what the denoiser would remove, and
	// no slack widens S by more than mostSlack·σ.
	halfSlack, mostSlack = 3, 10
)

// hints are Visibilities.Emission and Visibilities.Slack. Either may be nil.
type hints struct{ emission, slack *sky.Image }

// saturate rises from 0 to 1, and is a half at v = half.
func saturate(v, half float32) float32 { return v * v / (v*v + half*half) }

// floor returns the part of S/σ that does not come from the denoiser.
func (h hints) floor(c *chains, normal device.Spectrum) []float32 {
	var sum, squares float64
	for _, gain := range normal.Gain {
		sum, squares = sum+float64(gain), squares+float64(gain)*float64(gain)
	}
	sparseness := float32(squares / (squares + sparse*sum))
	floor := c.inNoiseUnits(h.emission)
	for i, v := range floor {
		floor[i] = (1-sparseness)*blankFloor + sparseness*saturate(max(v, 0), faint)
	}
	return floor
}

// slackMaps returns the share of the last estimate that each pixel keeps in
// place of the denoiser's, and what it adds to S/σ.
func (h hints) slackMaps(c *chains) (keep, widen []float32) {
	widen = c.inNoiseUnits(h.slack)
	keep = make([]float32, len(widen))
	for i, v := range widen {
		keep[i] = saturate(v, halfSlack)
		widen[i] = keep[i] * min(v, mostSlack)
	}
	return keep, widen
}
