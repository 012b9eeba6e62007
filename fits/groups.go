package fits

import (
	"fmt"
	"strings"
)

// HasGroups reports whether the data are random groups, as in UVFITS.
func (h *HDU) HasGroups() bool { return h.Bool("GROUPS") && len(h.Axes) > 0 && h.Axes[0] == 0 }

// Groups is the layout of random groups. Group g is the Size bytes at offset
// g*Size of the HDU's data: its parameters, then an array with axes Axes[1:].
type Groups struct {
	Count       int
	Size        int // in bytes
	ArrayOffset int // in bytes, within a group
	Parameters  []Parameter
}

// Parameter is one of the numbers in front of each group's array.
type Parameter struct {
	Name string // in capitals

	bitpix      Bitpix
	offset      int
	scale, zero float64
}

// Value returns the parameter's physical value in a group.
func (p *Parameter) Value(group []byte) float64 {
	return p.zero + p.scale*p.bitpix.Value(group[p.offset:])
}

// Groups returns the layout of an HDU that holds at least one random group.
func (h *HDU) Groups() (*Groups, error) {
	count, parameters := h.Int("GCOUNT", 1), h.Int("PCOUNT", 0)
	if !h.HasGroups() || h.size == 0 || parameters > maxColumns {
		return nil, fmt.Errorf("%w: it holds no random groups", ErrMalformed)
	}
	groups := &Groups{Count: count, Size: int(h.size) / count, ArrayOffset: parameters * h.Bitpix.Size()}
	for n := 1; n <= parameters; n++ {
		parameter := Parameter{
			Name:   strings.ToUpper(h.Text(Indexed("PTYPE", n))),
			bitpix: h.Bitpix, offset: (n - 1) * h.Bitpix.Size(),
			scale: h.Float(Indexed("PSCAL", n), 1), zero: h.Float(Indexed("PZERO", n), 0),
		}
		if err := h.CheckNumbers(Indexed("PSCAL", n), Indexed("PZERO", n)); err != nil {
			return nil, err
		}
		groups.Parameters = append(groups.Parameters, parameter)
	}
	return groups, h.CheckNumbers("BSCALE", "BZERO")
}
