package imaging

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/visage/visage/diffusion/train"
	"github.com/visage/visage/internal/options"
)

// ConfigVersion is the newest version of the config format that this release reads.
const ConfigVersion = 1

// configFile is one parsed and checked file.
type configFile struct {
	layer
	preset  string
	presets []presetEntry // in the file's order
	arrays  map[string]stationTable
}

// layer holds the keys that a file or a preset sets.
type layer struct {
	image, simulate, train map[string]any
}

type presetEntry struct {
	Preset
	layer
}

func parseConfig(text string) (file configFile, err error) {
	top, err := options.ReadYAML(text)
	if err != nil {
		return file, err
	}
	var version string
	if err := top.TakeTexts(map[string]*string{"version": &version, "preset": &file.preset}); err != nil {
		return file, err
	}
	if number, _ := strconv.ParseFloat(cmp.Or(version, "1"), 64); number != ConfigVersion {
		return file, fmt.Errorf("its version is %s, and this release of visage reads version %d", version, ConfigVersion)
	}
	err = top.TakeEach("presets", func(name string, s options.Section) (err error) {
		entry := presetEntry{Preset: Preset{Name: name}}
		if err = s.TakeTexts(map[string]*string{"about": &entry.About, "alias": &entry.Alias}); err == nil {
			entry.Alias = options.Canonical(entry.Alias)
			entry.layer, err = takeLayer(s)
		}
		file.presets = append(file.presets, entry)
		return err
	})
	if err != nil {
		return file, err
	}
	file.arrays = map[string]stationTable{}
	err = top.TakeEach("arrays", func(name string, s options.Section) error {
		var array stationTable
		if err := s.TakeTexts(map[string]*string{"telescope": &array.telescope, "stations": &array.lines}); err != nil {
			return err
		}
		file.arrays[name] = array
		_, err := s.TakeOptions(&struct{}{})
		return err
	})
	if err != nil {
		return file, err
	}
	file.layer, err = takeLayer(top)
	return file, err
}

// takeLayer takes all remaining keys as settings.
func takeLayer(s options.Section) (l layer, err error) {
	if l.simulate, err = s.TakeSection("simulate", &Simulation{}); err != nil {
		return l, err
	}
	if l.train, err = s.TakeSection("train", &train.Recipe{}); err != nil {
		return l, err
	}
	l.image, err = s.TakeOptions(&Settings{})
	return l, err
}
