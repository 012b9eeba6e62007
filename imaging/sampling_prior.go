package imaging

import (
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/diffusion/unet"
)

// heavyHoles is the share of the flux from which holes mislead a credulous method.
const heavyHoles = 0.05

// chooseSampler returns the method that is to sample the data, and its prior.
// That is m, except that Run turns from UCoS to DDRM where only DDRM will do.
func (j *job) chooseSampler(m sampler, data *samplerData) (sampler, *unet.File, error) {
	s := j.settings
	prior, err := m.load(s.Prior)
	switch {
	case err != nil || !m.credulous || !s.forRun:
		return m, prior, err
	case !prior.Conditional:
		j.warn("%s is a denoiser, so the method is ddrm; train one with --conditional for ucos", s.Prior)
		return diffusionMethods["ddrm"], prior, nil
	case diffusion.IsBuiltIn(s.Prior) && data.holes != nil && -clean.Flux(data.holes) > heavyHoles*clean.Flux(data.Start):
		// Around holes lie shallower dips, which it would lift with a false plateau.
		j.warn("CLEAN found deep negative emission, from absorption, missing short baselines or errors of calibration, "+
			"so the method is ddrm: %s would add diffuse flux to cancel it", m.name)
		return j.chooseSampler(diffusionMethods["ddrm"], data)
	}
	return m, prior, nil
}

// checkPrior reports a fault in a user's prior before the work starts.
func (s Settings) checkPrior() error {
	if !s.Diffusion() || diffusion.IsBuiltIn(s.Prior) {
		return nil
	}
	_, err := diffusion.LoadPrior(s.Prior)
	return err
}

// methodOfPrior names the method that a user's prior serves. It is empty for a
// built-in prior, and for a file whose fault that method will report.
func methodOfPrior(path string) string {
	if diffusion.IsBuiltIn(path) {
		return ""
	}
	switch prior, err := diffusion.LoadPrior(path); {
	case err != nil:
		return ""
	case prior.Conditional:
		return "ucos"
	}
	return "ddrm"
}

// priorFor returns the prior for one of several methods that run side by side.
// A user's goes to the method that it serves, and the other keeps its own.
func (s Settings) priorFor(method string, all []string) string {
	if served := methodOfPrior(s.Prior); served != method && slices.Contains(all, served) {
		return diffusion.BuiltIn
	}
	return s.Prior
}
