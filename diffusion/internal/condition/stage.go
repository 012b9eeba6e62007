// Package condition shows data to a conditional network, in the same way for
// training and for sampling.
//
// The data are b = H·x₀ + noise of covariance H, and perhaps an image x of the
// sky x₀ with white noise of variance 1/precision. All that they tell of x₀ is
// ξ = b + precision·x. The network finds E[x₀ | ξ] in stages: each shows it how
// its last estimate misses ξ, and takes a better one.
package condition

import (
	"math"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
)

// The constants here and in coverage.go define the network's inputs: trained
// networks depend on them.
const (
	// A stage moves a pixel by about spreadGain times its deviation, plus
	// blankSpread times the floor.
	spreadGain, blankSpread = 2, 0.15
	// That is at most widest times its rms over the image, once the data are stiff.
	widest = 20
	// The two Wiener filters give up on modes with these shares of the typical gain.
	gentle, sharp = 0.25, 0.01
)

// Problem is data on a device, with H's eigenvalues in units of 1/brightness².
type Problem struct {
	*Coverage
	// Normal is H. It is nil for a network that is tied to one coverage, and has
	// learnt H; Misfit is then b.
	Normal  device.Filter
	Highest float64 // H's largest eigenvalue

	// Misfit is b − H·Anchor. Near an anchor, H's error does not grow with the
	// brightest source. Each holds a batch.
	Misfit, Anchor device.Buffer
	// Observed is 1 where b is known, and Inside where there may be emission.
	// Each is one image, or left out for everywhere.
	Observed, Inside device.Buffer
}

// Stage holds a batch of estimates.
type Stage struct {
	Problem
	Noisy           device.Buffer // x
	Mean, Deviation device.Buffer // the estimate of x₀, and its expected error
	// Loose is left out, or is a signed part of the sky that the network does
	// not see; see Loosen.
	Loose device.Buffer
	// Unit is that of the network's output, pixel by pixel: about the floor or,
	// where larger, the deviation. Show sets it and its inverse.
	Unit, PerUnit device.Buffer

	device       device.Device
	shape        device.Shape
	solver       *Solver
	misfit, move device.Buffer
	slack, share device.Buffer // Loose's variance, and its share of a move
	bounds       device.Buffer // of each item's S²
}

// NewStage allocates blank estimates of shape s.
func NewStage(a *device.Arena, s device.Shape, p Problem) *Stage {
	batch := func() device.Buffer { return a.Floats(s.Len()) }
	return &Stage{
		Problem: p, Noisy: batch(), Mean: batch(), Deviation: batch(), Unit: batch(), PerUnit: batch(),
		device: a.Device, shape: s, solver: NewSolver(a, s), misfit: batch(), move: batch(), bounds: a.Floats(s.Batch),
	}
}

// Loosen lets the stages without x move each pixel of Loose by about its slack.
func (s *Stage) Loosen(a *device.Arena, slack []float32) {
	variance := make([]float32, len(slack))
	for i, v := range slack {
		variance[i] = v * v
	}
	s.Loose, s.share, s.slack = a.Floats(s.shape.Len()), a.Floats(s.shape.Len()), a.From(variance)
}

// Level is a precision of x, with what the stages need for it.
type Level struct {
	precision, floor float32
	gentle, sharp    device.Filter
	facts            device.Buffer
}

// NewLevel prepares for a precision, which is 0 where there is no x.
func (s *Stage) NewLevel(a *device.Arena, precision float64) *Level {
	l := &Level{precision: float32(precision), floor: float32(s.Floor(precision)), facts: a.From(s.facts(precision, s.shape))}
	if s.Normal != nil {
		l.gentle, l.sharp = a.Filter(s.shape, s.wiener(precision, gentle)), a.Filter(s.shape, s.wiener(precision, sharp))
	}
	return l
}

func (s *Stage) combine(dst device.Buffer, terms ...term) {
	s.device.Combine(dst, s.shape.Batch, terms...)
}

// Show writes the network's inputs.
func (s *Stage) Show(l *Level, z device.Buffer, in unet.Guidance) {
	s.combine(s.Unit, term{Gain: l.floor * l.floor}, term{Gain: 1, X: s.Deviation, Y: s.Deviation})
	s.device.InverseRoot(s.PerUnit, s.Unit)
	s.combine(s.Unit, term{Gain: 1, X: s.Unit, Y: s.PerUnit})

	s.combine(in.Guides[3], term{Gain: 3 / l.floor, X: s.Deviation})
	s.combine(in.Guides[5], term{Gain: 1 / l.floor, X: s.Mean})
	s.combine(in.Facts(), term{Gain: 1, X: l.facts})
	if s.Normal == nil {
		s.showData(l, z, in)
	} else {
		s.showMisfit(l, z, in)
	}
}

// TiedStages is enough stages without H, where a new one brings no new facts.
const TiedStages = 3

// showData gives the inputs that need no H: ξ, its two parts, and how they
// differ from the estimate.
func (s *Stage) showData(l *Level, z device.Buffer, in unet.Guidance) {
	g, trust := in.Guides, l.precision*l.floor*l.floor // in x, from 0 to 1
	s.combine(z, term{Gain: l.floor, X: s.Misfit}, term{Gain: l.floor * l.precision, X: s.Noisy})
	s.combine(s.move, term{Gain: 1, X: s.Noisy}, term{Gain: -1, X: s.Mean})
	s.combine(in.Base, term{Gain: 1, X: s.Mean, Y: s.PerUnit}, term{Gain: trust, X: s.move, Y: s.PerUnit})
	s.combine(g[0], term{Gain: float32(math.Sqrt(float64(l.precision))), X: s.move})
	s.combine(g[1], term{Gain: trust, X: s.move, Y: s.PerUnit})
	s.combine(g[2], term{Gain: float32(0.1 / math.Sqrt(s.peak)), X: s.Misfit})
	s.combine(g[4], term{Gain: 0.3, X: s.Mean, Y: s.PerUnit})
	s.combine(g[6], term{Gain: float32(0.1 / s.typical), X: s.Misfit, Y: s.PerUnit})
}

// showMisfit gives the inputs that tell how the estimate misses ξ.
func (s *Stage) showMisfit(l *Level, z device.Buffer, in unet.Guidance) {
	var none device.Buffer
	s.findMove(l, in.Base, z)
	// What the move leaves of the misfit.
	s.Normal.Apply(z, s.move, none, none)
	s.combine(s.misfit, term{Gain: 1, X: s.misfit, Y: s.Observed}, term{Gain: -1, X: z, Y: s.Observed}, term{Gain: -l.precision, X: s.move})
	if s.Loose.Len > 0 {
		s.combine(s.Loose, term{Gain: 1, X: s.Loose}, term{Gain: 1, X: s.move, Y: s.share})
		s.combine(s.move, term{Gain: 1, X: s.move}, term{Gain: -1, X: s.move, Y: s.share})
	}

	g := in.Guides
	l.gentle.Apply(g[1], s.misfit, none, none)
	s.combine(z, term{Gain: 1 / l.floor, X: s.Mean}, term{Gain: 1 / l.floor, X: s.move}, term{Gain: 1 / l.floor, X: g[1]})
	s.combine(in.Base, term{Gain: 1, X: s.Mean, Y: s.PerUnit}, term{Gain: 1, X: s.move, Y: s.PerUnit})
	s.combine(g[0], term{Gain: 1, X: s.move, Y: s.PerUnit})
	s.combine(g[1], term{Gain: 1, X: g[1], Y: s.PerUnit})
	s.combine(g[2], term{Gain: float32(1 / math.Sqrt(s.peak+float64(l.precision))), X: s.misfit})
	// The part of the estimate that ξ does not hold in place.
	l.sharp.Apply(g[4], s.Mean, none, none)
	s.combine(g[4], term{Gain: float32(sharp * s.typical), X: g[4], Y: s.PerUnit})
	l.sharp.Apply(g[6], s.misfit, none, none)
	s.combine(g[6], term{Gain: 0.5, X: g[6], Y: s.PerUnit})
}

// findMove sets misfit to ξ − (H + precision)·Mean, and move to the change that
// would follow if the estimate's errors were Gaussian and independent.
func (s *Stage) findMove(l *Level, spread, scratch device.Buffer) {
	var none device.Buffer
	s.combine(scratch, term{Gain: 1, X: s.Anchor}, term{Gain: -1, X: s.Mean})
	if s.Loose.Len > 0 {
		s.combine(scratch, term{Gain: 1, X: scratch}, term{Gain: -1, X: s.Loose})
	}
	s.Normal.Apply(scratch, scratch, none, none)
	s.combine(s.misfit, term{Gain: 1, X: scratch}, term{Gain: 1, X: s.Misfit}, term{Gain: l.precision, X: s.Noisy}, term{Gain: -l.precision, X: s.Mean})

	// The precision is diagonal, so it joins S⁻². So does a bound on S, which
	// keeps a few bright pixels from taking all of the solver's iterations.
	s.combine(spread, term{Gain: spreadGain, X: s.Deviation, Y: s.Inside}, term{Gain: blankSpread * l.floor, X: s.Inside})
	if s.Loose.Len > 0 { // the variances add
		s.combine(spread, term{Gain: 1, X: spread, Y: spread}, term{Gain: 1, X: s.slack}, term{Gain: 1e-6 * l.floor * l.floor})
		s.device.InverseRoot(scratch, spread)
		s.combine(spread, term{Gain: 1, X: spread, Y: scratch})
		s.combine(s.share, term{Gain: 1, X: s.slack, Y: scratch})
		s.combine(s.share, term{Gain: 1, X: s.share, Y: scratch})
	}
	s.device.Dot(s.bounds, spread, spread)
	s.combine(s.bounds, term{Gain: float32(Stiffest / s.Highest)}, term{Gain: widest * widest / float32(s.shape.Height*s.shape.Width), X: s.bounds})
	s.combine(scratch, term{Gain: 1}, term{Gain: l.precision, X: spread, Y: spread}, term{Gain: 1, Den: s.bounds, X: spread, Y: spread})
	s.device.InverseRoot(scratch, scratch)
	s.combine(spread, term{Gain: 1, X: spread, Y: scratch})
	s.solver.Solve(s.Normal, spread, s.misfit)
	s.combine(s.move, term{Gain: 1, X: s.solver.U, Y: spread})
}

// Accept makes the network's output the new estimate.
func (s *Stage) Accept(mean, deviation device.Buffer) {
	s.combine(s.Unit, term{Gain: 1, X: s.Unit, Y: s.Inside})
	s.combine(s.Mean, term{Gain: 1, X: mean, Y: s.Unit})
	s.combine(s.Deviation, term{Gain: 1, X: deviation, Y: s.Unit})
}

// Restrain bounds the deviation, the more tightly the fewer stages remain after
// the next. The network's own errors grow with the deviation that it is shown,
// so only a small one lets a bright source fit the data.
func (s *Stage) Restrain(remaining int) {
	const tightest, growth, loosest = 3, 1.6, 1e9 // times the floor
	s.Bound(min(tightest*math.Pow(growth, float64(remaining)), loosest))
}

// Bound keeps the deviation smoothly below limit times the floor.
func (s *Stage) Bound(limit float64) {
	s.combine(s.move, term{Gain: 1}, term{Gain: float32(s.typical / (limit * limit)), X: s.Deviation, Y: s.Deviation})
	s.device.InverseRoot(s.move, s.move)
	s.combine(s.Deviation, term{Gain: 1, X: s.Deviation, Y: s.move})
}

// NoiseLevels returns the deviations of x between which a posterior takes
// shape: from about its widest mode, which is at most the norm of an estimate's
// deviation, to below the data's noise.
func (c *Coverage) NoiseLevels(deviation []float32) (first, last float64) {
	var squares float64
	for _, v := range deviation {
		squares += float64(v) * float64(v)
	}
	return max(0.5*math.Sqrt(squares), 2*c.Floor(0)), 0.25 * c.Floor(0)
}
