package imaging

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"path"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/sky"
)

// witnessPixels is how many pixels of the dirty image each part carries, to show what data it is of.
const witnessPixels = 4096

// keeper stores and recalls the steps of one job: its major cycles, CLEAN's
// result and the samples.
type keeper struct {
	*Parts
	scope   string // the subfolder of a cube's plane, or empty
	started time.Time
	witness witness
	failed  bool // a checkpoint could not be written
}

type witness struct {
	Grid  sky.Grid
	Dirty []float32
}

// step is a part. Each kind uses the fields that it needs.
type step struct {
	Witness witness
	Image   *sky.Image // a major cycle's residual, a sample, or the posterior mean
	Fit     gridding.Fit
	Network string // the digest of its weights

	Cleaned           *clean.Result
	Components        []clean.Component
	Models, Residuals []*sky.Image // of joined sub-bands
}

// runKeeping runs a method, and keeps its steps in p, which may be nil.
func (j *job) runKeeping(ctx context.Context, run method, p *Parts, started time.Time) error {
	if p == nil {
		return run(ctx, j)
	}
	k := &keeper{Parts: p, started: p.started, witness: witness{Grid: j.Grid}}
	for i := 0; i < j.Grid.Len(); i += j.Grid.Len()/witnessPixels | 1 {
		k.witness.Dirty = append(k.witness.Dirty, j.Dirty.Pix[i])
	}
	j.keeper = k
	if p.Order.Unit() == byPlane { // the plane is the shard's unit, and its steps are mere checkpoints
		k.Parts = &Parts{CheckpointAfter: p.CheckpointAfter, folder: p.folder}
		k.scope, k.started = fmt.Sprintf("plane-%s-%d-%s", j.settings.Method, j.settings.Seed, digest(k.witness.Dirty)), started
	}
	if k.merging {
		j.settings.Device = "cpu" // the samples are drawn
	}
	err := run(ctx, j)
	switch {
	case err != nil:
		return err
	case k.scope != "":
		return k.folder.Delete(k.scope)
	case k.isShard():
		return fmt.Errorf("the shard drew no samples: %s", strings.Join(j.Warnings, "; "))
	case k.merging && j.Final().Samples != nil:
		j.Final().Stop = fmt.Sprintf("it drew %d samples in %d shards", j.settings.Samples, min(k.shards, j.settings.Samples))
	}
	return nil
}

func digest(values []float32) string {
	sum := sha256.New()
	for chunk := range slices.Chunk(values, pixelsPerTask) {
		_ = binary.Write(sum, binary.LittleEndian, chunk) // a hash never fails
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// recall returns a stored step, or nil.
func (j *job) recall(name string) (*step, error) {
	k := j.keeper
	if k == nil {
		return nil, nil
	}
	var s step
	if found, err := k.folder.Load(path.Join(k.scope, name), &s); !found {
		return nil, err
	}
	if !s.Witness.matches(k.witness, j.settings.Accuracy) {
		return nil, fmt.Errorf("the parts in %s have another grid or dirty image than this run: remove that folder to start again", k.Path())
	}
	return &s, nil
}

// matches allows for another processor's rounding, and its choice of gridding kernel.
func (w witness) matches(other witness, accuracy float64) bool {
	if w.Grid.Width != other.Grid.Width || len(w.Dirty) != len(other.Dirty) || math.Abs(w.Grid.Cell.In(other.Grid.Cell)-1) > 1e-9 {
		return false
	}
	var misfit, power float64
	for i, v := range w.Dirty {
		misfit, power = math.Hypot(misfit, float64(v-other.Dirty[i])), math.Hypot(power, float64(v))
	}
	return misfit <= 10*accuracy*power
}

func (k *keeper) isKeeping() bool { return k != nil && !k.failed && k.worthwhileSince(k.started) }

// keep stores a step. Only a shard, which has nothing else to show, fails if it cannot.
func (j *job) keep(name string, s step) error {
	k := j.keeper
	if !k.isKeeping() {
		return nil
	}
	if j.Grid.Len() >= memory.LargeImage { // encoding takes several times an image's memory
		memory.Trim()
		defer debug.FreeOSMemory()
	}
	s.Witness = k.witness
	err := k.folder.Save(path.Join(k.scope, name), s)
	if err != nil && !k.isShard() {
		k.failed = true
		j.warn("the run went on without checkpoints: %v", err)
		return nil
	}
	return err
}
