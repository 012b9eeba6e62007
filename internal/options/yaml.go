package options

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxKeys bounds a mapping, since the YAML library's search for repeated keys is quadratic.
const maxKeys = 1000

// Section is a YAML mapping whose keys are taken out as they are read, so that
// those left over are unknown.
type Section map[string]yaml.Node

// ReadYAML returns the mapping that is a document's whole content.
func ReadYAML(text string) (Section, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf(`%w; write only lines of "key: value", with plain spaces and no tabs`, err)
	}
	var more any
	if err := decoder.Decode(&more); more != nil || err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.New(`it goes on after "---": keep all keys in one YAML document`)
	}
	return readSection(*document.Content[0])
}

// readSection accepts keys in any letter case, and with _ for -.
func readSection(node yaml.Node) (Section, error) {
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
	s := Section{}
	for key, value := range written {
		key = Canonical(key)
		if other, repeated := s[key]; repeated {
			return nil, fmt.Errorf("line %d: %s is given twice", max(value.Line, other.Line), key)
		}
		s[key] = value
	}
	return s, nil
}

// keys lists those not yet taken, in the file's order.
func (s Section) keys() []string {
	return slices.SortedFunc(maps.Keys(s), func(a, b string) int {
		return cmp.Or(s[a].Line-s[b].Line, s[a].Column-s[b].Column)
	})
}

func (s Section) take(key string) yaml.Node {
	node := s[key]
	delete(s, key)
	return node
}

// takeText returns a value as it was typed, so that YAML makes no octal number
// of 010. A list is joined with commas.
func (s Section) takeText(key string) (string, error) {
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

// TakeTexts fills each target with the text of its key.
func (s Section) TakeTexts(targets map[string]*string) (err error) {
	for key, target := range targets {
		if *target, err = s.takeText(key); err != nil {
			return err
		}
	}
	return nil
}

// TakeOptions takes all remaining keys, each of which must be a field of
// scratch and parse as one.
func (s Section) TakeOptions(scratch any) (map[string]any, error) {
	known, values := Of(scratch), map[string]any{}
	for _, key := range s.keys() {
		line := s[key].Line
		i := slices.IndexFunc(known, func(o Option) bool { return o.Key == key })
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

// TakeSection is TakeOptions for the keys under key.
func (s Section) TakeSection(key string, scratch any) (map[string]any, error) {
	inner, err := readSection(s.take(key))
	if err != nil {
		return nil, err
	}
	return inner.TakeOptions(scratch)
}

// TakeEach calls read with each named section under key.
func (s Section) TakeEach(key string, read func(name string, s Section) error) error {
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

// Canonical is the one spelling of a key or of a preset's or array's name.
func Canonical(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }
