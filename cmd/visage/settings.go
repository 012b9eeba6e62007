package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/visage/visage/imaging"
	"github.com/visage/visage/internal/options"
)

// optionFlag keeps a flag's text, which is parsed once the config is known.
type optionFlag struct{ text, kind string }

func (f *optionFlag) String() string        { return f.text }
func (f *optionFlag) Type() string          { return f.kind }
func (f *optionFlag) Set(text string) error { f.text = text; return nil }

func addPresetFlag(cmd *cobra.Command) {
	cmd.Flags().String("preset", "", "settings for an array, such as vla-b, alma or eht; see visage presets")
	_ = cmd.RegisterFlagCompletionFunc("preset", completePresets)
}

// addOptionFlags adds a flag for each field of defaults that keys names, or
// for all if it names none.
func addOptionFlags(cmd *cobra.Command, defaults any, keys ...string) {
	cmd.Flags().SortFlags = false
	for _, option := range options.Of(defaults) {
		if len(keys) > 0 && !slices.Contains(keys, option.Key) {
			continue
		}
		help := option.Help
		if len(option.Choices) > 0 {
			help += ": " + strings.Join(option.Choices, ", ")
		}
		cmd.Flags().Var(&optionFlag{option.String(), option.Kind()}, option.Key, help)
		if len(option.Choices) > 0 {
			_ = cmd.RegisterFlagCompletionFunc(option.Key, cobra.FixedCompletions(option.Choices, cobra.ShellCompDirectiveNoFileComp))
		}
		if option.Kind() == "bool" {
			cmd.Flags().Lookup(option.Key).NoOptDefVal = "true"
		}
	}
}

// loadConfig returns the built-in config under the file of --config, if any.
func loadConfig(cmd *cobra.Command) (imaging.Config, error) {
	if path, _ := cmd.Flags().GetString("config"); path != "" {
		return imaging.LoadConfig(path)
	}
	return imaging.DefaultConfig(), nil
}

// typedFlags returns the text of each flag that was given, by its name.
func typedFlags(cmd *cobra.Command) map[string]any {
	typed := map[string]any{}
	cmd.Flags().Visit(func(flag *pflag.Flag) { typed[flag.Name] = flag.Value.String() })
	return typed
}

// resolve merges, from weakest to strongest: the defaults, the preset, the
// user's file, VISAGE_* variables and the flags. It passes over the flags named
// in others, which a command with two structs of settings keeps for the second.
func resolve[S interface{ Validate() error }](cmd *cobra.Command, fromConfig func(imaging.Config, string) (S, error), others ...string) (settings S, err error) {
	given := viper.New()
	given.SetEnvPrefix("visage")
	given.SetEnvKeyReplacer(strings.NewReplacer("-", "_"))
	given.AutomaticEnv()
	// A flag that is bound to viper is parsed by it, and 1e5 or a slip becomes 0.
	for name, text := range typedFlags(cmd) {
		if !slices.Contains(others, name) {
			given.Set(name, text)
		}
	}
	config, err := loadConfig(cmd)
	if err != nil {
		return settings, err
	}
	if settings, err = fromConfig(config, given.GetString("preset")); err != nil {
		return settings, err
	}
	overrides := map[string]any{}
	for _, key := range options.Keys(&settings) {
		if given.IsSet(key) {
			overrides[key] = given.GetString(key)
		}
	}
	if err := options.Apply(&settings, overrides); err != nil {
		return settings, err
	}
	return settings, settings.Validate()
}
