package imaging

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/visage/visage/sky"
)

// drawFunc hands n samples to yield, from number first on. It returns the
// posterior mean if the method computes that apart from them.
type drawFunc func(ctx context.Context, first, n int, yield func(*sky.Image)) (mean *sky.Image, err error)

const meanName = "mean"

func sampleName(number int) string { return fmt.Sprintf("sample-%04d", number+1) }

// holdsSamples reports whether p, which may be nil, has samples or is to get a share of them.
func (p *Parts) holdsSamples() bool {
	if p == nil || p.Order.Unit() != bySample {
		return false
	}
	status, _ := p.Status("") // only other units can fail
	return p.isShard() || len(status.Missing) < status.Total
}

// drawMissing returns the posterior, and draws only the samples that are not
// stored. A shard draws its share of those, and returns ErrShardDone.
func (j *job) drawMissing(ctx context.Context, weights []float32, draw drawFunc) (posterior, error) {
	d := &drawing{job: j, draw: draw, network: sync.OnceValue(func() string { return digest(weights) })}
	d.samples, d.drawnBy = make([]*sky.Image, j.settings.Samples), map[string]string{}
	missing, err := d.recallAll()
	if err != nil {
		return posterior{}, err
	}
	for len(missing) > 0 {
		n := 1
		for n < len(missing) && missing[n] == missing[0]+n {
			n++
		}
		if err := d.drawRun(ctx, missing[0], n); err != nil {
			return posterior{}, err
		}
		missing = missing[n:]
	}
	if j.keeper != nil && j.keeper.isShard() {
		return posterior{}, ErrShardDone
	}
	if !d.hasMean { // a kill came between the last sample and the mean
		d.mean, err = draw(ctx, 0, 1, func(*sky.Image) {})
	}
	return d.posterior, err
}

type drawing struct {
	posterior
	job     *job
	draw    drawFunc
	network func() string
	drawnBy map[string]string // the network of each stored image, by its name
	hasMean bool              // it is known, though it may be nil
}

// recall returns a stored image, or nil, and notes its network.
func (d *drawing) recall(name string) (*sky.Image, error) {
	s, err := d.job.recall(name)
	if s == nil {
		return nil, err
	}
	d.drawnBy[name] = s.Network
	return s.Image, nil
}

func (d *drawing) keep(name string, image *sky.Image) error {
	if !d.job.keeper.isKeeping() {
		return nil
	}
	return d.job.keep(name, step{Image: image, Network: d.network()})
}

// recallAll takes up what is stored, and returns the numbers of the samples left to draw.
func (d *drawing) recallAll() (missing []int, err error) {
	k := cmp.Or(d.job.keeper, &keeper{Parts: &Parts{}})
	var own []int
	for number := range d.samples {
		if k.shard.holds(number, len(d.samples)) {
			own = append(own, number)
			if d.samples[number], err = d.recall(sampleName(number)); err != nil {
				return nil, err
			}
		}
	}
	if d.mean, err = d.recall(meanName); err != nil {
		return nil, err
	}
	if err := d.dropStale(len(own) + 1); err != nil {
		return nil, err
	}
	missing, d.hasMean = slices.DeleteFunc(own, func(n int) bool { return d.drawnBy[sampleName(n)] != "" }), d.drawnBy[meanName] != ""
	if k.merging && len(missing) > 0 { // they were there, but damaged
		return nil, cmp.Or(k.checkComplete(""), fmt.Errorf("%s changed during the merge: run that again", k.Path()))
	}
	return missing, nil
}

// dropStale deletes the images of another release's network, unless it made all
// that are wanted: a posterior is of one network.
func (d *drawing) dropStale(wanted int) error {
	networks := slices.Compact(slices.Sorted(maps.Values(d.drawnBy)))
	if len(d.drawnBy) == wanted && len(networks) == 1 || !slices.ContainsFunc(networks, func(n string) bool { return n != d.network() }) {
		return nil
	}
	k := d.job.keeper
	if k.merging {
		return fmt.Errorf("the samples in %s are of two networks: run the job without --shard, which draws the older ones again", k.Path())
	}
	d.job.warn("some stored samples are of another release's network, and are drawn again")
	for name, network := range d.drawnBy {
		if network != d.network() {
			delete(d.drawnBy, name)
			if err := k.folder.Delete(path.Join(k.scope, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *drawing) drawRun(ctx context.Context, first, n int) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var failure error
	next := first
	mean, err := d.draw(ctx, first, n, func(sample *sky.Image) {
		if d.samples[next] = sample; failure == nil {
			failure = d.keep(sampleName(next), sample)
		}
		if next++; failure != nil {
			cancel()
		}
	})
	if err = cmp.Or(failure, err); err != nil {
		return err
	}
	d.mean, d.hasMean = mean, true
	return d.keep(meanName, mean)
}
