package imaging

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/visage/visage"
	"github.com/visage/visage/imaging/simulate"
	"github.com/visage/visage/sky"
)

func ExampleConfig_Settings() {
	settings, err := DefaultConfig().Settings("eht")
	fmt.Println(settings.Size, settings.Cell, err)
	// Output: 128 2 uas <nil>
}

func configFrom(t *testing.T, text string) (Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mine.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadConfig(path)
}

// The observatories publish these longest baselines, in km, to two or three digits.
func TestPresetsAreTheRealArrays(t *testing.T) {
	published := map[string]float64{
		"vla-a": 36.4, "vla-b": 11.1, "vla-c": 3.4, "vla-d": 1.03, "vlba": 8611,
		"alma-c1": 0.161, "alma-c2": 0.314, "alma-c3": 0.5, "alma-c4": 0.784, "alma-c5": 1.4,
		"alma-c6": 2.5, "alma-c7": 3.6, "alma-c8": 8.5, "alma-c9": 13.9, "alma-c10": 16.2,
	}
	point := simulate.Sky{Image: sky.NewImage(sky.Grid{Width: 16, Height: 16})}
	for _, preset := range DefaultConfig().Presets() {
		settings, _ := DefaultConfig().Settings(preset.Name)
		s, _ := DefaultConfig().Simulation(preset.Name)
		s.Integration, s.Channels = s.Track/3, 1
		_, err := s.Observe(t.Context(), point)
		if err != nil || settings.Validate() != nil {
			t.Fatalf("%s: %v, %v", preset.Name, err, settings.Validate())
		}
		array, _ := s.Observers()
		longest := array.LongestBaseline() / 1000
		if want, ok := published[preset.Name]; ok && math.Abs(longest/want-1) > 0.015 {
			t.Errorf("%s reaches %g km, want %g", preset.Name, longest, want)
		}
		delete(published, preset.Name)
	}
	if len(published) > 0 {
		t.Errorf("these presets are missing: %v", published)
	}
}

func TestConfigsAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		"size: 64\nauto-mask: 3\n",
		"\ufeffsize: 64\r\nauto-mask: 3",
		"\xff\xfe" + strings.Join(strings.Split("size: 64\nauto-mask: 3", ""), "\x00") + "\x00",
		"# Mine\n---\n\n  SIZE:   064  # pixels\n\n  Auto_Mask: '3.0'\n---\n",
		`{"version": 1, "size": 6.4e1, "auto-mask": 3}`,
		"preset: Mine\nsize: 64\npresets:\n  a: &a {auto-mask: 3, size: 32}\n  mine: {<<: *a}\nsimulate:\n",
	} {
		config, err := configFrom(t, text)
		if s, _ := config.Settings(""); err != nil || s.Size != 64 || s.AutoMask != 3 || s.Gain != DefaultSettings().Gain {
			t.Errorf("%q gave %+v, %v", text, s, err)
		}
	}
}

func TestACopyOfTheDefaultsOverridesAPresetOnlyWhereItWasChanged(t *testing.T) {
	want, _ := DefaultConfig().Settings("eht")
	want.Size = 256
	edited := strings.NewReplacer("size: auto", "size: 256", "gain-error: 0.2", "gain-error: [0.2]", "threshold: 0Jy", "threshold: 0mJy", "preset: none", "preset: eht").Replace(visage.Config)
	withoutPresets, _, _ := strings.Cut(edited, "presets:\n")
	for _, text := range []string{edited, withoutPresets} {
		config, err := configFrom(t, text)
		got, _ := config.Settings("")
		if simulation, _ := config.Simulation("alma"); err != nil || !reflect.DeepEqual(got, want) || simulation.Array != "alma" {
			t.Errorf("got %+v and the array %q: %v", got, simulation.Array, err)
		}
	}
	config, err := configFrom(t, "robust: 0") // a default that is given on purpose
	if got, _ := config.Settings("alma"); err != nil || got.Robust != 0 {
		t.Errorf("robust is %g: %v", got.Robust, err)
	}
}

func TestBadConfigsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"size: 64\nsiez: 3":                   `line 2: unknown key "siez"`,
		"simulate:\n  robust: 1":              `line 2: unknown key "robust"`,
		"presets:\n  a:\n    colour: red":     `presets: a: line 3: unknown key "colour"`,
		"arrays:\n  a: {site: x}":             `unknown key "site"`,
		"size: 64\nSize: 32":                  "line 2: size is given twice",
		"size: 64\nsize: 32":                  `"size" already defined`,
		"cell: 0.5":                           "line 1: cell:",
		"robust: 0,5":                         `robust: "0,5" is not a number`,
		"gain:":                               "gain: no value",
		"gain: {a: 1}":                        "gain takes a plain value",
		"simulate:\n\ttrack: 1h":              "no tabs",
		"size:64":                             "a space after the colon",
		"size: 64\n---\ngain: 1":              "one YAML document",
		"version: 2\nfuture: 1":               "its version is 2",
		"simulate: {track: 4}":                "not a time with a unit",
		strings.Repeat("#", maxConfigSize+1):  "too large",
		"size: " + strings.Repeat("[", 20000): "depth",
	} {
		if _, err := configFrom(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "mine.yaml") {
			t.Errorf("%.40q gave %v, want %s", text, err, want)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("size: 64\nscales: [0, 3]\nbeam: 2mas\npreset: a\npresets:\n  a: &x {simulate: {array: b, declination: 3deg}}\n  c: {<<: *x}\n")
	f.Add("simulate: {array: b, stations: [A]}\narrays:\n  b:\n    stations: |\n      A 1 2 3 4 5\n")
	f.Fuzz(func(t *testing.T, text string) {
		user, err := parseConfig(text)
		if err != nil {
			return
		}
		config := Config{builtIn: builtInConfig(), user: user}
		if _, err := config.Settings("none"); err != nil {
			t.Errorf("a file that was read does not apply: %v", err)
		}
		if s, err := config.Simulation(""); err == nil {
			_ = s.Validate()
		}
	})
}
