package imaging

import (
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/visage/visage"
	"github.com/visage/visage/internal/options"
)

func TestEverySettingHasAValidDefault(t *testing.T) {
	var values map[string]any
	if err := yaml.Unmarshal([]byte(visage.Config), &values); err != nil {
		t.Fatal(err)
	}
	s := DefaultSettings()
	for _, option := range options.Of(&s) {
		if _, ok := values[option.Key]; !ok || option.Help == "" {
			t.Errorf("%s needs a default in config.yaml and a help tag", option.Key)
		}
	}
	if err := s.Validate(); err != nil {
		t.Error(err)
	}
}

func TestSettingsSurviveTheirText(t *testing.T) {
	want := DefaultSettings()
	err := options.Apply(&want, map[string]any{
		"size": 300, "cell": "2 mas", "beam": "4mas,2mas,-30deg", "scales": []any{0, 4.5},
		"niter": "1e4", "threshold": "2mJy", "weight": "Natural", "seed": uint64(1<<64 - 1),
	})
	if err != nil {
		t.Fatal(err)
	}
	var got Settings
	if err := options.Apply(&got, options.Values(&want)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) || got.Niter != 10000 || got.Weight != "natural" || got.Scales[1] != 4.5 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for key, values := range map[string][]any{
		"method": {"magic", nil}, "size": {8, 100.5, -1, 1 << 20, true}, "cell": {0.5, "-1mas", "1parsec"},
		"gain": {0, 2, "NaN"}, "threshold": {0.001, "-1Jy"}, "samples": {1}, "scales": {"0,-3", "0;3"},
		"accuracy": {1e-9}, "beam": {"1mas,2mas,0", "1mas,1mas"},
	} {
		for _, value := range values {
			s := DefaultSettings()
			err := options.Apply(&s, map[string]any{key: value})
			if err == nil {
				err = s.Validate()
			}
			if err == nil || !strings.HasPrefix(err.Error(), key) {
				t.Errorf("%s: %v gave %v", key, value, err)
			}
		}
	}
}
