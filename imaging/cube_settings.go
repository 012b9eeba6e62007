package imaging

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// PlaneCount is a number of planes along the spectral axis, or AllChannels.
type PlaneCount int

// AllChannels asks for a plane for each channel.
const AllChannels PlaneCount = -1

// MarshalText gives the count as UnmarshalText reads it.
func (n PlaneCount) MarshalText() ([]byte, error) {
	if n == AllChannels {
		return []byte("all"), nil
	}
	return strconv.AppendInt(nil, int64(n), 10), nil
}

// UnmarshalText reads "all" or a number.
func (n *PlaneCount) UnmarshalText(text []byte) error {
	if *n = AllChannels; strings.EqualFold(string(text), "all") {
		return nil
	}
	count, err := strconv.Atoi(string(text))
	if err != nil || count < 1 || count > uvdata.MaxPlanes {
		return fmt.Errorf("%q is not all, or a number from 1 to %d", text, uvdata.MaxPlanes)
	}
	*n = PlaneCount(count)
	return nil
}

// inCube is what a plane's job takes from its cube.
type inCube struct {
	grid      sky.Grid
	subbands  uvdata.Axis
	signed    bool // the sky may be negative anywhere
	polarised bool // it is Q, U or V
	rotates   bool // it is Q or U
}

// IsCube reports whether the settings ask for planes, which PlanCube makes and Run does not.
func (s Settings) IsCube() bool {
	stokes := s.stokes()
	return s.isLineCube() || len(stokes) > 1 || stokes[0] != uvdata.StokesI
}

func (s Settings) dividesBand() bool { return s.ChannelsOut > 1 || s.ChannelsOut == AllChannels }

func (s Settings) isLineCube() bool { return s.dividesBand() && !s.JoinChannels }

func (s Settings) stokes() []uvdata.Product {
	if list, err := uvdata.ParseStokes(s.Stokes); err == nil {
		return list
	}
	return []uvdata.Product{uvdata.StokesI}
}

// checkPlanes refuses the settings of cubes that cannot work, alone or together.
func (s Settings) checkPlanes() error {
	stokes, err := uvdata.ParseStokes(s.Stokes)
	switch {
	case err != nil && s.Stokes != "":
		return fmt.Errorf("stokes: %w", err)
	case len(stokes) == 3 && stokes[2]-stokes[0] != 2:
		return fmt.Errorf("stokes is %s, but a FITS axis cannot skip one parameter of four: ask for IQUV", s.Stokes)
	case s.ChannelsOut < AllChannels || s.ChannelsOut > uvdata.MaxPlanes:
		return fmt.Errorf("channels-out is %d, but must be all, or from 1 to %d", s.ChannelsOut, uvdata.MaxPlanes)
	case s.RestFrequency < 0:
		return errors.New("rest-frequency must be above 0")
	case s.RestFrequency > 0 && !s.isLineCube():
		return errors.New("rest-frequency is for the velocities of a cube: give channels-out too, without join-channels")
	case s.CommonBeam && !s.dividesBand():
		return errors.New("common-beam is for several channels: give channels-out too")
	}
	return nil
}

// planeSettings are those under which Run makes a plane.
func (c *Cube) planeSettings(index int) Settings {
	s := c.Settings
	stokes, channel := c.Plane(index)
	if s.Stokes = "I"; !s.JoinChannels {
		s.ChannelsOut, s.CommonBeam, s.RestFrequency = 1, false, 0
	}
	s.Seed += uint64(channel) // or the samples' errors would line up along the spectrum
	s.cube = inCube{grid: c.Grid, subbands: c.Subbands, polarised: stokes != uvdata.StokesI, rotates: stokes == uvdata.StokesQ || stokes == uvdata.StokesU}
	s.cube.signed = s.cube.polarised || c.Selection.Continuum.Channels != ""
	if s.Diffusion() && stokes != uvdata.StokesI {
		s.Method = "multiscale"
	}
	return s
}
