package diffusion

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/sky"
)

// NoData asks for samples of the prior alone.
//
// The prior is free of scale, so pure noise does not tell it how bright the sky
// is, and left to itself a sample fades with the noise until nothing is left.
// The samples are therefore those whose squared pixels sum to 1.
type NoData struct {
	Grid sky.Grid
	// SNR is a sample's norm over the last noise level, from MinSNR to MaxSNR.
	// The higher it is, the fainter the detail that the prior has to invent.
	SNR float64
}

// The range of NoData.SNR: from a clear detection to the brightest training scene.
const (
	MinSNR = 10
	MaxSNR = 60000
)

const (
	// firstSNR is that of the faintest training scene. It is lost in the noise,
	// so pure noise is a fair start.
	firstSNR = 2
)

func (n *NoData) problem() (problem, error) {
	if n.Grid.Width < 1 || n.Grid.Height < 1 {
		return problem{}, errors.New("the grid has no pixels")
	}
	if !(n.SNR >= MinSNR && n.SNR <= MaxSNR) {
		return problem{}, fmt.Errorf("snr is %g; give %d to %d", n.SNR, MinSNR, MaxSNR)
	}
	norm := n.SNR * lastLevel
	return problem{grid: n.Grid, unit: 1 / norm, first: norm / firstSNR, newStep: func(c *chains) dataStep {
		return &reverseStep{chains: c, norm: norm, weights: scalars{c.Floats(reverseCount)}, estimate: c.batch(), squares: c.Floats(c.shape.Batch)}
	}}, nil
}

// reverseStep is the data step without data: DDPM's reverse step
//
//	x′ = ĉ + (σ′/σ)²(x − c) + σ′√(1 − (σ′/σ)²)·z
//
// where ĉ is the denoiser's mean c, scaled to a fixed norm. The wholly fresh
// noise of the other steps would halve the variance.
type reverseStep struct {
	*chains
	norm     float64
	weights  scalars
	estimate device.Buffer // a batch: ĉ
	squares  device.Buffer // a number for each sample
}

// The scalars of a reverse step.
const (
	reverseSigma   = iota
	reversePerNext // 1/σ′
	reverseKept    // of the old noise
	reverseFresh   // of the new noise
	reverseCount
)

func (s *reverseStep) prepare(_ context.Context, _ int, sigma, next float64) error {
	kept := next / sigma
	s.weights.set(s.Device, sigma, 1/next, kept, math.Sqrt(1-kept*kept))
	return nil
}

func (s *reverseStep) sample() device.Buffer {
	s.combine(s.estimate, term{Gain: 1, Num: s.weights.at(reverseSigma), X: s.mean, Y: s.inside})
	s.Device.Dot(s.squares, s.estimate, s.estimate)
	s.combine(s.squares, term{Gain: 1, X: s.squares}, term{Gain: 1e-30}) // a blank sky stays blank
	s.Device.InverseRoot(s.squares, s.squares)
	s.combine(s.estimate, term{Gain: float32(s.norm), Num: s.squares, X: s.estimate})
	return s.estimate
}

func (s *reverseStep) call() {
	kept := s.weights.at(reverseKept)
	s.combine(s.noisy, term{Gain: 1, Num: s.weights.at(reversePerNext), X: s.sample()},
		term{Gain: 1, Num: kept, X: s.noisy}, term{Gain: -1, Num: kept, X: s.mean},
		term{Gain: 1, Num: s.weights.at(reverseFresh), X: s.fresh})
}
