package imaging

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/internal/parts"
	"github.com/visage/visage/uvdata"
)

// Order is a job as the user gave it.
type Order struct {
	Inputs    []string
	Selection uvdata.Selection
	Settings  Settings
	Each      bool // image each input alone, as a Survey
}

// The units that a job splits by.
const (
	byInput  = "input"
	byPlane  = "plane"
	bySample = "sample"
)

// Unit is what the job splits by: "input", "plane", "sample", or "" if it does not.
func (o Order) Unit() string {
	switch {
	case o.Each:
		return byInput
	case o.Settings.IsCube():
		return byPlane
	case o.Settings.Diffusion():
		return bySample
	}
	return ""
}

// hardwareKeys are the settings that change a result only by rounding, so that shards may differ in them.
var hardwareKeys = []string{"device", "cuda-libraries", "memory", "temp-dir"}

// facts are all that the parts depend on. A survey stamps each input as it
// images it, so that its list may change.
func (o Order) facts() parts.Facts {
	facts := o.choices()
	if !o.Each {
		for i, input := range o.Inputs {
			facts[fmt.Sprint("input ", i+1)] = parts.Stamp(input)
		}
	}
	for key, path := range map[string]string{"mask": o.Settings.Mask, "prior": o.Settings.Prior} {
		if path != "" {
			facts[key] = parts.Stamp(path)
		}
	}
	return facts
}

func (o Order) choices() parts.Facts {
	facts := parts.Facts{"each": fmt.Sprint(o.Each)}
	for _, option := range options.Of(&o.Settings) {
		if !slices.Contains(hardwareKeys, option.Key) {
			facts[option.Key] = option.String()
		}
	}
	addFields(facts, "selection", selectionFields(o.Selection))
	return facts
}

// selectionFields goes by way of JSON, so that no field can be forgotten. It
// leaves out where the data are held, which does not change them.
func selectionFields(selection uvdata.Selection) (fields map[string]any) {
	text, _ := json.Marshal(selection) // its quantities never fail
	_ = json.Unmarshal(text, &fields)
	delete(fields, "Memory")
	return fields
}

func addFields(facts parts.Facts, name string, value any) {
	if fields, ok := value.(map[string]any); ok {
		for key, field := range fields {
			addFields(facts, name+"."+key, field)
		}
	} else if value != nil {
		facts[name] = fmt.Sprint(value)
	}
}

func defaultFacts() parts.Facts { return Order{Settings: DefaultSettings()}.choices() }

// storedOrder is an Order in job.json.
type storedOrder struct {
	Folder    string          `json:"working_folder"`
	Inputs    []string        `json:"inputs"`
	Each      bool            `json:"each"`
	Selection json.RawMessage `json:"selection"`
	Settings  map[string]any  `json:"settings"`
	Shards    int             `json:"shards"`
}

func (o Order) store(shards int) (storedOrder, error) {
	folder, err := os.Getwd()
	selection, _ := json.Marshal(selectionFields(o.Selection))
	stored := storedOrder{folder, o.Inputs, o.Each, selection, map[string]any{}, shards}
	for _, option := range options.Of(&o.Settings) {
		stored.Settings[option.Key] = option.String()
	}
	return stored, err
}

// StoredJob is a job whose parts lie in a folder.
type StoredJob struct {
	Order
	// Folder is where the job was started, and so where its relative paths begin.
	Folder string

	shards   int
	manifest parts.Manifest
}

// ReadStoredJob reads what job the parts of a prefix belong to.
func ReadStoredJob(prefix string) (*StoredJob, error) {
	manifest, err := parts.ReadManifest(partsPath(prefix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no job: give the prefix that the shards had after -o, and run them first", partsPath(prefix))
	} else if err != nil {
		return nil, err
	}
	var stored storedOrder
	var selection uvdata.Selection
	settings := DefaultSettings()
	if err = json.Unmarshal(manifest.Job, &stored); err == nil {
		err = errors.Join(json.Unmarshal(stored.Selection, &selection), options.Apply(&settings, stored.Settings), settings.Validate())
	}
	if err != nil {
		return nil, fmt.Errorf("the job in %s is damaged: %w", partsPath(prefix), err)
	}
	order := Order{Inputs: stored.Inputs, Selection: selection, Settings: settings, Each: stored.Each}
	return &StoredJob{Order: order, Folder: stored.Folder, shards: stored.Shards, manifest: manifest}, nil
}

// OpenToMerge returns the parts, under which Run, Parts.Cube and Survey make
// nothing that a shard should have. If any is missing, the error names it.
func (s *StoredJob) OpenToMerge(prefix string) (*Parts, error) {
	if difference := s.Order.facts().Difference(s.manifest.Facts, defaultFacts()); difference != "" {
		return nil, fmt.Errorf("a file has changed since the shards in %s ran (%s): put it back, or run them again with --overwrite", partsPath(prefix), difference)
	}
	p := &Parts{Order: s.Order, folder: parts.Reopen(partsPath(prefix), s.manifest), resumed: true, shards: s.shards, merging: true, started: time.Now()}
	return p, p.checkComplete(prefix)
}
