package imaging

import (
	"context"
	"slices"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// A narrow line is lost in the whole band, so the look for emission takes up
// to lookParts parts of the band too, each of lookPlanes planes or more.
const lookParts, lookPlanes = 8, 4

// chooseGrid takes the finest cell that any batch needs, and then the largest size.
func (c *Cube) chooseGrid(ctx context.Context, progress sky.Progress) error {
	s, earlier := c.Settings, c.Warnings
	choose := func(data *uvdata.Set, s Settings) (*Result, error) {
		j := &job{Result: &Result{}, data: data, settings: s}
		return j.Result, j.chooseGrid(ctx)
	}
	var finest coverage
	err := c.eachBatch(ctx, progress, func(b batch) (bool, error) {
		if finest.longest == 0 {
			c.describe(b.data)
		}
		covered, err := measureCoverage(b.data)
		if covered.longest > finest.longest {
			finest = covered
		}
		return s.Cell == 0, err
	})
	if err != nil {
		return err
	}
	const stage = "choosing the size"
	looking := progress
	if s.Size != 0 {
		looking = nil
	}
	defer looking.Report(stage, 1, 1)
	step := max(lookPlanes, (c.Axis.Planes+lookParts-1)/lookParts)
	return c.eachBatch(ctx, progress, func(b batch) (bool, error) {
		looking.Report(stage, 0, 1)
		whole, err := choose(b.data, s)
		if err != nil {
			return false, err
		}
		if c.Grid.Cell == 0 {
			c.Choice, c.Warnings = whole.Choice, slices.Concat(earlier, whole.Warnings)
			if s.Cell == 0 && whole.Grid.Cell > finest.cell() && s.Mask == "" {
				c.Grid.Width, c.Grid.Height, c.Grid.Cell = s.Size, s.Size, finest.cell()
			}
			s.Cell = c.Grid.Cell
		}
		if s.Size != 0 || whole.SizeReason == maskReason {
			return false, nil
		}
		c.widen(whole, earlier)
		for first := b.first; first < b.end && b.end-b.first > step; first += step {
			if data, _ := b.data.Between(c.Axis.Range(first, min(b.end, first+step))); len(data.Bands) > 0 {
				part, err := choose(data, s)
				if err != nil {
					return false, err
				}
				c.widen(part, earlier)
			}
		}
		return true, nil
	})
}

// widen takes the size of a look that asks for more, or that is the first to find emission.
func (c *Cube) widen(look *Result, earlier []string) {
	blank, found := c.SizeReason == blankReason, look.SizeReason != blankReason
	if c.Grid.Width == 0 || found && (blank || look.Grid.Width > c.Grid.Width) {
		scale := func(side int) int { return 2 * int(float64(side)*look.Grid.Cell.In(c.Grid.Cell)/2+0.5) }
		c.Grid.Width, c.Grid.Height = scale(look.Grid.Width), scale(look.Grid.Height)
		c.SizeReason, c.Warnings = look.SizeReason, slices.Concat(earlier, look.Warnings)
	}
}
