package fits

import (
	"encoding/binary"
	"math"
)

// Bitpix is a type of stored number: its width in bits, negative for floats.
type Bitpix int

// Float32 is the type of nearly all radio data.
const Float32 Bitpix = -32

func (b Bitpix) valid() bool {
	return b == 8 || b == 16 || b == 32 || b == 64 || b == -32 || b == -64
}

// Size is the width in bytes.
func (b Bitpix) Size() int { return int(max(b, -b)) / 8 }

// Value decodes the number at the start of raw.
func (b Bitpix) Value(raw []byte) float64 {
	switch b {
	case Float32:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(raw)))
	case -64:
		return math.Float64frombits(binary.BigEndian.Uint64(raw))
	case 8:
		return float64(raw[0])
	case 16:
		return float64(int16(binary.BigEndian.Uint16(raw)))
	case 32:
		return float64(int32(binary.BigEndian.Uint32(raw)))
	default:
		return float64(int64(binary.BigEndian.Uint64(raw)))
	}
}

// Encoding says how stored numbers become physical values.
type Encoding struct {
	Bitpix
	Scale, Zero float64
	Blank       float64 // the stored integer that stands for NaN; NaN if there is none
}

// Encoding returns that of an image's pixels or of the arrays in random groups.
func (h *HDU) Encoding() Encoding { return h.encoding(h.Bitpix) }

func (h *HDU) encoding(bitpix Bitpix) Encoding {
	encoding := Encoding{bitpix, h.Float("BSCALE", 1), h.Float("BZERO", 0), math.NaN()}
	if bitpix > 0 {
		encoding.Blank = h.Float("BLANK", math.NaN())
	}
	return encoding
}

// Plain reports whether the stored numbers are float32 values as they stand.
func (e Encoding) Plain() bool { return e.Bitpix == Float32 && e.Scale == 1 && e.Zero == 0 }

// Physical returns the value that a stored number stands for.
func (e Encoding) Physical(stored float64) float64 {
	if stored == e.Blank {
		return math.NaN()
	}
	return e.Zero + e.Scale*stored
}

// Decode fills dst with the physical values at the start of raw.
func (e Encoding) Decode(dst []float32, raw []byte) {
	if e.Plain() {
		for i := range dst {
			dst[i] = math.Float32frombits(binary.BigEndian.Uint32(raw[4*i : 4*i+4]))
		}
		return
	}
	for i := range dst {
		dst[i] = float32(e.Physical(e.Value(raw[i*e.Size():])))
	}
}
