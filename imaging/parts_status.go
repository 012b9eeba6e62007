package imaging

import (
	"fmt"
	"slices"
	"strings"

	"github.com/visage/visage/internal/slurm"
)

// mostNamed is how many missing units an error lists by name.
const mostNamed = 8

// Status says how far a job that splits has come.
type Status struct {
	Total   int   // units; 0 for a cube that no shard has planned yet
	Missing []int // counted from 0

	name func(unit int) string
}

// Status looks at which parts are there.
func (p *Parts) Status(prefix string) (status Status, err error) {
	var done func(unit int) bool
	switch p.Order.Unit() {
	case byInput:
		survey, err := p.Survey(prefix)
		if err != nil {
			return status, err
		}
		status.Total, status.name = len(p.Order.Inputs), func(unit int) string { return p.Order.Inputs[unit] }
		done = func(unit int) bool { return survey.finished(unit) != nil }
	case byPlane:
		cube, err := p.storedCube()
		if cube == nil {
			return status, err
		}
		status.Total, status.name, done = cube.Planes(), cube.planeName, p.hasPlane
	case bySample:
		status.Total, status.name = p.Order.Settings.Samples, func(unit int) string { return fmt.Sprint("sample ", unit+1) }
		done = func(unit int) bool { return p.folder.Has(sampleName(unit)) }
	}
	for unit := range status.Total {
		if !done(unit) {
			status.Missing = append(status.Missing, unit)
		}
	}
	return status, nil
}

// Shards lists those of count shards that have work left.
func (s Status) Shards(count int) (indices []int) {
	if s.Total == 0 {
		s = Status{Total: count}
		for unit := range count {
			s.Missing = append(s.Missing, unit)
		}
	}
	for _, unit := range s.Missing {
		indices = append(indices, shardOf(unit, s.Total, count))
	}
	return slices.Compact(indices)
}

func (p *Parts) checkComplete(prefix string) error {
	status, err := p.Status(prefix)
	switch {
	case err != nil:
		return err
	case p.shards == 0:
		return fmt.Errorf("%s holds the checkpoints of a run that was not split: repeat that command to finish it", p.Path())
	case status.Total == 0:
		return fmt.Errorf("%s lacks all %d shards: run them, or repeat visage submit", p.Path(), p.shards)
	case len(status.Missing) == 0:
		return nil
	}
	var names []string
	for _, unit := range status.Missing[:min(mostNamed, len(status.Missing))] {
		names = append(names, status.name(unit))
	}
	if more := len(status.Missing) - len(names); more > 0 {
		names = append(names, fmt.Sprint("and ", more, " more"))
	}
	return fmt.Errorf("%s lacks %d of %d %ss (%s): run shard %s of %d again, or repeat visage submit",
		p.Path(), len(status.Missing), status.Total, p.Order.Unit(), strings.Join(names, ", "), slurm.Ranges(status.Shards(p.shards)), p.shards)
}

// ShardIsDone reports whether this run is a shard with nothing left to do.
func (p *Parts) ShardIsDone(prefix string) (bool, error) {
	if !p.isShard() || p.Order.Each { // a survey looks at its own inputs alone
		return false, nil
	}
	status, err := p.Status(prefix)
	return err == nil && !slices.Contains(status.Shards(p.shard.Count), p.shard.Index), err
}
