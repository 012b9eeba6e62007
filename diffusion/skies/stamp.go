package skies

import (
	"math"
	"sort"

	"github.com/visage/visage/sky"
)

// stamp is a given image, scaled to a peak of 1.
type stamp struct {
	*sky.Image
	floor float32   // the faintest emission: the step at the edge of a clipped source
	lit   []int32   // the pixels with emission
	flux  []float64 // running sum over lit
}

func newStamp(image *sky.Image) (stamp, bool) {
	s := stamp{Image: sky.NewImage(image.Grid), floor: 1}
	var peak float32
	for i, v := range image.Pix {
		if v > 0 && v <= math.MaxFloat32 {
			peak = max(peak, v)
			s.lit = append(s.lit, int32(i))
		}
	}
	var sum float64
	for _, i := range s.lit {
		s.Pix[i] = image.Pix[i] / peak
		s.floor = min(s.floor, s.Pix[i])
		sum += float64(s.Pix[i])
		s.flux = append(s.flux, sum)
	}
	return s, len(s.lit) > 0
}

// pixel is zero outside the image.
func (s stamp) pixel(x, y int) float32 {
	if uint(x) >= uint(s.Width) || uint(y) >= uint(s.Height) {
		return 0
	}
	return s.At(x, y)
}

// between interpolates with Catmull-Rom cubics, which leave no creases.
func (s stamp) between(at point) float32 {
	fx, fy := math.Floor(at.x), math.Floor(at.y)
	x, y := int(fx), int(fy)
	if s.pixel(x, y)+s.pixel(x+1, y)+s.pixel(x, y+1)+s.pixel(x+1, y+1) == 0 {
		return 0
	}
	var sum float32
	across := cubicWeights(float32(at.x - fx))
	for j, wy := range cubicWeights(float32(at.y - fy)) {
		for i, wx := range across {
			sum += wx * wy * s.pixel(x+i-1, y+j-1)
		}
	}
	return max(0, sum)
}

func cubicWeights(t float32) [4]float32 {
	u := 1 - t
	return [4]float32{-t * u * u / 2, u * (1 + t - 1.5*t*t), t * (1 + u - 1.5*u*u), -u * t * t / 2}
}

// stamp paints s with one of its pixels, drawn by flux, at a random place.
// Half the time it keeps the pixels as they are, but for flips and quarter
// turns; otherwise it turns and zooms them.
func (p *painter) stamp(s stamp) {
	lit := int(s.lit[sort.SearchFloat64s(s.flux, p.Float64()*s.flux[len(s.flux)-1])])
	from, to := point{float64(lit % s.Width), float64(lit / s.Width)}, p.somewhere(0.1)
	to = point{math.Round(to.x), math.Round(to.y)}

	sin, cos := math.Sincos(float64(p.IntN(4)) * math.Pi / 2)
	sin, cos = math.Round(sin), math.Round(cos)
	sample := func(at point) float32 { return s.pixel(int(at.x), int(at.y)) }
	zoom := 1.0
	if p.chance(0.5) {
		if zoom = p.logUniform(0.85, 1.2); p.chance(0.4) {
			zoom = p.logUniform(0.7, 4)
		}
		sin, cos = math.Sincos(p.angle())
		sin, cos, sample = sin/zoom, cos/zoom, s.between
	}
	flip := float64(2*p.IntN(2) - 1)
	for y := range p.Height {
		row, dy := p.Row(y), flip*(float64(y)-to.y)
		for x := range row {
			dx := float64(x) - to.x
			row[x] = sample(point{from.x + cos*dx - sin*dy, from.y + sin*dx + cos*dy})
		}
	}
	// The step at a clipped source's edge is not on the sky, so mostly remove it.
	if s.floor < 0.5 && p.chance(0.8) {
		p.lower(s.floor * float32(p.uniform(0.8, 1.3)))
	}
	p.blur(int(zoom / 2))
}
