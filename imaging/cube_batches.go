package imaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// A batch, which is one pass over the inputs, has at most batchSamples
// visibilities, unless one plane has more. Each counts as batchBytes of the memory
// allowed, which leaves room for the planes that are being made.
const batchSamples, batchBytes = 1 << 26, 64

// batch holds the data of the channels from first up to, but not including, end.
type batch struct {
	stokes     uvdata.Product
	first, end int
	data       *uvdata.Set // nil if none are usable
}

// batchEnd returns the end of the longest batch of channels from first on, up to limit.
func (c *Cube) batchEnd(first, limit int) int {
	end, samples := first+1, c.Samples[first]
	most := min(batchSamples, int(cmp.Or(c.Selection.Memory.Allowance, c.Settings.budget()/2)/batchBytes))
	for ; end < limit && samples+c.Samples[end] <= most; end++ {
		samples += c.Samples[end]
	}
	return end
}

// load returns data that include some channels, or nil if none of those is usable.
func (c *Cube) load(ctx context.Context, stokes uvdata.Product, first, end int, progress sky.Progress) (*uvdata.Set, error) {
	if b := c.loaded; b.stokes == stokes && b.first <= first && end <= b.end {
		return b.data, nil
	}
	c.unload()
	selection, whole := c.selection(stokes), end-first == c.Axis.Planes
	if !whole {
		selection.Between = c.Axis.Range(first, end)
	}
	data, err := Load(ctx, c.Inputs, selection, c.planeSettings(0), progress)
	if err == nil && c.Grid.Cell > 0 && data.Field.Centre != c.Field.Centre {
		// These channels lack a pointing, or have one more, which moves a mosaic's middle.
		data.Close()
		selection.Shift = fmt.Sprintf("%.15fdeg,%.15fdeg", c.Field.Centre.RA.In(sky.Degree), c.Field.Centre.Dec.In(sky.Degree))
		data, err = Load(ctx, c.Inputs, selection, c.planeSettings(0), progress)
	}
	if err != nil && (whole || !errors.Is(err, uvdata.ErrNoData)) {
		return nil, err
	}
	c.loaded = batch{stokes, first, end, data}
	return data, nil
}

func (c *Cube) unload() {
	c.loaded.data.Close()
	c.loaded = batch{}
}

// eachBatch visits the usable data of the first Stokes parameter, from the highest frequencies down.
func (c *Cube) eachBatch(ctx context.Context, progress sky.Progress, visit func(b batch) (more bool, err error)) error {
	var batches []batch
	for first := 0; first < c.Axis.Planes; first = batches[len(batches)-1].end {
		batches = append(batches, batch{stokes: c.Stokes[0], first: first, end: c.batchEnd(first, c.Axis.Planes)})
	}
	found := false
	for _, b := range slices.Backward(batches) {
		var err error
		if b.data, err = c.load(ctx, b.stokes, b.first, b.end, progress); err != nil {
			return err
		} else if b.data == nil {
			continue
		}
		found = true
		if more, err := visit(b); err != nil {
			return c.fail(err)
		} else if !more {
			break
		}
	}
	if !found {
		return c.fail(fmt.Errorf("no channel has usable visibilities of Stokes %v; check the flags and the selection", c.Stokes[0]))
	}
	return nil
}
