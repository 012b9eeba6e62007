package imaging

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Small planes cannot keep many cores busy, so several run at once, as long as
// they have no more than these pixels and visibilities between them.
const concurrentPixels, concurrentSamples = 1 << 24, 1 << 25

// ImagePlanes makes the planes with the given indices, and saves each, whole,
// as a file in folder. It reads only their channels, and holds only a few
// planes at a time. A plane's pixels do not depend on which others are made.
func (c *Cube) ImagePlanes(ctx context.Context, indices []int, folder string, progress sky.Progress) error {
	indices = slices.Compact(slices.Sorted(slices.Values(indices)))
	if len(indices) > 0 && (indices[0] < 0 || indices[len(indices)-1] >= c.Planes()) {
		return fmt.Errorf("the cube's planes are numbered from 0 to %d", c.Planes()-1)
	}
	defer c.unload()
	var mutex sync.Mutex
	done, total := 0, len(indices)
	report := func(more int) {
		mutex.Lock()
		defer mutex.Unlock()
		done += more
		progress.Report("planes", done, total)
	}
	for len(indices) > 0 {
		stokes, first := c.Plane(indices[0])
		count, _ := slices.BinarySearch(indices, indices[0]-first+c.batchEnd(first, c.Axis.Planes))
		_, last := c.Plane(indices[count-1])
		data, err := c.load(ctx, stokes, first, last+1, progress)
		if err != nil {
			return err
		}
		report(0)
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(min(c.concurrency(stokes), c.planesInMemory(data)))
		for _, index := range indices[:count] {
			group.Go(func() error {
				defer report(1)
				return c.imagePlane(ctx, data, index, folder)
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		indices = indices[count:]
	}
	return nil
}

func (c *Cube) concurrency(stokes uvdata.Product) int {
	if c.Settings.JoinChannels || c.Settings.Diffusion() && stokes == uvdata.StokesI { // one is work enough
		return 1
	}
	return max(1, min(parallel.Workers(), concurrentPixels/c.Grid.Len(), concurrentSamples/slices.Max(c.Samples)))
}

// imagePlane takes a plane's channels from data, which may be nil. A plane with none is blank.
func (c *Cube) imagePlane(ctx context.Context, data *uvdata.Set, index int, folder string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, channel := c.Plane(index)
	p := &plane{Version: planeVersion, Index: index, Grid: c.Grid}
	if data != nil {
		data, _ = data.Between(c.Axis.Range(channel, channel+1))
	}
	if data == nil || len(data.Bands) == 0 {
		return p.save(folder)
	}
	s := c.planeSettings(index)
	result, err := Run(ctx, data, s, nil)
	if err != nil {
		return c.fail(fmt.Errorf("%s: %w", c.planeName(index), err))
	}
	summary := Products{Data: data, Settings: s, Result: result}.Summary()
	p.Summary = PlaneSummary{
		Visibilities: data.Counts.Usable, MeanFrequency: meanFrequency(data), DirtyPeak: summary.DirtyPeak,
		FittedBeam: summary.FittedBeam, Methods: summary.Methods,
	}
	p.Beam, p.Warnings = result.Beam, result.Warnings
	for _, product := range allProducts {
		if product.wanted(c.set().settings) {
			p.addProduct(product, result)
		}
	}
	if result.Response != nil {
		p.add(responseName, result.Response.Image, sky.Beam{})
	}
	if result.Spectra != nil {
		p.Summary.MeanFrequency, p.Summary.Subbands = result.Spectra.Frequency, summary.Subbands
	}
	return p.save(folder)
}

// addProduct adds the layers that a product takes from the plane. Corrected
// images have none, since Assemble makes them of the others.
func (p *plane) addProduct(product product, r *Result) {
	switch {
	case product.image != nil && !product.corrected:
		image, beam := product.pick(r)
		if product.name == significanceName {
			beam = sky.Beam{} // a pure number, and not one per beam
		}
		if image != nil {
			p.add(product.name, image, beam)
		}
	case product.index != nil && product.index(r.Spectra) != nil:
		p.add(product.name, product.index(r.Spectra), r.Spectra.commonBeam())
	case product.subband != nil:
		for _, band := range r.Spectra.Subbands {
			p.add(subbandLayer(product.name, band.Plane), product.subband(&band), band.Beam)
		}
	}
}

func subbandLayer(product string, subband int) string { return fmt.Sprint(product, "#", subband) }
