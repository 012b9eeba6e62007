package aips

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/uvdata"
)

// NumberedAxes returns count axes from the keywords CTYPEn, CRVALn, CRPIXn and
// CDELTn, where n counts from first.
func NumberedAxes(header *fits.Header, first, count int) (axes []fits.Axis, err error) {
	for n := first; n < first+count; n++ {
		axis := header.Axis(n)
		if slices.Contains([]string{"STOKES", "FREQ", "RA", "DEC"}, axis.Type) {
			err = cmp.Or(err, header.CheckNumbers(fits.Indexed("CRVAL", n), fits.Indexed("CRPIX", n), fits.Indexed("CDELT", n)))
		}
		axes = append(axes, axis)
	}
	return axes, err
}

// axis is one dimension of a row's array.
type axis struct {
	fits.Axis
	length int
	stride int // in elements
}

// array is the shape of the samples in a row. Its axes may come in any order.
type array struct {
	parts, stokes, freq, windows, ra, dec axis
	weightScale                           float32
}

func readArray(rows *Rows) (array, error) {
	single := axis{length: 1}
	a := array{windows: single, ra: single, dec: single, weightScale: weightScale(rows.HDU)}
	named := map[string]*axis{
		"COMPLEX": &a.parts, "STOKES": &a.stokes, "FREQ": &a.freq, "IF": &a.windows, "BAND": &a.windows, "RA": &a.ra, "DEC": &a.dec,
	}
	stride := 1
	for i, length := range rows.Lengths {
		next := axis{rows.Axes[i], length, stride}
		place := named[next.Type]
		if next.Type == "" && length > 1 {
			place = &a.windows
		}
		switch {
		case length == 0:
			return a, fmt.Errorf("%w: its %q axis is empty", ErrMalformed, next.Type)
		case length > 1 && (place == nil || place.length > 1 || place == &a.ra || place == &a.dec):
			return a, fmt.Errorf("%w: its visibilities have an extra axis %q of length %d", errors.ErrUnsupported, next.Type, length)
		case place != nil && place.length <= 1:
			*place = next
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
	products := a.stokes.length * a.windows.length
	if count := rows.Weights.Len(); a.parts.length == 2 && count > 1 && count != products && count != products*a.freq.length {
		return a, fmt.Errorf("%w: its %d weights a row fit neither its IFs nor its channels", ErrMalformed, count)
	}
	return a, nil
}

// sameShape reports whether two arrays hold the same samples in the same places.
func (a *array) sameShape(other *array) bool {
	return a.parts == other.parts && a.stokes == other.stokes && a.freq == other.freq && a.windows == other.windows
}

var weightScaleCard = regexp.MustCompile(`WTSCAL\s*=\s*(\S+)`)

// weightScale returns the extra factor by which AIPS fits weights into integers.
func weightScale(hdu *fits.HDU) float32 {
	for _, line := range slices.Backward(hdu.History) {
		if match := weightScaleCard.FindStringSubmatch(line); match != nil && hdu.HasGroups() && hdu.Bitpix > 0 {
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
