package train

import (
	"math/rand/v2"

	"github.com/visage/visage/diffusion/internal/condition"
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
	only               *Observation // nil for random coverages
	pool               []*episode
}

func newObserving(t *stepper, source, validation *skies.Source, only *Observation) *observing {
	return &observing{t, source, validation, only, make([]*episode, poolBatches*t.lesson.Shape.Batch/twins)}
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
			o.pool[place] = newEpisode(o.Device, device.Key(r.Seed, step, i))
			if err := o.pool[place].begin(o.source, r.Crop, o.only); err != nil {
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
		episodes[i] = newEpisode(o.Device, device.Key(validationSeed, n*len(episodes)+i))
		defer episodes[i].Free()
		if err := episodes[i].begin(o.validation, o.state.Recipe.Crop, o.only); err != nil {
			return err
		}
	}
	stages := examinedStages
	if o.only != nil {
		stages = condition.TiedStages
	}
	for range stages {
		o.stage(episodes, o.addLoss)
	}
	o.score(episodes)
	return nil
}
