package imaging

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/visage/visage"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/internal/parts"
)

// SurveyVersion is the version of survey.json's format. Adding a key does not change it.
const SurveyVersion = 1

// Survey is a job that images each input alone, with the same settings. The
// products of an input NAME.ms go under the prefix PREFIX/NAME/NAME.
type Survey struct {
	parts  *Parts
	prefix string
	names  []string
}

// SurveyEntry is one input in survey.json.
type SurveyEntry struct {
	Input   string          `json:"input"`
	Name    string          `json:"name"`
	Summary json.RawMessage `json:"summary"` // its summary.json
}

// surveyed is the part that says that an input is done: the stamps of the input and of its summary.
type surveyed struct{ Input, Summary string }

// SurveyPath is the file that lists a survey's results.
func SurveyPath(prefix string) string { return productPath(prefix, "survey.json") }

// Survey returns the order's survey.
func (p *Parts) Survey(prefix string) (*Survey, error) {
	names, err := surveyNames(p.Order.Inputs)
	return &Survey{p, prefix, names}, err
}

// surveyNames names each input by its file, less the extension. If that leaves
// two alike in any letter case, all keep their extensions, or gain their folders.
func surveyNames(inputs []string) ([]string, error) {
	paths := make([][]string, len(inputs))
	deepest := 0
	for i, input := range inputs {
		whole, err := filepath.Abs(input)
		if err != nil {
			return nil, err
		}
		paths[i] = strings.Split(filepath.ToSlash(whole[len(filepath.VolumeName(whole)):]), "/")
		deepest = max(deepest, len(paths[i]))
	}
	var a, b int
	for try := range 2 * deepest {
		names := make([]string, len(inputs))
		for i, path := range paths {
			last := slices.Clone(path[max(0, len(path)-1-try/2):])
			if try%2 == 0 {
				last[len(last)-1] = stem(last[len(last)-1])
			}
			names[i] = strings.Join(last, "-")
		}
		if a, b = firstAlike(names); a == b {
			return names, nil
		}
	}
	return nil, fmt.Errorf("%s and %s would have the same products: give each input once, under a name of its own", inputs[a], inputs[b])
}

// firstAlike returns the places of two names that differ at most in case, or 0 and 0.
func firstAlike(names []string) (a, b int) {
	seen := map[string]int{}
	for b, name := range names {
		if a, taken := seen[strings.ToLower(name)]; taken {
			return a, b
		}
		seen[strings.ToLower(name)] = b
	}
	return 0, 0
}

func stem(name string) string {
	short := strings.TrimSuffix(name, ".gz")
	if short = strings.TrimSuffix(short, filepath.Ext(short)); strings.Trim(short, ".") == "" {
		return name
	}
	return short
}

func (s *Survey) prefixOf(unit int) string {
	return filepath.Join(s.prefix, s.names[unit], s.names[unit])
}

func (s *Survey) partName(unit int) string { return "inputs/" + s.names[unit] }

// finished returns an input's entry, or nil unless the input and its summary are as this job left them.
func (s *Survey) finished(unit int) *SurveyEntry {
	input, path := s.parts.Order.Inputs[unit], productPath(s.prefixOf(unit), summaryName)
	var stored surveyed
	if found, _ := s.parts.folder.Load(s.partName(unit), &stored); !found || stored != (surveyed{parts.Stamp(input), parts.Stamp(path)}) {
		return nil
	}
	summary, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return &SurveyEntry{input, s.names[unit], summary}
}

// Run calls image, which writes the products, for each input of the job or the
// shard that is not done. One that fails does not stop the others, and the error
// names all that did. A shard that succeeds returns ErrShardDone.
func (s *Survey) Run(ctx context.Context, image func(order Order, prefix string) error) error {
	var failures []error
	for unit, input := range s.parts.Order.Inputs {
		if s.parts.merging || !s.parts.shard.holds(unit, len(s.names)) || s.finished(unit) != nil {
			continue
		}
		order, stamp := s.parts.Order, parts.Stamp(input)
		order.Inputs, order.Each = []string{input}, false
		err := image(order, s.prefixOf(unit))
		if err == nil {
			done := surveyed{stamp, parts.Stamp(productPath(s.prefixOf(unit), summaryName))}
			err = errors.Join(s.parts.folder.Delete(s.partName(unit)), s.parts.folder.Save(s.partName(unit), done))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			failures = append(failures, err)
		}
	}
	if failures != nil {
		return fmt.Errorf("%d of the inputs failed; mend them or leave them out, and repeat the command, which skips the others:\n%w", len(failures), errors.Join(failures...))
	}
	if s.parts.isShard() {
		return ErrShardDone
	}
	return nil
}

// Write stores survey.json, which holds the summary of every input.
func (s *Survey) Write(overwrite bool) error {
	entries := make([]*SurveyEntry, len(s.names))
	for unit := range entries {
		if entries[unit] = s.finished(unit); entries[unit] == nil {
			return fmt.Errorf("%s or its products changed during the run: repeat the command with --overwrite", s.parts.Order.Inputs[unit])
		}
	}
	return atomicfile.Write(SurveyPath(s.prefix), overwrite, atomicfile.JSON(struct {
		Version int            `json:"version"`
		Program string         `json:"visage"`
		Images  []*SurveyEntry `json:"images"`
	}{SurveyVersion, visage.Version(), entries}))
}
