package imaging

import (
	"context"
	"maps"
	"slices"
)

// A method deconvolves a job. It makes each of its images with job.reconstruct,
// which adds it to the result; the last one is the method's answer.
type method func(ctx context.Context, j *job) error

// methods holds the values of Settings.Method. The file of each method adds it
// with register.
var methods = map[string]method{}

func register(name string, m method) { methods[name] = m }

// diffusionMethods holds the methods that sample a posterior.
var diffusionMethods = map[string]sampler{}

// registerSampler is register for a diffusion method.
func registerSampler(m sampler) {
	register(m.name, m.run)
	diffusionMethods[m.name] = m
}

// DiffusionMethods lists the values of Settings.Method that give samples and error maps.
func DiffusionMethods() []string { return slices.Sorted(maps.Keys(diffusionMethods)) }

func isDiffusion(method string) bool { return diffusionMethods[method].draw != nil }

func init() {
	register("dirty", func(context.Context, *job) error { return nil })
}
