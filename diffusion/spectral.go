package diffusion

import (
	"context"
	"math"

	"github.com/visage/visage/internal/device"
)

// spectralStep is DDRM's data step as published, with η_b = 1. Mode by mode,
// with c the denoiser's mean, ȳ the datum, s its noise and z fresh noise:
//
//	not measured  c + √(1−η²)·σ′·(x − c)/σ + η·σ′·z
//	σ′ < s        c + √(1−η²)·σ′·(ȳ − c)/s + η·σ′·z
//	σ′ ≥ s        ȳ + √(σ′² − s²)·z
//
// All measured modes have the same noise, so the step gives every mode the
// first form, and corrects the measured ones with one projection.
type spectralStep struct {
	*chains
	eta, noise float64
	measured   device.Filter // the projection
	data       device.Buffer // one image: ȳ, zero in the other modes
	weights    scalars
	correction device.Buffer
}

// The weights of a step. Images are in units of σ before it and σ′ after.
const (
	weightSigma = iota
	weightMean
	weightData
	weightMeasuredMean
	weightMeasuredFresh
	weightCount
)

func (s *spectralStep) kept() float64 { return math.Sqrt(1 - s.eta*s.eta) }

func (s *spectralStep) prepare(_ context.Context, _ int, sigma, next float64) error {
	// A measured mode becomes c + pull·(ȳ − c) + fresh·σ′·z.
	pull, fresh := 1.0, math.Sqrt(1-s.noise*s.noise/(next*next))
	if next < s.noise {
		pull, fresh = s.kept()*next/s.noise, s.eta
	}
	s.weights.set(s.Device, sigma, sigma/next-s.kept(), pull/next, s.kept()-pull*sigma/next, fresh-s.eta)
	return nil
}

func (s *spectralStep) sample() device.Buffer {
	s.combine(s.mean, term{Gain: 1, Num: s.weights.at(weightSigma), X: s.mean, Y: s.inside})
	return s.mean
}

func (s *spectralStep) call() {
	kept, weight := float32(s.kept()), s.weights.at
	s.combine(s.correction, term{Gain: 1, Num: weight(weightMeasuredMean), X: s.mean},
		term{Gain: -kept, X: s.noisy}, term{Gain: 1, Num: weight(weightMeasuredFresh), X: s.fresh})
	s.combine(s.noisy, term{Gain: 1, Num: weight(weightMean), X: s.mean}, term{Gain: kept, X: s.noisy},
		term{Gain: float32(s.eta), X: s.fresh}, term{Gain: 1, Num: weight(weightData), X: s.data})
	s.measured.Apply(s.noisy, s.correction, s.inside, s.noisy)
}
