// Package primarybeam models how a dish's response falls away from its axis.
// The models are round, and the same for both hands.
package primarybeam

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/sky"
)

// Dish names a kind of antenna. Get one from the constants, [Gaussian] or [Parse].
type Dish string

// The dishes with models of their own, and the one with no model.
const (
	ALMA12m Dish = "alma-12m"
	ALMA7m  Dish = "alma-7m"
	VLA     Dish = "vla"  // before its upgrade of 2010
	EVLA    Dish = "evla" // since then
	None    Dish = "none"
)

// Choices says which models Parse reads, as a phrase.
const Choices = "alma-12m, alma-7m, vla, evla, or a Gaussian's FWHM at a frequency, such as 57arcmin@1.5GHz"

// Gaussian returns a dish whose beam has a full width at half maximum at one
// frequency, and narrows in proportion to the wavelength.
func Gaussian(width sky.Angle, at sky.Frequency) Dish {
	widthText, _ := width.MarshalText()
	frequencyText, _ := at.MarshalText()
	return Dish(fmt.Sprintf("%s@%s", widthText, frequencyText))
}

// gaussian undoes Gaussian. It returns zeros for any other dish.
func (d Dish) gaussian() (sky.Angle, sky.Frequency) {
	widthText, frequencyText, _ := strings.Cut(string(d), "@")
	width, _ := sky.ParseAngle(widthText)
	frequency, _ := sky.ParseFrequency(frequencyText)
	return width, frequency
}

// Parse reads one of Choices or "none", in any letter case.
func Parse(text string) (Dish, error) {
	dish := Dish(strings.ToLower(strings.TrimSpace(text)))
	if slices.Contains([]Dish{ALMA12m, ALMA7m, VLA, EVLA, None}, dish) {
		return dish, nil
	}
	width, frequency := dish.gaussian()
	if !(width >= sky.Milliarcsec && width <= 180*sky.Degree && frequency >= 1 && frequency <= 1e15) {
		return "", fmt.Errorf("%q is not none, %s", text, Choices)
	}
	return Gaussian(width, frequency), nil
}

// gaussianReach, in FWHMs, is where a Gaussian beam has fallen to 0.001.
const gaussianReach = 1.58

// A lobe is the power against the offset from the axis, in radians. It may go
// negative or rise again before end.
type lobe struct {
	power func(offset float64) float64
	end   float64
}

func (d Dish) mainLobe(hertz float64) lobe {
	switch d {
	case ALMA12m: // ALMA's are the evenly lit apertures with which CASA matches the real, tapered ones
		return airy(10.7, 0.75, hertz)
	case ALMA7m:
		return airy(6.25, 0.75, hertz)
	case VLA:
		return measured(vlaFits, hertz)
	case EVLA:
		return measured(evlaFits, hertz)
	}
	width, at := d.gaussian()
	fwhm := float64(width) * float64(at) / hertz
	return lobe{func(offset float64) float64 { return math.Exp2(-4 * offset * offset / (fwhm * fwhm)) }, gaussianReach * fwhm}
}

// airy is the beam of an evenly lit ring, given its two diameters in metres.
func airy(outer, inner, hertz float64) lobe {
	perRadian, hole := math.Pi*outer*hertz/sky.SpeedOfLight, inner/outer
	return lobe{func(offset float64) float64 {
		x := offset * perRadian
		voltage := (jinc(x) - hole*hole*jinc(hole*x)) / (1 - hole*hole)
		return voltage * math.Abs(voltage)
	}, 4 / perRadian}
}

// jinc is the voltage pattern of an evenly lit disc, for x above 0.
func jinc(x float64) float64 {
	return 2 * math.J1(x) / x
}
