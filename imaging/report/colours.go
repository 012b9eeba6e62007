package report

import "image/color"

// ramp is a run of the palette that passes through the given colours.
type ramp struct {
	first, count int
	through      []uint32 // 0xRRGGBB, evenly spaced
}

// The ramps fill the palette. Their colours are points on the inferno and
// viridis maps (van der Walt and Smith, CC0), whose lightness rises evenly,
// and on a blue-white-red one.
var (
	inkRamp    = ramp{0, 24, []uint32{0xffffff, 0x000000}}
	brightRamp = ramp{24, 128, []uint32{
		0x000004, 0x160b39, 0x420a68, 0x6a176e, 0x932667, 0xbc3754, 0xdd513a, 0xf37819, 0xfca50a, 0xf6d746, 0xfcffa4,
	}}
	signedRamp = ramp{152, 49, []uint32{0x0b3666, 0x3a85bd, 0xa9cfe4, 0xf8f8f8, 0xf6b799, 0xc94741, 0x6b0620}}
	errorRamp  = ramp{201, 55, []uint32{0x440154, 0x414487, 0x2a788e, 0x22a884, 0x7ad151, 0xfde725}}
)

// index returns the palette entry at position t, from 0 to 1, along the ramp.
func (r ramp) index(t float64) uint8 {
	return uint8(r.first + int(min(max(t, 0), 1)*float64(r.count-1)+0.5))
}

func palette() color.Palette {
	var colours color.Palette
	for _, r := range []ramp{inkRamp, brightRamp, signedRamp, errorRamp} {
		for i := range r.count {
			position := float64(i*(len(r.through)-1)) / float64(r.count-1)
			below := min(int(position), len(r.through)-2)
			blend := func(shift int) uint8 {
				from, to := float64(r.through[below]>>shift&0xff), float64(r.through[below+1]>>shift&0xff)
				return uint8(from + (to-from)*(position-float64(below)) + 0.5)
			}
			colours = append(colours, color.RGBA{blend(16), blend(8), blend(0), 0xff})
		}
	}
	return colours
}
