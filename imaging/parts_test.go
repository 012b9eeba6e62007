package imaging

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	_ "github.com/visage/visage/uvdata/uvfits"
)

var errKilled = errors.New("killed")

// mortal is an operator that counts its major cycles, and dies after some.
type mortal struct {
	operator
	cycles, limit int
}

func (m *mortal) Residual(ctx context.Context, model *sky.Image) (*sky.Image, gridding.Fit, error) {
	if m.cycles == m.limit {
		return nil, gridding.Fit{}, errKilled
	}
	m.cycles++
	return m.operator.Residual(ctx, model)
}

// keptJob runs a method on the galaxy, with its parts under prefix.
type keptJob struct {
	t      *testing.T
	prefix string
	after  time.Duration
	order  Order
	data   *uvdata.Set
}

func newKeptJob(t *testing.T) *keptJob {
	data, err := uvdata.Load(t.Context(), "../testdata/galaxy.uvfits", uvdata.Selection{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := DefaultSettings()
	s.Size, s.Cell, s.Samples = 160, 1.5*sky.Arcsec, 5
	return &keptJob{t: t, prefix: filepath.Join(t.TempDir(), "a"), order: Order{Settings: s}, data: data}
}

func (k *keptJob) run(m method) (*job, error) {
	p, err := OpenParts(k.prefix, k.order, Shard{}, false)
	if err != nil {
		k.t.Fatal(err)
	}
	p.CheckpointAfter = k.after
	j, err := newJob(k.t.Context(), k.data, k.order.Settings, nil)
	if err != nil {
		k.t.Fatal(err)
	}
	return j, j.runKeeping(k.t.Context(), m, p, time.Now())
}

func (k *keptJob) clean(limit int) (found *Reconstruction, cycles int, err error) {
	counter := &mortal{limit: limit}
	j, err := k.run(func(ctx context.Context, j *job) error {
		counter.operator, j.operator = j.operator, counter
		return methods["multiscale"](ctx, j)
	})
	return j.Final(), counter.cycles, err
}

func TestResumedCleanRepeatsNoMajorCycle(t *testing.T) {
	k := newKeptJob(t)
	k.after = time.Hour
	whole, all, err := k.clean(-1)
	if _, absent := os.Stat(partsPath(k.prefix)); err != nil || all < 2 || absent == nil {
		t.Fatalf("a short run took %d cycles, gave %v, and left parts: %v", all, err, absent == nil)
	}
	k.after = 0
	if _, _, err := k.clean(1); !errors.Is(err, errKilled) {
		t.Fatal(err)
	}
	for _, want := range []int{all - 1, 0} {
		resumed, cycles, err := k.clean(-1)
		if err != nil || cycles != want {
			t.Fatalf("%d cycles, want %d: %v", cycles, want, err)
		}
		if !slices.Equal(resumed.Image.Pix, whole.Image.Pix) || resumed.ChiSquared != whole.ChiSquared || resumed.Iterations != whole.Iterations {
			t.Error("the resumed image differs")
		}
	}
	// Data that changed behind the back of the stamps.
	for i := range k.data.Bands[0].Vis {
		k.data.Bands[0].Vis[i] *= 1.01
	}
	if _, _, err := k.clean(-1); err == nil || !strings.Contains(err.Error(), "another grid or dirty image") {
		t.Errorf("other data gave %v", err)
	}
}

// Whatever CLEAN leaves in a job must come back from its checkpoint.
func TestRecalledCleanGivesTheSameResult(t *testing.T) {
	k := newKeptJob(t)
	s := &k.order.Settings
	s.Method, s.Size, s.Cell, s.Niter = "hogbom", 64, 3*sky.Arcsec, 200
	s.ChannelsOut, s.JoinChannels, s.SaveSourceList = AllChannels, true, true
	var results [2]*Result
	for i := range results {
		p, err := OpenParts(k.prefix, k.order, Shard{}, false)
		if err == nil {
			results[i], err = Run(t.Context(), k.data, s.With(p), func(stage string, _, _ int) {
				if stage == "CLEAN" && i > 0 {
					t.Error("CLEAN ran again")
				}
			})
		}
		if err != nil {
			t.Fatal(err)
		}
		results[i].Final().Elapsed = 0
	}
	// Gob, unlike ==, takes blank pixels to be equal.
	var first, second bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&first).Encode(results[0]), gob.NewEncoder(&second).Encode(results[1])); err != nil || !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Errorf("the results differ: %v", err)
	}
}

func TestStoredJobIsTheOrder(t *testing.T) {
	k := newKeptJob(t)
	k.order.Selection = uvdata.Selection{Channels: "1-2", Options: uvdata.Options{Frequency: 1.234567890123e9, PhaseCentre: &sky.Direction{RA: 1.23456789012345, Dec: -0.1, Frame: "ICRS"}}}
	k.order.Settings.Seed, k.order.Settings.Cell, k.order.Settings.Scales = 1<<63+1, 0.123456789*sky.Arcsec, []float64{0, 2.5}
	p, err := OpenParts(k.prefix, k.order, Shard{1, 2}, false)
	if err != nil || p.Claim() != nil {
		t.Fatal(err)
	}
	stored, err := ReadStoredJob(k.prefix)
	if err != nil {
		t.Fatal(err)
	}
	if difference := stored.Order.facts().Difference(k.order.facts(), nil); difference != "" || stored.Settings.Seed != 1<<63+1 ||
		stored.Selection.PhaseCentre.Separation(*k.order.Selection.PhaseCentre) > 1e-14 {
		t.Errorf("%s: %+v", difference, stored.Order)
	}
}

// draw has a sampler whose sample number n is n everywhere, and whose mean is -1.
func (k *keptJob) draw(weight float32, limit int) (p posterior, drawn []int, err error) {
	_, err = k.run(func(ctx context.Context, j *job) (err error) {
		flat := func(v int) *sky.Image {
			return &sky.Image{Grid: j.Grid, Pix: slices.Repeat([]float32{float32(v)}, j.Grid.Len())}
		}
		p, err = j.drawMissing(ctx, []float32{weight}, func(_ context.Context, first, n int, yield func(*sky.Image)) (*sky.Image, error) {
			for number := first; number < first+n; number++ {
				drawn = append(drawn, number)
				if yield(flat(number)); len(drawn) == limit {
					return nil, errKilled
				}
			}
			return flat(-1), nil
		})
		return err
	})
	return p, drawn, err
}

func TestResumedSamplerDrawsOnlyWhatIsMissing(t *testing.T) {
	k := newKeptJob(t)
	for _, c := range []struct {
		limit int
		want  []int
	}{{2, []int{0, 1}}, {3, []int{2, 3, 4}}, {0, []int{0}}} { // the last is for the mean alone
		p, drawn, err := k.draw(1, c.limit)
		if !slices.Equal(drawn, c.want) || (err == nil) != (c.limit == 0) {
			t.Fatalf("it drew %v, want %v: %v", drawn, c.want, err)
		}
		for number, sample := range p.samples {
			if sample.At(3, 3) != float32(number) || p.mean.At(3, 3) != -1 {
				t.Errorf("sample %d is %g", number, sample.At(3, 3))
			}
		}
	}
}

func TestAnotherNetworksSamplesServeOnlyIfWhole(t *testing.T) {
	k := newKeptJob(t)
	if _, _, err := k.draw(1, 2); !errors.Is(err, errKilled) {
		t.Fatal(err)
	}
	for _, c := range []struct {
		network float32
		want    []int
	}{{2, []int{0, 1, 2, 3, 4}}, {3, nil}} {
		if p, drawn, err := k.draw(c.network, -1); err != nil || !slices.Equal(drawn, c.want) || p.mean == nil || p.samples[4].At(3, 3) != 4 {
			t.Errorf("network %g drew %v, want %v: %v", c.network, drawn, c.want, err)
		}
	}
}

func TestRunOutlivesACheckpointThatCannotBeWritten(t *testing.T) {
	k := newKeptJob(t)
	j, err := k.run(func(_ context.Context, j *job) error {
		return errors.Join(os.WriteFile(partsPath(k.prefix), nil, 0o600), j.keep("a", step{}), j.keep("b", step{}))
	})
	if err != nil || len(j.Warnings) == 0 || !strings.Contains(j.Warnings[len(j.Warnings)-1], "without checkpoints") {
		t.Errorf("%v, with the warnings %q", err, j.Warnings)
	}
}

func TestShardsShareOutEveryUnitOnceAndEvenly(t *testing.T) {
	for total := 1; total < 30; total++ {
		for count := 1; count < 35; count++ {
			sizes := make([]int, min(count, total))
			for unit := range total {
				sizes[shardOf(unit, total, count)-1]++
			}
			if slices.Max(sizes)-slices.Min(sizes) > 1 {
				t.Fatalf("%d shards of %d units have %v", count, total, sizes)
			}
		}
	}
}
