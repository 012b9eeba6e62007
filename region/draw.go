package region

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/sky"
)

// edgeSlack, in pixels, keeps a pixel whose centre lies on a shape's edge.
const edgeSlack = 1e-6

// canvas is a mask on a SIN grid.
type canvas struct {
	sky.Grid
	centre sky.Direction
	mask   []bool
}

// Mask returns, indexed like an image's pixels, those whose centres the shapes
// cover, and the number of included shapes that cover none. The grid is centred
// on centre. If the first shape to draw is an exclusion, it is cut from the whole image.
func (set *Set) Mask(grid sky.Grid, centre sky.Direction) (mask []bool, missed int, err error) {
	c := canvas{grid, centre, slices.Repeat([]bool{set.shapes[0].exclude}, grid.Len())}
	for _, s := range set.shapes {
		covered := false
		err := c.draw(&s, func(x, y int) { c.mask[y*c.Width+x], covered = !s.exclude, true })
		if err != nil {
			return nil, 0, fmt.Errorf("line %d: %w", s.line, err)
		}
		if !covered && !s.exclude {
			missed++
		}
	}
	return c.mask, missed, nil
}

// place returns a position's pixel. It fails for the far side of the sky.
func (c *canvas) place(p point, frame sky.Direction) (at [2]float64, visible bool, err error) {
	if p[0].pixels {
		return [2]float64{p[0].value, p[1].value}, true, nil
	}
	frame.RA, frame.Dec = sky.Angle(p[0].value), sky.Angle(p[1].value)
	direction, err := frame.In(c.centre)
	cosines := c.centre.Cosines(direction)
	return [2]float64{float64(c.Width/2) - cosines.X/float64(c.Cell), float64(c.Height/2) + cosines.Y/float64(c.Cell)}, cosines.Z > -1, err
}

// north returns the position angle, at the middle of the image, of a frame's north.
func (c *canvas) north(frame sky.Direction) sky.Angle {
	frame.RA, frame.Dec = 0, 90*sky.Degree
	pole, _ := frame.In(c.centre) // place has converted from this frame
	if pole.Dec == 90*sky.Degree {
		return 0
	}
	cosines := c.centre.Cosines(pole)
	return sky.Angle(math.Atan2(cosines.X, cosines.Y))
}

func (c *canvas) draw(s *shape, paint func(x, y int)) error {
	frame := cmp.Or(s.frame, c.centre)
	points := make([][2]float64, len(s.points))
	for i, p := range s.points {
		at, visible, err := c.place(p, frame)
		if points[i] = at; err != nil || !visible {
			return err
		}
	}
	o := outline{centre: points[0], round: s.kind == ellipse, angle: s.angle}
	for _, size := range s.sizes {
		if !size.pixels {
			size.value /= float64(c.Cell)
		}
		o.sizes = append(o.sizes, size.value)
	}
	switch a, b := points[0], points[len(points)-1]; {
	case s.kind == polygon:
		c.fillPolygon(points, paint)
		return nil
	case s.kind == cornerBox:
		o.centre, o.sizes = [2]float64{(a[0] + b[0]) / 2, (a[1] + b[1]) / 2}, []float64{math.Abs(a[0]-b[0]) / 2, math.Abs(a[1]-b[1]) / 2}
	case !s.upright:
		o.angle += c.north(frame)
	}
	c.fillOutline(&o, paint)
	return nil
}

// outline is an ellipse or a box, in pixels.
type outline struct {
	centre [2]float64
	sizes  []float64 // as in shape
	angle  sky.Angle
	round  bool
}

// within reports whether an offset along the outline's axes lies within two half-widths.
func (o *outline) within(along, across, first, second float64) bool {
	along, across = math.Abs(along/first), math.Abs(across/second)
	if o.round {
		return along*along+across*across <= 1
	}
	return max(along, across) <= 1
}

// pixelRange returns the pixels from low to high, within an axis of count, as a half-open range.
func pixelRange(low, high float64, count int) (first, end int) {
	return int(min(max(math.Ceil(low), 0), float64(count))), int(min(max(math.Floor(high)+1, 0), float64(count)))
}

func (c *canvas) fillOutline(o *outline, paint func(x, y int)) {
	sin, cos := math.Sincos(float64(o.angle))
	reach := math.Hypot(o.sizes[0], o.sizes[1]) + 1
	left, right := pixelRange(o.centre[0]-reach, o.centre[0]+reach, c.Width)
	bottom, top := pixelRange(o.centre[1]-reach, o.centre[1]+reach, c.Height)
	for y := bottom; y < top; y++ {
		for x := left; x < right; x++ {
			dx, dy := float64(x)-o.centre[0], float64(y)-o.centre[1]
			along, across := dx*cos+dy*sin, dy*cos-dx*sin
			if o.within(along, across, o.sizes[0]+edgeSlack, o.sizes[1]+edgeSlack) &&
				(len(o.sizes) == 2 || !o.within(along, across, max(0, o.sizes[2]-edgeSlack), max(0, o.sizes[3]-edgeSlack))) {
				paint(x, y)
			}
		}
	}
}

// fillPolygon paints, in each row, between alternate crossings of the edges.
func (c *canvas) fillPolygon(corners [][2]float64, paint func(x, y int)) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, corner := range corners {
		low, high = min(low, corner[1]), max(high, corner[1])
	}
	var crossings []float64
	for y, top := pixelRange(low, high, c.Height); y < top; y++ {
		crossings = crossings[:0]
		for i, a := range corners {
			if b, row := corners[(i+1)%len(corners)], float64(y); (a[1] > row) != (b[1] > row) {
				crossings = append(crossings, a[0]+(row-a[1])/(b[1]-a[1])*(b[0]-a[0]))
			}
		}
		slices.Sort(crossings)
		for pair := range slices.Chunk(crossings, 2) {
			for x, right := pixelRange(pair[0], pair[1], c.Width); x < right; x++ {
				paint(x, y)
			}
		}
	}
}
