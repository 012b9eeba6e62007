package imaging

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/internal/options"
)

// maxKeys bounds a mapping, since the YAML library's search for repeated keys is quadratic.
const maxKeys = 1000

// section is a YAML mapping whose keys are taken out as they are read, so that
// those left over are unknown.
type section map[string]yaml.Node

// readSection accepts keys in any letter case, and with _ for -.
func readSection(node yaml.Node) (section, error) {
	var written map[string]yaml.Node
	if node.Alias != nil {
		node = *node.Alias
	}
	switch {
	case node.IsZero() || node.Tag == "!!null":
		return nil, nil
	case node.Kind != yaml.MappingNode:
		return nil, fmt.Errorf(`line %d: expected lines of "key: value", with a space after the colon`, node.Line)
	case len(node.Content) > 2*maxKeys:
		return nil, fmt.Errorf("line %d: over %d keys", node.Line, maxKeys)
	}
	if err := node.Decode(&written); err != nil {
		return nil, errors.New(strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:")), " "))
	}
	s := section{}
	for key, value := range written {
		key = canonical(key)
		if other, repeated := s[key]; repeated {
			return nil, fmt.Errorf("line %d: %s is given twice", max(value.Line, other.Line), key)
		}
		s[key] = value
	}
	return s, nil
}

// keys lists those not yet taken, in the file's order.
func (s section) keys() []string {
	return slices.SortedFunc(maps.Keys(s), func(a, b string) int {
		return cmp.Or(s[a].Line-s[b].Line, s[a].Column-s[b].Column)
	})
}

func (s section) take(key string) yaml.Node {
	node := s[key]
	delete(s, key)
	return node
}

// takeText returns a value as it was typed, so that YAML makes no octal number
// of 010. A list is joined with commas.
func (s section) takeText(key string) (string, error) {
	node := s.take(key)
	if node.Alias != nil {
		node = *node.Alias
	}
	items := []*yaml.Node{&node}
	if node.Kind == yaml.SequenceNode {
		items = node.Content
	}
	var parts []string
	for _, item := range items {
		if item.IsZero() || item.Tag == "!!null" {
			continue
		} else if item.Kind != yaml.ScalarNode {
			return "", fmt.Errorf("line %d: %s takes a plain value", item.Line, key)
		}
		parts = append(parts, item.Value)
	}
	return strings.Join(parts, ","), nil
}

// takeTexts fills each target with the text of its key.
func (s section) takeTexts(targets map[string]*string) (err error) {
	for key, target := range targets {
		if *target, err = s.takeText(key); err != nil {
			return err
		}
	}
	return nil
}

// takeOptions takes all remaining keys, each of which must be a field of
// scratch and parse as one.
func (s section) takeOptions(scratch any) (map[string]any, error) {
	known, values := options.Of(scratch), map[string]any{}
	for _, key := range s.keys() {
		line := s[key].Line
		i := slices.IndexFunc(known, func(o options.Option) bool { return o.Key == key })
		if i < 0 {
			return nil, fmt.Errorf("line %d: unknown key %q; visage config lists the keys", line, key)
		}
		text, err := s.takeText(key)
		if err != nil {
			return nil, err
		}
		if err := known[i].Set(text); err != nil {
			return nil, fmt.Errorf("line %d: %s: %w", line, key, err)
		}
		values[key] = text
	}
	return values, nil
}

// takeLayer takes all remaining keys as settings.
func (s section) takeLayer() (l layer, err error) {
	if l.simulate, err = s.takeSection("simulate", &Simulation{}); err != nil {
		return l, err
	}
	if l.train, err = s.takeSection("train", &train.Recipe{}); err != nil {
		return l, err
	}
	l.image, err = s.takeOptions(&Settings{})
	return l, err
}

// takeSection is takeOptions for the keys under key.
func (s section) takeSection(key string, scratch any) (map[string]any, error) {
	inner, err := readSection(s.take(key))
	if err != nil {
		return nil, err
	}
	return inner.takeOptions(scratch)
}

// takeEach calls read with each named section under key.
func (s section) takeEach(key string, read func(name string, s section) error) error {
	named, err := readSection(s.take(key))
	if err != nil {
		return err
	}
	for _, name := range named.keys() {
		inner, err := readSection(named[name])
		if err == nil {
			err = read(name, inner)
		}
		if err != nil {
			return fmt.Errorf("%s: %s: %w", key, name, err)
		}
	}
	return nil
}

func readConfigFile(root *yaml.Node) (file configFile, err error) {
	top, err := readSection(*root)
	if err != nil {
		return file, err
	}
	var version string
	if err := top.takeTexts(map[string]*string{"version": &version, "preset": &file.preset}); err != nil {
		return file, err
	}
	if number, _ := strconv.ParseFloat(cmp.Or(version, "1"), 64); number != ConfigVersion {
		return file, fmt.Errorf("its version is %s, and this release of visage reads version %d", version, ConfigVersion)
	}
	err = top.takeEach("presets", func(name string, s section) (err error) {
		entry := presetEntry{Preset: Preset{Name: name}}
		if err = s.takeTexts(map[string]*string{"about": &entry.About, "alias": &entry.Alias}); err == nil {
			entry.Alias = canonical(entry.Alias)
			entry.layer, err = s.takeLayer()
		}
		file.presets = append(file.presets, entry)
		return err
	})
	if err != nil {
		return file, err
	}
	file.arrays = map[string]stationTable{}
	err = top.takeEach("arrays", func(name string, s section) error {
		var array stationTable
		if err := s.takeTexts(map[string]*string{"telescope": &array.telescope, "stations": &array.lines}); err != nil {
			return err
		}
		file.arrays[name] = array
		_, err := s.takeOptions(&struct{}{})
		return err
	})
	if err != nil {
		return file, err
	}
	file.layer, err = top.takeLayer()
	return file, err
}

// canonical is the one spelling of a key or of a preset's or array's name.
func canonical(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }
