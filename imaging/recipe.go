package imaging

import "github.com/visage/visage/diffusion/train"

// RecipeOver is Recipe with base in place of the built-in defaults, so it
// differs from base only where the preset or the user's file says so.
func (c Config) RecipeOver(base train.Recipe, preset string) (train.Recipe, error) {
	c.builtIn.train = map[string]any{}
	err := c.apply(&base, preset, func(l layer) map[string]any { return l.train })
	return base, err
}
