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

func (c *Cube) fail(err error) error { return cannotImage(c.Inputs, err) }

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

// ChannelLabel gives a channel's velocity, or else its frequency.
func (c *Cube) ChannelLabel(channel int) string {
	if !c.HasVelocities() {
		return sky.Frequency(c.Axis.Centre(channel)).String()
	}
	step := uvdata.SpeedOfLight / 1e3 * c.Axis.Step / c.Meta.RestFrequency
	return fmt.Sprintf("%.*f km/s", max(1, 1-int(math.Floor(math.Log10(step)))), fits.RadioVelocity(c.Axis.Centre(channel), c.Meta.RestFrequency)/1e3)
}
