package imaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// A batch, which is one pass over the inputs, has at most batchSamples
// visibilities, unless one plane has more. Each counts as batchBytes of the memory
// allowed, which leaves room for the planes that are being made.
const batchSamples, batchBytes = 1 << 26, 64

// A narrow line is lost in the whole band, so the look for emission takes up
// to lookParts parts of the band too, each of lookPlanes planes or more.
const lookParts, lookPlanes = 8, 4

// Cube is the plan of a list of independent planes on one grid: each channel of
// each Stokes parameter, with the channels running fastest. ImagePlanes makes
// any of them, on any machine, and Assemble turns them all into the products.
// Its exported fields are all that those need, and survive encoding/gob.
type Cube struct {
	Inputs    []string
	Selection uvdata.Selection
	Settings  Settings

	Choice
	Stokes   []uvdata.Product
	Axis     uvdata.Axis
	Frame    string      // of rest, if the plan chose to convert to one
	Subbands uvdata.Axis // of each plane, if the settings join channels
	// Samples counts the visibilities of each channel, flagged ones too.
	Samples   []int
	Meta      fits.Meta // the products' header, but for unit and beam
	Field     uvdata.Field
	Selected  SelectionSummary
	Pointings int
	Dishes    []primarybeam.Dish // nil if the primary beam is not known
	Notes     []string           // on how the inputs were read
	Warnings  []string

	loaded batch
}

// batch holds the data of the channels from first up to, but not including, end.
type batch struct {
	stokes     uvdata.Product
	first, end int
	data       *uvdata.Set // nil if none are usable
}

// PlanCube divides the inputs' band into channels, and chooses the grid. It
// fails before it reads any sample if an input lacks the correlations.
func PlanCube(ctx context.Context, inputs []string, selection uvdata.Selection, s Settings, progress sky.Progress) (*Cube, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	c := &Cube{Inputs: inputs, Selection: selection, Settings: s, Stokes: s.stokes()}
	if err := c.divideBand(ctx); err != nil {
		return nil, err
	}
	if err := c.chooseGrid(ctx, progress); err != nil {
		return nil, err
	}
	if s.Diffusion() && c.Stokes[len(c.Stokes)-1] != uvdata.StokesI {
		c.Notes = append(c.Notes, "the prior is for positive emission, so Q, U and V have multi-scale CLEAN and no error maps")
	}
	return c, nil
}

// Planes is the number of planes.
func (c *Cube) Planes() int { return len(c.Stokes) * c.Axis.Planes }

// Plane returns the Stokes parameter and the channel of a plane.
func (c *Cube) Plane(index int) (stokes uvdata.Product, channel int) {
	return c.Stokes[index/c.Axis.Planes], index % c.Axis.Planes
}

func (c *Cube) planeName(index int) string {
	stokes, channel := c.Plane(index)
	switch {
	case c.Axis.Planes == 1:
		return fmt.Sprint("Stokes ", stokes)
	case len(c.Stokes) == 1:
		return fmt.Sprint("channel ", channel)
	}
	return fmt.Sprint("channel ", channel, " of Stokes ", stokes)
}

func (c *Cube) fail(err error) error {
	return fmt.Errorf("cannot image %s: %w", strings.Join(c.Inputs, ", "), err)
}

// selection is that of one Stokes parameter.
func (c *Cube) selection(stokes uvdata.Product) uvdata.Selection {
	selection := c.Selection
	selection.Stokes, selection.Frame = stokes, cmp.Or(selection.Frame, c.Frame)
	return selection
}

// chooseFrame takes topocentric channels to the LSRK if the cube will have
// velocities, since a line drifts through them as the Earth moves.
func (c *Cube) chooseFrame(ctx context.Context, channels []uvdata.Channel) ([]uvdata.Channel, error) {
	hasRest := c.Settings.RestFrequency > 0 || slices.ContainsFunc(channels, func(c uvdata.Channel) bool { return c.RestFrequency > 0 })
	if hasRest && c.Selection.Frame == "" && slices.ContainsFunc(channels, func(c uvdata.Channel) bool { return c.Frame == sky.Topocentric }) {
		c.Frame = sky.LSRK
		converted, err := uvdata.Channels(ctx, c.Inputs, c.selection(c.Stokes[0]))
		if !errors.Is(err, uvdata.ErrNoFrame) {
			return converted, err
		}
		cause, _, _ := strings.Cut(err.Error(), ";")
		c.Frame, c.Warnings = "", []string{cause + ", so the velocities are topocentric"}
	}
	if i := slices.IndexFunc(channels, func(other uvdata.Channel) bool { return other.Frame != channels[0].Frame }); i >= 0 {
		return nil, c.fail(fmt.Errorf("some frequencies are in the frame %s and some in %s, so their channels do not match; give --spectral-frame",
			channels[0].Frame, channels[i].Frame))
	}
	return channels, nil
}

// chooseRestFrequency takes the user's, or else that of the inputs' which is nearest to the band.
func (c *Cube) chooseRestFrequency(channels []uvdata.Channel) {
	rest, middle := float64(c.Settings.RestFrequency), channels[len(channels)/2].Frequency
	for i := 0; i < len(channels) && c.Settings.RestFrequency == 0; i++ {
		if other := channels[i].RestFrequency; other > 0 && (rest == 0 || math.Abs(other-middle) < math.Abs(rest-middle)) {
			rest = other
		}
	}
	c.Meta.RestFrequency = rest
}

func (c *Cube) divideBand(ctx context.Context) (err error) {
	var channels []uvdata.Channel
	for _, stokes := range slices.Backward(c.Stokes) {
		if channels, err = uvdata.Channels(ctx, c.Inputs, c.selection(stokes)); err != nil {
			return err
		}
	}
	planes := 1
	if c.Settings.isLineCube() {
		planes = max(0, int(c.Settings.ChannelsOut))
		if channels, err = c.chooseFrame(ctx, channels); err != nil {
			return err
		}
		c.chooseRestFrequency(channels)
	}
	if c.Axis, err = uvdata.NewAxis(channels, planes); err != nil {
		return c.fail(err)
	}
	if c.Settings.JoinChannels {
		if c.Subbands, err = c.Settings.subbandAxis(channels); err != nil {
			return c.fail(err)
		}
	}
	c.Samples = make([]int, c.Axis.Planes)
	plane := 0
	for _, channel := range channels {
		for plane+1 < c.Axis.Planes && !c.Axis.Range(plane, plane+1).Holds(channel.Frequency) {
			plane++
		}
		c.Samples[plane] += channel.Rows
	}
	return nil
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

// describe takes the header from some of the data.
func (c *Cube) describe(data *uvdata.Set) {
	c.Field, c.Notes = data.Field, slices.Clone(data.Notes)
	c.Pointings, c.Dishes = len(data.Pointings()), data.DishKinds()
	rest := c.Meta.RestFrequency
	c.Meta = data.ImageMeta()
	c.Meta.Frequency, c.Meta.Bandwidth = c.Axis.Centre(0), c.Axis.Step
	c.Meta.RestFrequency = cmp.Or(rest, c.Meta.RestFrequency)
	c.Selected = summariseSelection(data, c.Selection)
	c.Meta.History = append(History(c.Inputs, &c.Settings), SelectionHistory(data, c.Selection)...)
}

// HasVelocities reports whether the spectral axis is one of velocity.
func (c *Cube) HasVelocities() bool { return c.Axis.Planes > 1 && c.Meta.RestFrequency > 0 }
