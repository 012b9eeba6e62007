package uvfits

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
)

// axis is one dimension of a group's array.
type axis struct {
	fits.Axis
	length int
	stride int // in elements
}

// array is the shape of the samples in a group. Its axes may come in any order.
type array struct {
	parts, stokes, freq, windows, ra, dec axis
	weightScale                           float32
}

func readArray(primary *fits.HDU) (array, error) {
	single := axis{length: 1}
	a := array{windows: single, ra: single, dec: single, weightScale: weightScale(primary)}
	named := map[string]*axis{
		"COMPLEX": &a.parts, "STOKES": &a.stokes, "FREQ": &a.freq, "IF": &a.windows, "BAND": &a.windows, "RA": &a.ra, "DEC": &a.dec,
	}
	stride := 1
	for i, length := range primary.Axes[1:] {
		next := axis{primary.Axis(i + 2), length, stride}
		place := named[next.Type]
		if next.Type == "" && length > 1 {
			place = &a.windows
		}
		switch {
		case length == 0:
			return a, fmt.Errorf("%w: axis %d is empty", ErrMalformed, i+2)
		case length > 1 && (place == nil || place.length > 1 || place == &a.ra || place == &a.dec):
			return a, fmt.Errorf("%w: its visibilities have an extra axis %q of length %d", errors.ErrUnsupported, next.Type, length)
		case place != nil && place.length <= 1:
			*place = next
			if err := primary.CheckNumbers(fits.Indexed("CRVAL", i+2), fits.Indexed("CRPIX", i+2), fits.Indexed("CDELT", i+2)); err != nil {
				return a, err
			}
		}
		stride *= length
	}
	for _, name := range []string{"COMPLEX", "STOKES", "FREQ"} {
		if named[name].length == 0 {
			return a, fmt.Errorf("%w: it has no %s axis", ErrMalformed, name)
		}
	}
	if a.parts.length != 2 && a.parts.length != 3 {
		return a, fmt.Errorf("%w: its COMPLEX axis has length %d, not 2 or 3", ErrMalformed, a.parts.length)
	}
	return a, nil
}

var weightScaleCard = regexp.MustCompile(`WTSCAL\s*=\s*(\S+)`)

// weightScale returns the extra factor by which AIPS fits weights into integers.
func weightScale(primary *fits.HDU) float32 {
	for _, line := range slices.Backward(primary.History) {
		if match := weightScaleCard.FindStringSubmatch(line); match != nil && primary.Bitpix > 0 {
			if scale, err := strconv.ParseFloat(match[1], 32); err == nil && scale > 0 {
				return float32(scale)
			}
		}
	}
	return 1
}

func (a *array) products() []uvdata.Product {
	products := make([]uvdata.Product, a.stokes.length)
	for i := range products {
		products[i] = uvdata.Product(math.Round(a.stokes.At(i)))
	}
	return products
}
