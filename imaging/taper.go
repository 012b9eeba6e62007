package imaging

import "github.com/visage/visage/sky"

// Taper is the Gaussian on the sky with which a taper of the weights convolves
// the PSF. The zero value is no taper.
type Taper sky.Beam

// RoundTaper returns the taper of one full width at half maximum.
func RoundTaper(width sky.Angle) Taper { return Taper{Major: width, Minor: width} }

func (t Taper) isRound() bool { return t == RoundTaper(t.Major) }

func (t Taper) String() string {
	if t.isRound() {
		return t.Major.String()
	}
	return sky.Beam(t).String()
}

// MarshalText gives the taper as UnmarshalText reads it.
func (t Taper) MarshalText() ([]byte, error) {
	if t.isRound() {
		return t.Major.MarshalText()
	}
	return sky.Beam(t).MarshalText()
}

// UnmarshalText reads what [sky.ParseBeam] does, or a width of zero.
func (t *Taper) UnmarshalText(text []byte) error {
	var width sky.Angle
	if width.UnmarshalText(text) == nil {
		*t = RoundTaper(width)
		return nil
	}
	return (*sky.Beam)(t).UnmarshalText(text)
}
