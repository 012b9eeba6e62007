package imaging

import (
	"context"
	"maps"
	"slices"

	"github.com/visage/visage/diffusion"
)

// A method deconvolves a job. It makes each of its images with job.reconstruct,
// which adds it to the result; the last one is the method's answer.
type method func(ctx context.Context, j *job) error

// methods holds the values of Settings.Method. The file of each method adds it
// with register.
var methods = map[string]method{}

func register(name string, m method) { methods[name] = m }

// A gridSampler draws s.Samples images that fit data on the Fourier grid, with
// the steps, schedule and seed of s.
type gridSampler func(ctx context.Context, data *diffusion.Gridded, s Settings) (posterior, error)

// A gridSamplerMaker loads what a method needs for many calls of its gridSampler.
type gridSamplerMaker func(s Settings, device diffusion.Device) (gridSampler, error)

// diffusionMethods holds the methods that sample a posterior.
var diffusionMethods = map[string]gridSamplerMaker{}

// registerDiffusion is register for a method that runs multi-scale CLEAN as its
// baseline, and then calls job.addPosterior. Evaluate uses onGrid under a uv mask.
func registerDiffusion(name string, m method, onGrid gridSamplerMaker) {
	register(name, m)
	diffusionMethods[name] = onGrid
}

// DiffusionMethods lists the values of Settings.Method that give samples and error maps.
func DiffusionMethods() []string { return slices.Sorted(maps.Keys(diffusionMethods)) }

func isDiffusion(method string) bool { return diffusionMethods[method] != nil }

func init() {
	register("dirty", func(context.Context, *job) error { return nil })
}
