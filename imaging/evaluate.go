package imaging

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/visage/visage"
	"github.com/visage/visage/sky"
)

// Experiment says what Evaluate measures: each method at each combination of
// the lists that apply to it. Start from DefaultExperiment. Each tagged field is
// a flag of visage evaluate.
type Experiment struct {
	Methods   []string  `mapstructure:"methods" help:"diffusion methods and baselines to score"`
	Noise     []float64 `mapstructure:"noise" help:"noise levels: of each pixel under a mask, or over the natural dirty peak for a preset"`
	Steps     []int     `mapstructure:"steps" help:"the sampler's numbers of steps"`
	Schedules []string  `mapstructure:"schedule" help:"any of geometric and cosine"`
	Told      []string  `mapstructure:"told" help:"what the sampler takes for the noise: any of true, none and, for a preset, estimated"`
	Weights   []string  `mapstructure:"weight" zero:"auto" help:"for a preset, any of natural, uniform and briggs"`
	Samples   int       `mapstructure:"samples" help:"samples for the mean that is scored, and for the test of the error maps"`
	Eta       float64   `mapstructure:"eta" zero:"none" help:"under a mask, use DDRM's published data step, with this η"`
	Every     int       `mapstructure:"every" help:"take every n-th sky"`
	Size      int       `mapstructure:"size" zero:"auto" help:"for a preset, fit each sky into this many pixels a side"`

	// UVMask is not zero at the measured modes, with zero frequency at its
	// centre pixel. If it is nil, Simulation observes the skies.
	UVMask     *sky.Image
	Simulation Simulation
	// Settings give the prior, the device, the seed, and what CLEAN starts from.
	Settings Settings
}

// What the sampler may be told of the noise.
const (
	toldTrue      = "true"
	toldNone      = "none"
	toldEstimated = "estimated"
)

// DefaultExperiment returns the DDRM paper's test, which lacks only its UVMask.
func DefaultExperiment() Experiment {
	s := DefaultSettings()
	return Experiment{
		Methods: append(DiffusionMethods(), "hogbom", "multiscale", "l1", "iuwt"), Noise: []float64{0, 0.01, 0.05},
		Steps: []int{50}, Schedules: []string{s.Schedule}, Told: []string{toldTrue}, Samples: 1, Every: 1, Settings: s,
	}
}

// PresetExperiment returns an experiment whose sampler starts from CLEAN as Run's
// does, at dirty peaks of 3000, 300 and 30 times the noise. The data are imaged
// as they are simulated, with no averaging, noise floor or automatic mask.
func PresetExperiment(simulation Simulation, s Settings) Experiment {
	s.AverageTime, s.NoiseFloor, s.CompactFlux = 0, 0, 0
	e := DefaultExperiment()
	e.Simulation, e.Settings, e.Noise = simulation, s, []float64{1. / 3000, 1. / 300, 1. / 30}
	e.Steps, e.Schedules, e.Told, e.Samples = []int{s.Steps}, []string{s.Schedule}, []string{toldEstimated}, s.Samples
	return e
}

// Validate names the first setting that is out of its range, or does not apply.
func (e Experiment) Validate() error {
	masked, fewestSamples := e.UVMask != nil, 2
	if masked {
		fewestSamples = 1
	}
	among := func(list []string, choices ...string) bool {
		return len(list) > 0 && !slices.ContainsFunc(list, func(word string) bool { return !slices.Contains(choices, word) })
	}
	methods := DefaultExperiment().Methods
	for _, rule := range []struct {
		holds bool
		text  string
	}{
		{among(e.Methods, methods...), "methods must be among " + strings.Join(methods, ", ")},
		{len(e.Noise) > 0 && !slices.ContainsFunc(e.Noise, func(s float64) bool { return !(s == 0 || s >= 1e-6 && s <= 1) }), "each noise must be 0, or from 1e-6 to 1"},
		{len(e.Steps) > 0 && slices.Min(e.Steps) >= 2 && slices.Max(e.Steps) <= maxSteps, fmt.Sprintf("steps must be from 2 to %d", maxSteps)},
		{among(e.Schedules, "geometric", "cosine"), "schedule must be among geometric, cosine"},
		{among(e.Told, toldTrue, toldNone, toldEstimated), "told must be among true, none, estimated"},
		{e.Weights == nil || among(e.Weights, "natural", "uniform", "briggs"), "weight must be among natural, uniform, briggs"},
		{e.Samples >= fewestSamples && e.Samples <= maxSamples, fmt.Sprintf("samples must be from %d to %d", fewestSamples, maxSamples)},
		{e.Eta >= 0 && e.Eta <= 1, "eta must be from 0 to 1"},
		{!e.Settings.Selfcal, "simulated data need no calibration: leave out selfcal"},
		{!e.Settings.IsCube() && !e.Settings.dividesBand(), "a known sky is one image of Stokes I: leave out stokes and channels-out"},
		{e.Every >= 1, "every must be 1 or more"},
		{e.Size == 0 || e.Size >= MinSize && e.Size <= MaxSize, fmt.Sprintf("size must be from %d to %d", MinSize, MaxSize)},
		{!masked || e.Weights == nil, "a uv mask measures each mode once, so all weights are alike: leave out weight, or use a preset"},
		{!masked || e.Size == 0, "a uv mask sets the size: leave out size, or use a preset"},
		{!masked || !slices.Contains(e.Told, toldEstimated), "only a preset's noise is estimated: with a uv mask, told must be among true, none"},
		{masked || e.Eta == 0, "the published data step needs gridded data: leave out eta, or use a uv mask"},
	} {
		if !rule.holds {
			return errors.New(rule.text)
		}
	}
	return e.Settings.Validate()
}

// Trial is one method under one set of conditions: a row of the results.
type Trial struct {
	Method string  `json:"method"`
	Noise  float64 `json:"noise"`
	Weight string  `json:"weight,omitempty"` // for a preset
	// The rest are the sampler's.
	Steps    int    `json:"steps,omitempty"`
	Schedule string `json:"schedule,omitempty"`
	Told     string `json:"told,omitempty"`
}

// trials lists the rows for one noise level.
func (e Experiment) trials(noise float64) (list []Trial) {
	weights := e.Weights
	if e.UVMask != nil {
		weights = []string{""}
	} else if weights == nil {
		weights = []string{e.Settings.Weight}
	}
	for _, weight := range weights {
		for _, method := range e.Methods {
			if !isDiffusion(method) {
				list = append(list, Trial{Method: method, Noise: noise, Weight: weight})
				continue
			}
			for _, told := range e.Told {
				for _, schedule := range e.Schedules {
					for _, steps := range e.Steps {
						list = append(list, Trial{method, noise, weight, steps, schedule, told})
					}
				}
			}
		}
	}
	return list
}

// An instrument observes skies: a uv mask or a simulated array.
type instrument interface {
	// observe returns the data of a sky, whose number seeds their noise.
	observe(ctx context.Context, truth *sky.Image, number int, noise float64) (observation, error)
}

// An observation is the data of one sky, which all methods share.
type observation interface {
	// sample runs a diffusion method.
	sample(ctx context.Context, t Trial) (sampled, error)
	// view returns the data as the baselines see them.
	view(ctx context.Context, weight string) (*dirtyView, error)
}

// Evaluate observes known skies, images them by each method, and scores the
// models against the truth. The skies, which it does not change, should peak at
// 1 or less, as ReadSkies leaves them.
func Evaluate(ctx context.Context, skies []*sky.Image, e Experiment, progress sky.Progress) (*Evaluation, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	var observer instrument = arrayInstrument{e}
	if e.UVMask != nil {
		masked, err := newMaskInstrument(e)
		if err != nil {
			return nil, err
		}
		defer masked.close()
		observer = masked
	}
	numbers := e.chooseSkies(skies)
	if len(numbers) == 0 {
		return nil, errors.New("the skies are blank: give images with pixels above zero")
	}
	result := &Evaluation{Version: EvaluationVersion, Program: visage.Version(), Skies: numbers, Settings: e.record()}
	for level, noise := range e.Noise {
		trials := e.trials(noise)
		tallies := make([]trialTally, len(trials))
		for n, number := range numbers {
			progress.Report("evaluating", level*len(numbers)+n, len(e.Noise)*len(numbers))
			if err := e.try(ctx, observer, e.truthOf(skies[number]), number, trials, tallies); err != nil {
				return nil, fmt.Errorf("sky %d at noise %g: %w", number, noise, err)
			}
		}
		for i, trial := range trials {
			result.Rows = append(result.Rows, tallies[i].row(trial))
		}
	}
	progress.Report("evaluating", 1, 1)
	return result, nil
}

// chooseSkies leaves out blank skies for a preset, whose noise follows the peak.
func (e Experiment) chooseSkies(skies []*sky.Image) (numbers []int) {
	for i := 0; i < len(skies); i += e.Every {
		if e.UVMask != nil || skies[i].Peak() > 0 {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// try observes one sky, and adds each trial's score to its tally.
func (e Experiment) try(ctx context.Context, observer instrument, truth *sky.Image, number int, trials []Trial, tallies []trialTally) error {
	data, err := observer.observe(ctx, truth, number, trials[0].Noise)
	if err != nil {
		return err
	}
	views := map[string]*dirtyView{} // by weight
	run := func(trial Trial, c *contestant, calibration *calibrationTally) (err error) {
		if isDiffusion(trial.Method) {
			started := time.Now()
			s, err := data.sample(ctx, trial)
			if err == nil {
				c.enter(s.Model, time.Since(started))
				calibration.add(s, truth)
			}
			return err
		}
		if views[trial.Weight] == nil {
			if views[trial.Weight], err = data.view(ctx, trial.Weight); err != nil {
				return err
			}
		}
		return views[trial.Weight].runBaseline(ctx, trial.Method, c)
	}
	for i, trial := range trials {
		c := &contestant{truth: truth, clamp: e.UVMask != nil}
		if err := run(trial, c, &tallies[i].calibration); err != nil {
			return fmt.Errorf("%s: %w", trial.Method, err)
		}
		tallies[i].add(c)
	}
	return nil
}

// Calibrates reports whether the experiment draws enough samples to test error maps.
func (e Experiment) Calibrates() bool {
	return e.Samples > 1 && slices.ContainsFunc(e.Methods, isDiffusion)
}
