// Package options reads and writes a struct of settings as text, so that
// config files, flags and summaries share one spelling of each.
//
// A field's tags give its key (mapstructure), its help line (help), the word
// that stands for its zero value (zero) and the words it may take (oneof).
package options

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Option is one field of a struct of settings.
type Option struct {
	Key, Help string
	Choices   []string // empty if any value is allowed
	zero      string
	field     reflect.Value
}

// Of lists the tagged fields of the struct that settings points to.
func Of(settings any) []Option {
	var list []Option
	for field, value := range reflect.ValueOf(settings).Elem().Fields() {
		if tag := field.Tag; tag.Get("mapstructure") != "" {
			list = append(list, Option{
				Key: tag.Get("mapstructure"), Help: tag.Get("help"),
				Choices: strings.Fields(tag.Get("oneof")), zero: tag.Get("zero"), field: value,
			})
		}
	}
	return list
}

// Apply sets each field of settings whose key is in values, and ignores other keys.
func Apply(settings any, values map[string]any) error {
	for _, option := range Of(settings) {
		if value, ok := values[option.Key]; ok {
			if err := option.Set(Text(value)); err != nil {
				return fmt.Errorf("%s: %w", option.Key, err)
			}
		}
	}
	return nil
}

// Keys lists those of the struct that settings points to.
func Keys(settings any) (keys []string) {
	for _, option := range Of(settings) {
		keys = append(keys, option.Key)
	}
	return keys
}

// Values returns each field of settings by its key, as a config file holds it.
func Values(settings any) map[string]any {
	values := map[string]any{}
	for _, option := range Of(settings) {
		values[option.Key] = option.Value()
	}
	return values
}

// Text spells a value of a config file as its flag would: lists take commas.
func Text(value any) string {
	if value == nil {
		return ""
	}
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return fmt.Sprint(value)
	}
	parts := make([]string, list.Len())
	for i := range parts {
		parts[i] = Text(list.Index(i).Interface())
	}
	return strings.Join(parts, ",")
}

// Value is the field as a config file holds it: a number, a list or text.
func (o Option) Value() any {
	if o.zero != "" && o.field.IsZero() {
		return o.zero
	}
	value := o.field.Interface()
	if marshaler, ok := value.(encoding.TextMarshaler); ok {
		text, _ := marshaler.MarshalText() // our quantities never fail
		return string(text)
	}
	if duration, ok := value.(time.Duration); ok {
		return duration.String()
	}
	return value
}

// String is the field as Set reads it.
func (o Option) String() string { return Text(o.Value()) }

// Kind is a word for the field's type, such as "int", "angle" or "list".
func (o Option) Kind() string {
	if o.field.Kind() == reflect.Slice {
		return "list"
	}
	name := o.field.Type().String()
	name = name[strings.LastIndex(name, ".")+1:]
	return strings.ToLower(strings.TrimSuffix(name, "64"))
}

// Set parses text into the field.
func (o Option) Set(text string) error {
	text = strings.TrimSpace(text)
	switch {
	case o.zero != "" && (text == "" || strings.EqualFold(text, o.zero)):
		o.field.SetZero()
		return nil
	case text == "":
		return errors.New("no value is given")
	case len(o.Choices) > 0:
		o.field.SetString(strings.ToLower(text))
		return o.Check()
	}
	return parse(o.field, text)
}

// Check reports a field that is not one of its choices.
func (o Option) Check() error {
	if len(o.Choices) > 0 && !slices.Contains(o.Choices, o.field.String()) {
		return fmt.Errorf("%q is not one of %s", o.field.String(), strings.Join(o.Choices, ", "))
	}
	return nil
}

// truths are strconv's words, and those of YAML 1.1.
var truths = map[string]bool{
	"true": true, "t": true, "1": true, "yes": true, "on": true,
	"false": false, "f": false, "0": false, "no": false, "off": false,
}

func parse(field reflect.Value, text string) error {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	if unmarshaler, ok := field.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return unmarshaler.UnmarshalText([]byte(text))
	}
	if duration, ok := field.Addr().Interface().(*time.Duration); ok {
		parsed, err := ParseDuration(text)
		*duration = parsed
		return err
	}
	switch field.Kind() {
	case reflect.String:
		field.SetString(text)
	case reflect.Bool:
		value, ok := truths[strings.ToLower(text)]
		if !ok {
			return fmt.Errorf("%q is not true or false", text)
		}
		field.SetBool(value)
	case reflect.Slice:
		parts := strings.Split(text, ",")
		field.Set(reflect.MakeSlice(field.Type(), len(parts), len(parts)))
		for i, part := range parts {
			if err := parse(field.Index(i), strings.TrimSpace(part)); err != nil {
				return err
			}
		}
	default:
		return parseNumber(field, text)
	}
	return nil
}

// ParseDuration reads a time such as 30s or 1h30min.
func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(strings.NewReplacer(" ", "", "min", "m").Replace(strings.ToLower(text)))
	if err != nil {
		return 0, fmt.Errorf("%q is not a time with a unit, such as 30s, 10min or 1.5h", text)
	}
	return duration, nil
}

func parseNumber(field reflect.Value, text string) error {
	if whole, err := strconv.ParseUint(text, 10, 64); err == nil && field.CanUint() {
		field.SetUint(whole)
		return nil
	}
	value, err := strconv.ParseFloat(text, 64) // also for whole numbers, so that 1e6 is one
	switch {
	case err != nil || math.IsNaN(value) || math.IsInf(value, 0):
		return fmt.Errorf("%q is not a number", text)
	case field.CanFloat():
		field.SetFloat(value)
	case value != math.Trunc(value) || value < 0 || value > 1<<53:
		return fmt.Errorf("%q is not a whole number from 0 to 2^53", text)
	case field.CanInt():
		field.SetInt(int64(value))
	default:
		field.SetUint(uint64(value))
	}
	return nil
}
