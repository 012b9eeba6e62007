package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/diffusion/internal/condition"
	"github.com/visage/visage/diffusion/skies"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/sky"
)

const (
	// twins is the number of scenes in an episode: filters take two for the price of one.
	twins = 2
	// An observed scene's norm over the floor, from barely detectable to nearly free of noise.
	faintestObserved, brightestObserved = 5.0, 4e5
	// sampledShare of the episodes go on from the posterior mean through a sampler's levels.
	sampledShare = 0.7
	// lingeringShare of them stay long at the mean, so that the network learns not to drift.
	lingeringShare = 0.25
	// restrainedShare end their stages as a sampler does. The others teach the deviation of bright pixels.
	restrainedShare = 0.6
)

type term = device.Term

// episode is two scenes under one coverage, and a conditional network's way
// from a blank estimate to their posterior means and on through a sampler's
// levels. The network so learns from the errors that it makes itself.
type episode struct {
	device.Arena
	*condition.Stage
	random       *rand.Rand
	truth, fresh device.Buffer
	keys, norms  device.Buffer

	level      *condition.Level
	precision  float64   // of that level
	stages     int       // still to come before the levels
	restrained bool      // whether the deviation is bounded in those
	sampled    bool      // whether levels follow, which are not yet planned
	precisions []float64 // of the levels still to come
}

func newEpisode(d device.Device, seed uint64) *episode {
	random := rand.New(rand.NewPCG(seed, 0))
	return &episode{Arena: device.Arena{Device: d}, random: random, sampled: random.Float64() < sampledShare}
}

// begin draws the scenes and their data, under a random coverage unless only
// gives one. The episode must be freed even if it fails.
func (e *episode) begin(source *skies.Source, side int, only *Observation) error {
	var o observer
	if only != nil {
		o = only.observer(e.random, side)
	} else {
		o = randomObserver(e.random, side)
	}
	shape := device.Shape{Batch: twins, Height: side, Width: side}
	coverage, convolver := condition.NewCoverage(o.kernel, shape), fft.NewConvolver(side, side, o.normal.Width, o.normal.Height)
	normal := convolver.NewSpectrum(o.normal.Gain)
	norm := faintestObserved * math.Pow(brightestObserved/faintestObserved, math.Pow(e.random.Float64(), 1.2))

	var truth, noise, dirty, deviation []float32
	for range twins {
		scene, seen := sky.NewImage(sky.Grid{Width: side, Height: side}), make([]float32, side*side)
		source.Draw(scene, e.random)
		convolver.Apply(seen, scene.Pix, normal)
		brightness := float32(norm * coverage.Floor(0) * logUniform(e.random, 0.5, 2))
		if only != nil {
			brightness = float32(only.PeakOverNoise*logUniform(e.random, 0.2, 3)) / max(slices.Max(seen), 1e-3)
		}
		draw, err := o.noise()
		if err != nil {
			return err
		}
		misjudged := float32(math.Exp(0.05 * e.random.NormFloat64())) // a sampler knows the noise only from residuals
		for i, v := range draw {
			truth, noise = append(truth, brightness*scene.Pix[i]), append(noise, misjudged*v)
			seen[i] = brightness*seen[i] + misjudged*v
		}
		dirty, deviation = append(dirty, seen...), append(deviation, coverage.FirstDeviation(seen)...)
	}
	e.truth, e.fresh, e.keys, e.norms = e.From(truth), e.Floats(shape.Len()), e.Floats(2*twins), e.Floats(twins)

	given := condition.Problem{Coverage: coverage}
	if only != nil {
		given.Misfit, e.stages, e.sampled = e.From(dirty), condition.TiedStages, true
	} else {
		given.Normal, given.Highest = e.Filter(shape, o.normal), float64(slices.Max(o.normal.Gain))
		given.Misfit, given.Anchor = e.From(noise), e.truth
		e.stages = 3 + int(math.Log10(norm)*logUniform(e.random, 1.5, 4))
		e.restrained = e.random.Float64() < restrainedShare
		if e.random.Float64() < lingeringShare {
			e.stages += 8 + e.random.IntN(24)
		}
	}
	e.Stage = condition.NewStage(&e.Arena, shape, given)
	e.level = e.NewLevel(&e.Arena, 0)
	if e.Err() == nil {
		e.Device.Upload(e.Deviation, deviation)
	}
	return e.Err()
}

func (e *episode) over() bool { return e.stages == 0 && !e.sampled && len(e.precisions) == 0 }

// advance readies the next stage of an episode that is not over.
func (e *episode) advance() error {
	if e.stages > 0 {
		if e.stages--; e.restrained {
			e.Restrain(e.stages)
		}
		return nil
	}
	if e.sampled {
		deviation := make([]float32, e.Deviation.Len)
		if err := e.Device.Download(deviation, e.Deviation); err != nil {
			return err
		}
		first, last := e.NoiseLevels(deviation)
		first, last = first*logUniform(e.random, 0.4, 2), last*logUniform(e.random, 0.7, 1.4)
		for i, n := 0, 5+e.random.IntN(5); i < n; i++ {
			e.precisions = append(e.precisions, math.Pow(first*math.Pow(last/first, float64(i)/float64(n-1)), -2))
		}
		e.sampled = false
	}
	// The next x is the last one averaged with a new noisy copy of the truth.
	next, keys := e.precisions[0], make([]float32, 2*twins)
	for i := range twins {
		device.PutKey(keys[2*i:], e.random.Uint64())
	}
	e.Device.Upload(e.keys, keys)
	e.Device.Noise(e.fresh, e.keys)
	kept := e.precision / next
	e.Device.Combine(e.Noisy, twins, term{Gain: float32(kept), X: e.Noisy}, term{Gain: float32(1 - kept), X: e.truth},
		term{Gain: float32(math.Sqrt(next-e.precision) / next), X: e.fresh})
	e.precision, e.precisions, e.level = next, e.precisions[1:], e.NewLevel(&e.Arena, next)
	return e.Err()
}

// part returns the n-th twins of a lesson's images.
func part(lesson unet.Lesson, n int) unet.Lesson {
	size := twins * lesson.Shape.Height * lesson.Shape.Width
	lesson.Guidance = lesson.Slice(n*size, (n+1)*size)
	for _, b := range []*device.Buffer{&lesson.Noisy, &lesson.Clean, &lesson.Importance, &lesson.Mean, &lesson.Deviation} {
		*b = b.Slice(n*size, (n+1)*size)
	}
	return lesson
}

// pose writes the stage to its part of a lesson.
//
// A scene's weight falls with its expected error, so that small and large
// skies both count. Most of it goes to the largest errors, which rule the
// mean squared error, and the rest is spread evenly. Weights that do not depend on
// the truth leave the best estimate as it is.
func (e *episode) pose(lesson unet.Lesson) {
	// fewest is the least number of pixels that a scene counts as, and scale
	// makes the gradient about as large as a denoiser's.
	const fewest, scale = 25, 10
	d, floor := e.Device, float32(e.Floor(e.precision))
	e.Show(e.level, lesson.Noisy, lesson.Guidance)
	d.Combine(lesson.Clean, twins, term{Gain: 1, X: e.truth, Y: e.PerUnit})

	perNorm := func(errors device.Buffer, least float32) {
		d.Dot(e.norms, errors, errors)
		d.Combine(e.norms, 1, term{Gain: 1, X: e.norms}, term{Gain: least})
		d.InverseRoot(e.norms, e.norms)
	}
	perNorm(e.Deviation, fewest*floor*floor)
	d.Combine(lesson.Importance, twins, term{Gain: 1.5 * scale, Num: e.norms, X: e.Unit})
	d.Combine(e.fresh, twins, term{Gain: 1, X: e.Deviation, Y: e.PerUnit})
	perNorm(e.fresh, fewest)
	d.Combine(lesson.Importance, twins, term{Gain: 1, X: lesson.Importance}, term{Gain: 0.5 * scale, Num: e.norms})
}

// score adds weight times each estimate's rms error, over the truth's rms, to sums.
func (e *episode) score(sums device.Buffer, weight float32) {
	const worst = 3 // bounds that ratio for a scene that is lost in the noise
	d, floor, squares := e.Device, float32(e.Floor(0)), e.keys.Slice(0, twins)
	d.Combine(e.fresh, twins, term{Gain: 1, X: e.Mean}, term{Gain: -1, X: e.truth})
	d.Dot(squares, e.fresh, e.fresh)
	d.Dot(e.norms, e.truth, e.truth)
	d.Combine(e.norms, twins, term{Gain: 1, Den: squares, X: e.norms}, term{Gain: floor * floor, Den: squares}, term{Gain: 1.0 / (worst * worst)})
	d.InverseRoot(e.norms, e.norms)
	d.Combine(sums, 1, term{Gain: 1, X: sums}, term{Gain: weight, X: e.norms})
}
