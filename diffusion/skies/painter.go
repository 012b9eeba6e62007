package skies

import (
	"math"

	"github.com/visage/visage/sky"
)

// painter draws one object at a time on an image of its own.
type painter struct {
	*sky.Image
	dice
	textures []func() texture
}

// point is a position in pixels.
type point struct{ x, y float64 }

func (a point) step(length, angle float64) point {
	sin, cos := math.Sincos(angle)
	return point{a.x + length*cos, a.y + length*sin}
}

// moveTo adds the object to scene with the given norm, and starts a new one.
func (p *painter) moveTo(scene *sky.Image, norm float64) {
	normalise(p.Pix, norm)
	for i, v := range p.Pix {
		scene.Pix[i] += v
	}
	clear(p.Pix)
}

// side is the length that sets the objects' sizes.
func (p *painter) side() float64 { return float64(min(p.Width, p.Height)) }

// somewhere is a position at least the given share of the image from its edges.
func (p *painter) somewhere(margin float64) point {
	return point{p.uniform(margin, 1-margin) * float64(p.Width-1), p.uniform(margin, 1-margin) * float64(p.Height-1)}
}

func (p *painter) patch() patch {
	return patch{p.textures[p.IntN(len(p.textures))](), p.IntN(textureSide), p.IntN(textureSide)}
}

// span is the range [lo, hi) of the n pixels within radius of centre.
func span(centre, radius float64, n int) (lo, hi int) {
	lo = min(n, max(0, int(math.Ceil(centre-radius))))
	return lo, max(lo, min(n, int(math.Floor(centre+radius))+1))
}

// spot adds a round Gaussian of the given peak and deviation. One too narrow
// for the grid is shared among the four nearest pixels.
func (p *painter) spot(at point, deviation, peak float64) {
	radius, shape := 5.5*deviation, func(d float64) float64 { return math.Exp(-d * d / (2 * deviation * deviation)) }
	if deviation < 0.4 {
		radius, shape = 1, func(d float64) float64 { return 1 - math.Abs(d) }
	}
	x0, x1 := span(at.x, radius, p.Width)
	y0, y1 := span(at.y, radius, p.Height)
	across := make([]float32, x1-x0)
	for i := range across {
		across[i] = float32(shape(float64(x0+i) - at.x))
	}
	for y := y0; y < y1; y++ {
		row, height := p.Row(y)[x0:x1], float32(peak*shape(float64(y)-at.y))
		for i, v := range across {
			row[i] += height * v
		}
	}
}

// ellipse places a body on the image.
type ellipse struct {
	centre       point
	major, minor float64 // half axes, in pixels
	angle        float64
}

// profile is a body's brightness at radius r and position (u, v), all in
// units of its half axes. It is negligible beyond r = reach.
type profile struct {
	reach float64
	at    func(r, u, v float64) float64
}

// body adds an extended source. Roughness, from 0 to about 1, frays its
// outline and mottles it with clumps or filaments.
func (p *painter) body(e ellipse, shape profile, peak, roughness float64) {
	outline, clumps, filaments := p.patch(), p.patch(), p.patch()
	fraying, clumping := roughness*p.uniform(0, 0.25), roughness*p.uniform(0.1, 0.9)
	threads, thinness := 0.0, p.logUniform(3, 60)
	if p.chance(0.35) {
		threads = roughness * p.logUniform(0.3, 4)
	}
	sin, cos := math.Sincos(e.angle)
	limit := shape.reach * (1 + 2*fraying)
	x0, x1 := span(e.centre.x, limit*math.Hypot(e.major*cos, e.minor*sin), p.Width)
	y0, y1 := span(e.centre.y, limit*math.Hypot(e.major*sin, e.minor*cos), p.Height)
	for y := y0; y < y1; y++ {
		row := p.Row(y)
		for x := x0; x < x1; x++ {
			dx, dy := float64(x)-e.centre.x, float64(y)-e.centre.y
			u, v := (dx*cos+dy*sin)/e.major, (dy*cos-dx*sin)/e.minor
			r, t := math.Sqrt(u*u+v*v), outline.at(x, y)
			r /= 1 + fraying*t/math.Sqrt(1+t*t/4) // by at most 1 + 2·fraying
			if r >= shape.reach {
				continue
			}
			edge := r * r / (shape.reach * shape.reach)
			fade, f := 1-edge*edge, filaments.at(x, y)
			mottle := math.Exp(clumping*clumps.at(x, y)) * (1 + threads/(1+thinness*f*f))
			row[x] += float32(peak * shape.at(r, u, v) * fade * fade * mottle)
		}
	}
}

// blur smooths the object with passes of the 3×3 binomial filter.
func (p *painter) blur(passes int) {
	if passes == 0 {
		return
	}
	across := sky.NewImage(p.Grid)
	for range passes {
		for y := range p.Height {
			in, out := p.Row(y), across.Row(y)
			for x := range out {
				out[x] = in[max(x-1, 0)] + 2*in[x] + in[min(x+1, p.Width-1)]
			}
		}
		for y := range p.Height {
			below, level, above, out := across.Row(max(y-1, 0)), across.Row(y), across.Row(min(y+1, p.Height-1)), p.Row(y)
			for x := range out {
				out[x] = (below[x] + 2*level[x] + above[x]) / 16
			}
		}
	}
}
