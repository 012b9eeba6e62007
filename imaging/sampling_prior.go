package imaging

import (
	"slices"

	"github.com/visage/visage/diffusion"
)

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
