package compact

import (
	"math"

	"github.com/visage/visage/sky"
)

// Offset returns the shift, in pixels, that lays an image best on a reference.
// Both must be smooth, and less than their resolution apart.
func Offset(image, reference *sky.Image) (x, y float64) {
	const steps, settled = 10, 1e-3
	for range steps {
		// A Gauss-Newton step on the squared difference.
		var xx, xy, yy, alongX, alongY float64
		moved := Shifted(image, x, y)
		for j := 1; j < moved.Height-1; j++ {
			for i := 1; i < moved.Width-1; i++ {
				slopeX, slopeY := float64(moved.At(i+1, j)-moved.At(i-1, j))/2, float64(moved.At(i, j+1)-moved.At(i, j-1))/2
				off := float64(moved.At(i, j) - reference.At(i, j))
				xx, xy, yy = xx+slopeX*slopeX, xy+slopeX*slopeY, yy+slopeY*slopeY
				alongX, alongY = alongX+slopeX*off, alongY+slopeY*off
			}
		}
		determinant := xx*yy - xy*xy
		if !(determinant > 0) {
			break
		}
		stepX, stepY := (yy*alongX-xy*alongY)/determinant, (xx*alongY-xy*alongX)/determinant
		if x, y = x+stepX, y+stepY; math.Hypot(stepX, stepY) < settled {
			break
		}
	}
	return x, y
}

// Shifted returns an image moved by x and y pixels, by cubic interpolation.
// That keeps its flux, but for what leaves the grid.
func Shifted(image *sky.Image, x, y float64) *sky.Image {
	return shiftedAlong(shiftedAlong(image, x, 1, 0), y, 0, 1)
}

func shiftedAlong(image *sky.Image, shift float64, unitX, unitY int) *sky.Image {
	whole, out := math.Floor(shift), sky.NewImage(image.Grid)
	t := float32(shift - whole)
	catmullRom := [4]float32{t * (-0.5 + t*(1-0.5*t)), 1 + t*t*(1.5*t-2.5), t * (0.5 + t*(2-1.5*t)), t * t * (0.5*t - 0.5)}
	for tap, weight := range catmullRom {
		dx, dy := (int(whole)+tap-1)*unitX, (int(whole)+tap-1)*unitY
		for j := max(0, dy); j < min(out.Height, out.Height+dy); j++ {
			to, from := out.Row(j), image.Row(j-dy)
			for i := max(0, dx); i < min(out.Width, out.Width+dx); i++ {
				to[i] += weight * from[i-dx]
			}
		}
	}
	return out
}
