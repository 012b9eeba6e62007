package imaging

import (
	"cmp"
	"context"
	"errors"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/sky"
)

const (
	// evaluationCellsPerBeam sets the skies' cell, unless the simulation does.
	evaluationCellsPerBeam = 4
	// noNoise is the noise, over the natural dirty peak, that a sampler is told
	// in place of none: about the error of gridding.
	noNoise = 1e-4
)

// arrayInstrument observes skies with an array, and images them with the jobs that Run uses.
type arrayInstrument struct{ Experiment }

func (a arrayInstrument) observe(ctx context.Context, truth *sky.Image, number int, noise float64) (observation, error) {
	simulation := a.Simulation
	simulation.CellsPerBeam = cmp.Or(simulation.CellsPerBeam, evaluationCellsPerBeam)
	// Without noise, the weights still need a scale; what this adds is below float32's rounding.
	simulation.PeakOverNoise, simulation.Seed = 1/cmp.Or(noise, 1e-10), a.Settings.Seed+uint64(number)<<32
	observed, err := simulation.Observe(ctx, simulate.Sky{Image: truth})
	if err != nil {
		return nil, err
	}
	s := a.Settings
	s.Size, s.Cell, s.Samples, s.Mask, s.Seed = truth.Width, observed.Truth.Cell, a.Samples, "", simulation.Seed
	return arrayObservation{observed, s, a.Methods, noise, 1 / simulation.PeakOverNoise}, nil
}

type arrayObservation struct {
	*simulate.Observation
	settings Settings
	methods  []string
	// The noise over the natural dirty peak: as asked, and as the weights have it.
	noise, weighted float64
}

func (o arrayObservation) sample(ctx context.Context, t Trial) (sampled, error) {
	s := o.settings
	s.Method, s.Weight, s.Steps, s.Schedule = t.Method, t.Weight, t.Steps, t.Schedule
	s.Prior = s.priorFor(t.Method, o.methods)
	j, err := newJob(ctx, o.Data, s, nil)
	if err != nil {
		return sampled{}, err
	}
	if t.Told != toldEstimated {
		told := noNoise
		if t.Told == toldTrue && o.noise > 0 {
			told = o.noise
		}
		j.NoiseScales = []float64{o.weighted * o.weighted / (told * told)}
	}
	if err := methods[t.Method](ctx, j); err != nil {
		return sampled{}, err
	}
	// An image that Run would drop for its poor fit is scored all the same.
	r := cmp.Or(j.Rejected, j.Final())
	if r.Method != t.Method {
		return sampled{}, errors.New("one image does not fit in memory: use a smaller size")
	}
	return sampled{r, j.convolve, max(j.operator.Noise(), noNoise*j.Dirty.Peak())}, nil
}

func (o arrayObservation) view(ctx context.Context, weight string) (*dirtyView, error) {
	s := o.settings
	s.Weight = weight
	j, err := newJob(ctx, o.Data, s, nil)
	if err != nil {
		return nil, err
	}
	v := &dirtyView{dirty: j.Dirty, beam: j.Beam, settings: s, normal: j.normal, residual: j.residual}
	if o.noise > 0 {
		v.noise = j.operator.Noise()
	}
	v.clean = func(ctx context.Context, s Settings) (*clean.Result, error) {
		j.settings = s
		found, _, err := j.deconvolve(ctx, s.Method == "multiscale")
		return found, err
	}
	return v, nil
}
