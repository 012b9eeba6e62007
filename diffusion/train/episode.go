package train

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/diffusion/internal/condition"
	"github.com/visage/visage/diffusion/skies"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/sky"
)

const (
	// twins is the number of scenes in an episode: filters take two for the price of one.
	twins = 2
	// An observed scene's norm over the floor, from barely detectable to nearly free of noise.
	faintestObserved, brightestObserved = 5.0, 2e5
	// sampledShare of the episodes go on from the posterior mean through a sampler's levels.
	sampledShare = 0.6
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
	sampled    bool      // whether levels follow, which are not yet planned
	precisions []float64 // of the levels still to come
}

// newEpisode returns an episode that must be freed even if its Err is set.
func newEpisode(d device.Device, source *skies.Source, side int, random *rand.Rand) *episode {
	e := &episode{Arena: device.Arena{Device: d}, random: random, sampled: random.Float64() < sampledShare}
	shape := device.Shape{Batch: twins, Height: side, Width: side}
	o := randomObserver(random, side)
	coverage := condition.NewCoverage(o.kernel, shape)

	norm := faintestObserved * math.Pow(brightestObserved/faintestObserved, math.Pow(random.Float64(), 1.2))
	e.stages = 3 + int(math.Log10(norm)*logUniform(random, 1.8, 4.5))
	var truth, noise []float32
	for range twins {
		scene := sky.NewImage(sky.Grid{Width: side, Height: side})
		source.Draw(scene, random)
		// A sampler knows the noise only from residuals.
		brightness, misjudged := float32(norm*coverage.Floor(0)*logUniform(random, 0.5, 2)), float32(math.Exp(0.05*random.NormFloat64()))
		for i, v := range o.noise() {
			truth, noise = append(truth, brightness*scene.Pix[i]), append(noise, misjudged*v)
		}
	}
	e.truth, e.fresh, e.keys, e.norms = e.From(truth), e.Floats(shape.Len()), e.Floats(2*twins), e.Floats(twins)
	e.Stage = condition.NewStage(&e.Arena, shape, condition.Problem{
		Coverage: coverage, Normal: e.Filter(shape, o.normal), Highest: float64(slices.Max(o.normal.Gain)),
		Misfit: e.From(noise), Anchor: e.truth,
	})
	e.level = e.NewLevel(&e.Arena, 0)
	return e
}

// begin sets the blank estimates' deviations.
func (e *episode) begin() error {
	if err := e.Err(); err != nil {
		return err
	}
	e.Normal.Apply(e.fresh, e.truth, device.Buffer{}, e.Misfit)
	b := make([]float32, e.fresh.Len)
	err := e.Device.Download(b, e.fresh)
	e.Device.Upload(e.Deviation, slices.Concat(e.FirstDeviation(b[:len(b)/twins]), e.FirstDeviation(b[len(b)/twins:])))
	return err
}

func (e *episode) over() bool { return e.stages == 0 && !e.sampled && len(e.precisions) == 0 }

// advance readies the next stage of an episode that is not over.
func (e *episode) advance() error {
	if e.stages > 0 {
		e.stages--
		return nil
	}
	if e.sampled {
		deviation := make([]float32, e.Deviation.Len)
		if err := e.Device.Download(deviation, e.Deviation); err != nil {
			return err
		}
		first, last := e.NoiseLevels(deviation)
		first, last = first*logUniform(e.random, 0.4, 1), last*logUniform(e.random, 0.7, 1.4)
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
// skies both count. Half of it goes to the brightest errors, which rule the
// mean squared error, and half is spread evenly. Weights that do not depend on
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
	d.Combine(lesson.Importance, twins, term{Gain: scale, Num: e.norms, X: e.Unit})
	d.Combine(e.fresh, twins, term{Gain: 1, X: e.Deviation, Y: e.PerUnit})
	perNorm(e.fresh, fewest)
	d.Combine(lesson.Importance, twins, term{Gain: 1, X: lesson.Importance}, term{Gain: scale, Num: e.norms})
}

// score adds weight times each estimate's rms error, over the truth's rms, to sums.
func (e *episode) score(sums device.Buffer, weight float32) {
	d, floor, squares := e.Device, float32(e.Floor(0)), e.keys.Slice(0, twins)
	d.Combine(e.fresh, twins, term{Gain: 1, X: e.Mean}, term{Gain: -1, X: e.truth})
	d.Dot(squares, e.fresh, e.fresh)
	d.Dot(e.norms, e.truth, e.truth)
	d.Combine(e.norms, twins, term{Gain: 1, Den: squares, X: e.norms}, term{Gain: floor * floor, Den: squares}, term{Gain: 1e-6})
	d.InverseRoot(e.norms, e.norms)
	d.Combine(sums, 1, term{Gain: 1, X: sums}, term{Gain: weight, X: e.norms})
}
