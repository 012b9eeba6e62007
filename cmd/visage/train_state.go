package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/options"
)

// firstState resumes from the checkpoint, or starts a run that will write it.
func firstState(cmd *cobra.Command, flags trainFlags, checkpoint string) (*train.State, error) {
	if flags.resume {
		return resumedState(cmd, flags, checkpoint)
	}
	recipe, err := resolve(cmd, imaging.Config.Recipe)
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(checkpoint); err == nil && !overwriteFlag(cmd) {
		return nil, fmt.Errorf("%s holds an unfinished run: give --resume to go on, or --overwrite to start again", checkpoint)
	}
	if flags.target.given(cmd) {
		recipe.Conditional, flags.from = true, cmp.Or(flags.from, diffusion.BuiltIn)
	}
	var parent *unet.File
	if flags.from != "" {
		load := diffusion.LoadPrior
		if recipe.Conditional {
			load = diffusion.LoadConditional
		}
		if parent, err = load(flags.from); err != nil {
			return nil, err
		}
	}
	state, err := train.Start(recipe, parent)
	if err != nil {
		return nil, err
	}
	state.Validation.HoldOut = flags.holdOut
	return state, checkRecipe(cmd, state, flags.from)
}

func resumedState(cmd *cobra.Command, flags trainFlags, checkpoint string) (*train.State, error) {
	file, err := unet.ReadFile(checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no checkpoint %s: leave out --resume to start a run", checkpoint)
	} else if err != nil {
		return nil, err
	}
	state, err := train.Resume(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", checkpoint, err)
	}
	if stored := state.Validation.HoldOut; cmd.Flags().Changed("hold-out") && flags.holdOut != stored {
		return nil, fmt.Errorf("--hold-out is %g, but %s has %g: leave it out, or start a new run", flags.holdOut, checkpoint, stored)
	}
	return state, checkRecipe(cmd, state, checkpoint)
}

// askedRecipe is a recipe to compare with another, and not to follow.
type askedRecipe train.Recipe

func (askedRecipe) Validate() error { return nil }

// checkRecipe refuses a flag, variable or config key that a stored file overrules.
func checkRecipe(cmd *cobra.Command, state *train.State, file string) error {
	asked, err := resolve(cmd, func(config imaging.Config, preset string) (askedRecipe, error) {
		recipe, err := config.RecipeOver(state.Recipe, preset)
		if state.Parent != nil { // a config's architecture is for runs from scratch
			recipe.Widths, recipe.Blocks = state.Recipe.Widths, state.Recipe.Blocks
			recipe.Conditional = recipe.Conditional || state.Recipe.Conditional
		}
		return askedRecipe(recipe), err
	})
	if err != nil {
		return err
	}
	stored := options.Of(&state.Recipe)
	for i, option := range options.Of(&asked) {
		if option.String() != stored[i].String() {
			return fmt.Errorf("%s is %s, but %s has %s: leave it out, or start a new run", recipeSource(cmd, option.Key), option, file, stored[i])
		}
	}
	return nil
}

// recipeSource names the strongest place that sets a key of the recipe.
func recipeSource(cmd *cobra.Command, key string) string {
	if cmd.Flags().Changed(key) {
		return "--" + key
	}
	if variable := "VISAGE_" + strings.ToUpper(key); os.Getenv(variable) != "" {
		return variable
	}
	config, _ := cmd.Flags().GetString("config")
	return key + " in " + config
}
