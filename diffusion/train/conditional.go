package train

import (
	"math/rand/v2"

	"github.com/visage/visage/diffusion/skies"
	"github.com/visage/visage/internal/device"
)

const (
	// poolBatches is how many batches of episodes are under way. A network that
	// met the same scenes in each step would learn them by heart.
	poolBatches = 16
	// Validation follows examinedScenes, or a little more, through examinedStages.
	examinedScenes, examinedStages = 32, 12
)

// observing is the course of a conditional network: each step takes a stage
// of a few episodes from a pool.
type observing struct {
	*stepper
	source, validation *skies.Source
	pool               []*episode
}

func newObserving(t *stepper, source, validation *skies.Source) *observing {
	return &observing{t, source, validation, make([]*episode, poolBatches*t.lesson.Shape.Batch/twins)}
}

func (o *observing) close() {
	for _, e := range o.pool {
		if e != nil {
			e.Free()
		}
	}
}

func (o *observing) teach() error {
	r, step := o.state.Recipe, o.state.Step
	chosen := make([]*episode, r.Batch/twins)
	for i, place := range rand.New(rand.NewPCG(device.Key(r.Seed, step), 0)).Perm(len(o.pool))[:len(chosen)] {
		if old := o.pool[place]; old == nil || old.over() {
			if old != nil {
				old.Free()
			}
			o.pool[place] = newEpisode(o.Device, o.source, r.Crop, rand.New(rand.NewPCG(device.Key(r.Seed, step, i), 0)))
			if err := o.pool[place].begin(); err != nil {
				return err
			}
		}
		chosen[i] = o.pool[place]
		if err := chosen[i].advance(); err != nil {
			return err
		}
	}
	o.stage(chosen, o.learn)
	o.score(chosen)
	return nil
}

// stage takes a batch of episodes through the network, which passes runs.
func (o *observing) stage(episodes []*episode, passes func()) {
	for i, e := range episodes {
		e.pose(part(o.lesson, i))
	}
	passes()
	for i, e := range episodes {
		out := part(o.lesson, i)
		e.Accept(out.Mean, out.Deviation)
	}
}

func (o *observing) score(episodes []*episode) {
	for i, e := range episodes {
		e.score(o.lossSum.Slice(twins*i, twins*(i+1)), float32(o.lesson.Shape.Height*o.lesson.Shape.Width))
	}
}

func (o *observing) examine() (batches int, err error) {
	r := o.state.Recipe
	for ; batches*r.Batch < examinedScenes && err == nil; batches++ {
		err = o.examineBatch(batches)
	}
	return batches, err
}

func (o *observing) examineBatch(n int) error {
	episodes := make([]*episode, o.state.Recipe.Batch/twins)
	for i := range episodes {
		episodes[i] = newEpisode(o.Device, o.validation, o.state.Recipe.Crop, rand.New(rand.NewPCG(device.Key(validationSeed, n*len(episodes)+i), 0)))
		defer episodes[i].Free()
		if err := episodes[i].begin(); err != nil {
			return err
		}
	}
	for range examinedStages {
		o.stage(episodes, o.addLoss)
	}
	o.score(episodes)
	return nil
}
