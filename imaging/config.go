package imaging

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/visage/visage"
	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/internal/options"
)

// maxConfigSize, in bytes, is dozens of times the size of config.yaml.
const maxConfigSize = 1 << 20

// Config is the built-in config.yaml and, over it, a user's file if there is one.
type Config struct {
	builtIn, user configFile
	path          string // of the user's
}

// Preset names a set of keys that suit one array.
type Preset struct {
	Name  string
	Alias string // a short name; may be empty
	About string
}

var builtInConfig = sync.OnceValue(func() configFile {
	file, err := parseConfig(visage.Config)
	if err != nil {
		panic("the built-in config.yaml is broken: " + err.Error())
	}
	return file
})

// DefaultConfig returns the built-in config.yaml alone.
func DefaultConfig() Config { return Config{builtIn: builtInConfig()} }

// LoadConfig reads a user's file, which has the form of config.yaml and needs
// only the keys that it changes. An unknown key is an error. A file that repeats
// most of the defaults counts only where it differs from them.
func LoadConfig(path string) (Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return Config{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxConfigSize+1))
	if err != nil {
		return Config{}, err
	}
	if len(text) > maxConfigSize {
		return Config{}, fmt.Errorf("%s is over 1 MiB, too large for a config file", path)
	}
	config := Config{builtIn: builtInConfig(), path: path}
	if config.user, err = parseConfig(string(text)); err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	// Such a file began as a copy of config.yaml, and its untouched keys would undo any preset.
	defaults, own := config.builtIn.layer, config.user.layer
	if changed := changes[Settings](defaults.image, own.image); len(own.image)-len(changed) > len(defaults.image)/2 {
		config.user.layer = layer{changed, changes[Simulation](defaults.simulate, own.simulate), changes[train.Recipe](defaults.train, own.train)}
	}
	return config, nil
}

// changes returns the keys of own that do not give an S its default, however that is spelt.
func changes[S any](defaults, own map[string]any) map[string]any {
	var before, after S
	_, _ = options.Apply(&before, defaults), options.Apply(&after, own) // each value was checked when its file was read
	was, is, changed := options.Values(&before), options.Values(&after), maps.Clone(own)
	maps.DeleteFunc(changed, func(key string, _ any) bool { return options.Text(is[key]) == options.Text(was[key]) })
	return changed
}

// Presets lists the built-in presets, then the user's.
func (c Config) Presets() []Preset {
	var presets []Preset
	for _, entry := range slices.Concat(c.builtIn.presets, c.user.presets) {
		if !slices.ContainsFunc(presets, func(p Preset) bool { return p.Name == entry.Name }) {
			presets = append(presets, entry.Preset)
		}
	}
	return presets
}

// Settings returns the defaults, overridden by the named preset, overridden by
// the user's keys. An empty name stands for the preset that the user's file names, if any.
func (c Config) Settings(preset string) (Settings, error) {
	var s Settings
	err := c.apply(&s, preset, func(l layer) map[string]any { return l.image })
	return s, err
}

// Simulation is Settings for the keys under "simulate".
func (c Config) Simulation(preset string) (Simulation, error) {
	s := Simulation{arrays: maps.Clone(c.builtIn.arrays)}
	maps.Copy(s.arrays, c.user.arrays)
	err := c.apply(&s, preset, func(l layer) map[string]any { return l.simulate })
	return s, err
}

// Recipe is Settings for the keys under "train".
func (c Config) Recipe(preset string) (train.Recipe, error) {
	var r train.Recipe
	err := c.apply(&r, preset, func(l layer) map[string]any { return l.train })
	return r, err
}

// RecipeOver is Recipe with base in place of the built-in defaults, so it
// differs from base only where the preset or the user's file says so.
func (c Config) RecipeOver(base train.Recipe, preset string) (train.Recipe, error) {
	c.builtIn.train = map[string]any{}
	err := c.apply(&base, preset, func(l layer) map[string]any { return l.train })
	return base, err
}

func (c Config) apply(settings any, preset string, section func(layer) map[string]any) error {
	name, err := c.presetName(preset)
	if err != nil {
		return err
	}
	values := maps.Clone(section(c.builtIn.layer))
	for _, entry := range slices.Concat(c.builtIn.presets, c.user.presets) {
		if entry.Name == name {
			maps.Copy(values, section(entry.layer))
		}
	}
	maps.Copy(values, section(c.user.layer))
	return options.Apply(settings, values)
}

// presetName returns the full name of a preset, or "" for none.
func (c Config) presetName(name string) (string, error) {
	where := ""
	if name == "" {
		name, where = c.user.preset, c.path+": "
	}
	if name = options.Canonical(name); name == "" || name == "none" {
		return "", nil
	}
	var names []string
	aliases := map[string]string{}
	for _, entry := range slices.Concat(c.builtIn.presets, c.user.presets) {
		if entry.Name == name {
			return name, nil
		}
		names, aliases[entry.Alias] = append(names, entry.Name), entry.Name
	}
	if full, ok := aliases[name]; ok {
		return full, nil
	}
	return "", fmt.Errorf("%sthere is no preset %q: choose from %s", where, name, strings.Join(names, ", "))
}
