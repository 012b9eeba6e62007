package imaging

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/visage/visage/internal/parts"
)

// Parts keeps the finished parts of a job in the folder PREFIX-parts, where a
// later run finds them. That serves for checkpoints, and for splitting the job:
// by input file if each is imaged alone, else by plane if it is a cube, and else
// by posterior sample.
type Parts struct {
	Order Order
	// CheckpointAfter is how long a job runs before it starts to keep its parts.
	// A shard, and a job that found parts, keep them from the start.
	CheckpointAfter time.Duration

	folder  *parts.Folder
	shard   Shard // zero unless this run is one
	shards  int   // how many there were when the job was last split
	merging bool
	resumed bool
	started time.Time
}

// Shard is one of Count equal shares of a job. Index counts from 1.
type Shard struct{ Index, Count int }

// MaxShards is the most that a job splits into.
const MaxShards = 1 << 20

// ErrShardDone is what a shard returns in place of a result, once its parts are stored.
var ErrShardDone = errors.New("the shard is done")

// ParseShard reads text such as "2/8".
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	i, _ := strconv.Atoi(strings.TrimSpace(index))
	n, _ := strconv.Atoi(strings.TrimSpace(count))
	if i < 1 || i > n || n > MaxShards {
		return Shard{}, fmt.Errorf("%q is not i/n with i from 1 to n, such as 2/8", text)
	}
	return Shard{i, n}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// holds reports whether a shard has one of total units, which count from 0.
// Shares are runs of neighbours, and the zero Shard has all.
func (s Shard) holds(unit, total int) bool {
	return s.Count == 0 || s.Index == shardOf(unit, total, s.Count)
}

func shardOf(unit, total, shards int) int { return unit*min(shards, total)/total + 1 }

// partsPath is the folder that holds the parts of the job with this prefix.
func partsPath(prefix string) string { return productPath(prefix, "parts") }

// OpenParts prepares to run a whole job, if shard is zero, or a shard of it. It
// writes nothing. Parts of a job with other inputs or settings are an error,
// unless replace allows them to be removed.
func OpenParts(prefix string, order Order, shard Shard, replace bool) (*Parts, error) {
	if shard != (Shard{}) && order.Unit() == "" {
		return nil, fmt.Errorf("one image by %s does not split: shards share out the samples of a diffusion method, "+
			"the planes of a cube (--channels-out, --stokes), or inputs that are imaged apart (--each)", order.Settings.Method)
	}
	stored, err := order.store(shard.Count)
	if err != nil {
		return nil, err
	}
	folder, err := parts.Open(partsPath(prefix), order.facts(), defaultFacts(), stored, replace)
	if err != nil {
		return nil, err
	}
	return &Parts{Order: order, folder: folder, shard: shard, shards: shard.Count, resumed: folder.Resumed(), started: time.Now()}, nil
}

// With returns settings under which Run takes up the parts that are there, and
// keeps those that it makes. They are for the order's data alone.
func (s Settings) With(p *Parts) Settings {
	s.parts = p
	return s
}

// Path is the folder of the parts.
func (p *Parts) Path() string { return p.folder.Path() }

// Resumed reports whether the job had been started before.
func (p *Parts) Resumed() bool { return p.resumed }

// Claim records the job in its folder, as storing the first part does.
func (p *Parts) Claim() error { return p.folder.Claim() }

// Remove deletes the parts. Call it once the products are written.
func (p *Parts) Remove() error { return p.folder.Remove() }

// Abandon is for a run that has failed. It removes the planes of a cube that had
// hardly begun, and reports whether parts remain.
func (p *Parts) Abandon() (kept bool) {
	if p.folder.Holds() && !p.Worthwhile() && !p.Order.Each {
		_ = p.Remove()
	}
	return p.folder.Holds()
}

// Worthwhile reports whether the job has come far enough for its parts to be kept.
func (p *Parts) Worthwhile() bool { return p.worthwhileSince(p.started) }

func (p *Parts) worthwhileSince(start time.Time) bool {
	return p.isShard() || p.Resumed() || time.Since(start) >= p.CheckpointAfter
}

func (p *Parts) isShard() bool { return p.shard != Shard{} }
