package uvdata

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Product is a Stokes parameter or a correlation, numbered as in FITS.
type Product int

// The Stokes parameters, and the correlations of circular and of linear feeds.
const (
	StokesI Product = 1
	StokesQ Product = 2
	StokesU Product = 3
	StokesV Product = 4
	RR      Product = -1
	LL      Product = -2
	RL      Product = -3
	LR      Product = -4
	XX      Product = -5
	YY      Product = -6
	XY      Product = -7
	YX      Product = -8
)

var productNames = map[Product]string{
	StokesI: "I", StokesQ: "Q", StokesU: "U", StokesV: "V",
	RR: "RR", LL: "LL", RL: "RL", LR: "LR", XX: "XX", YY: "YY", XY: "XY", YX: "YX",
}

// String gives the product's usual name, such as "I" or "RR".
func (p Product) String() string { return cmp.Or(productNames[p], "product "+strconv.Itoa(int(p))) }

// ParseStokes reads a list such as "IQUV" or "q,u", and returns it in the order I, Q, U, V.
func ParseStokes(text string) ([]Product, error) {
	var list []Product
	for _, letter := range strings.ToUpper(text) {
		if i := strings.IndexRune("IQUV", letter); i >= 0 {
			list = append(list, StokesI+Product(i))
		} else if !strings.ContainsRune(",; ", letter) {
			list = nil
			break
		}
	}
	if list == nil {
		return nil, fmt.Errorf("%q is not a list of Stokes parameters, such as I, QU or IQUV", text)
	}
	slices.Sort(list)
	return slices.Compact(list), nil
}
