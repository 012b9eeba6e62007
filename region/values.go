package region

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/visage/visage/sky"
)

// notation is how one format writes numbers.
type notation struct {
	suffixes   map[string]string // the units that sky.ParseAngle spells otherwise; "pix" for pixels
	bare       string            // the unit of a number without one; empty if it needs one
	firstPixel float64
	hours      bool // a longitude with colons is in hours
}

// values reads a shape's arguments, and keeps the first error.
type values struct {
	notation
	words []string
	err   error
}

// next takes a word, and gives it the unit that it stands for.
func (v *values) next() string {
	word := v.words[0]
	v.words = v.words[1:]
	number := strings.TrimRight(word, "abcdefghijklmnopqrstuvwxyz ")
	if _, err := strconv.ParseFloat(number, 64); err != nil {
		return word
	}
	unit := strings.TrimSpace(word[len(number):])
	if unit = cmp.Or(v.suffixes[unit], unit, v.bare); unit == "" {
		v.fail(fmt.Errorf("%q needs a unit, such as deg, arcsec or pix", clip(word)))
	}
	return number + unit
}

func (v *values) fail(err error) { v.err = cmp.Or(v.err, err) }

func (v *values) measure(origin float64, parse func(string) (sky.Angle, error)) measure {
	const farthest = 1e12 // keeps squares and products finite
	word := v.next()
	number, pixels := strings.CutSuffix(word, "pix")
	value, err := strconv.ParseFloat(number, 64)
	if value -= origin; !pixels {
		var angle sky.Angle
		angle, err = parse(word)
		value = float64(angle)
	}
	if err != nil || !(math.Abs(value) < farthest) {
		v.fail(fmt.Errorf("cannot read %q as a position, a size or an angle", clip(word)))
	}
	return measure{value, pixels}
}

func (v *values) size() measure { return v.measure(0, sky.ParseAngle) }

func (v *values) angle() sky.Angle {
	v.bare = "deg"
	angle := v.size()
	if angle.pixels {
		v.fail(fmt.Errorf("an angle cannot be %g pixels", angle.value))
	}
	return sky.Angle(angle.value)
}

// points takes count positions.
func (v *values) points(count int) (points []point) {
	coordinate := func(colonUnit sky.Angle) measure {
		return v.measure(v.firstPixel, func(word string) (sky.Angle, error) { return sky.ParseCoordinate(word, colonUnit) })
	}
	longitudeUnit := sky.Degree
	if v.hours {
		longitudeUnit *= 15
	}
	for range count {
		points = append(points, point{coordinate(longitudeUnit), coordinate(sky.Degree)})
	}
	return points
}

// rings takes count nested outlines, each of one radius or of two sizes, and
// returns the sizes of the last and then, as the hole, of the first.
func (v *values) rings(count int, round bool) []measure {
	var sizes []measure
	for range count {
		first := v.size()
		if sizes = append(sizes, first, first); !round {
			sizes[len(sizes)-1] = v.size()
		}
	}
	if count == 1 {
		return sizes
	}
	return append(sizes[len(sizes)-2:], sizes[:2]...)
}

func halves(sizes []measure) []measure {
	for i := range sizes {
		sizes[i] = sizes[i].half()
	}
	return sizes
}

func wrongCount(name string, count int) error {
	return fmt.Errorf("%s cannot have %d values", name, count)
}
