package gridding

import (
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// While planes are summed, the image is a canvas, indexed by [strip of x]
// [distance from the centre in y][south, north][lane]. The two rows at one
// distance have the same n, and so share the tables below.

// pixelTables are indexed by [strip of x][distance in y][lane].
type pixelTables struct {
	strips, distances int
	correction        []float32 // undoes the windows; zero beyond the horizon
	phase             []int32   // step·z, in turns times 2³²; one strip serves a flat sky
}

func (p *Plan) newPixelTables(flat bool) pixelTables {
	width, lanes := p.grid.Width, p.lanes
	t := pixelTables{strips: (width + lanes - 1) / lanes, distances: p.grid.Height/2 + 1}
	stride := t.distances * lanes
	t.correction, t.phase = memory.Make[float32](t.strips*stride), make([]int32, stride)
	if p.w.step > 0 {
		t.phase = memory.Make[int32](t.strips * stride)
	}
	cell2, perZ, alongW := float64(p.grid.Cell*p.grid.Cell), p.w.step*(1<<32), p.w.correction()
	alongX, places := make([]float64, width/2+1), make([][2]int, width/2+1)
	for dx := range alongX {
		alongX[dx] = p.kernel.correction(float64(dx) / float64(p.sizeU))
		for side, x := range [2]int{width/2 - dx, width/2 + dx} {
			if x == width {
				x = 0
			}
			places[dx][side] = x/lanes*stride + x%lanes
		}
	}
	parallel.Chunks(t.distances, 16, func(_, lo, hi int) {
		var alongY [16]float64
		for dy := lo; dy < hi; dy++ {
			alongY[dy-lo] = p.kernel.correction(float64(dy) / float64(p.sizeV))
		}
		for dx, place := range places {
			for dy := lo; dy < hi; dy++ {
				radius2 := float64(dx*dx+dy*dy) * cell2
				if radius2 > 1 && !flat {
					break
				}
				east, west, correction := place[0]+dy*lanes, place[1]+dy*lanes, alongX[dx]*alongY[dy-lo]
				if p.w.step > 0 {
					z := nMinusOne(radius2)
					correction *= alongW(z)
					t.phase[east] = int32(int64(perZ*z - 0.5))
					t.phase[west] = t.phase[east]
				}
				t.correction[east], t.correction[west] = float32(correction), float32(correction)
			}
		}
	})
	return t
}

// phasesOf returns one strip of the phase table.
func (p *Plan) phasesOf(strip int) []int32 {
	size := p.pixels.distances * p.lanes
	return p.pixels.phase[strip*size%len(p.pixels.phase):][:size]
}

// canvasOf returns one strip of the canvas.
func (p *Plan) canvasOf(strip int) []float32 {
	size := 2 * p.pixels.distances * p.lanes
	return p.work.canvas[strip*size:][:size]
}

// paint puts a corrected model on a cleared canvas.
func (p *Plan) paint(model *sky.Image) { p.exchange(model, 1, true) }

// develop returns the canvas, corrected and scaled.
func (p *Plan) develop(scale float32) *sky.Image {
	image := &sky.Image{Grid: p.grid, Pix: memory.Make[float32](p.grid.Len())}
	p.exchange(image, scale, false)
	return image
}

// exchange copies between an image and the canvas, a row at a time.
func (p *Plan) exchange(image *sky.Image, scale float32, toCanvas bool) {
	const rows = 8 // share cache lines of the canvas
	lanes, stride := p.lanes, p.pixels.distances*p.lanes
	// The vector kernel takes whole vectors, and would let through a model's
	// blanks beyond the horizon.
	vectors := image.Width / lanes
	if l, m := p.grid.Cosines(0, 0); toCanvas && l*l+m*m > 0.99 {
		vectors = 0
	}
	parallel.Chunks(image.Height, rows, func(_, lo, hi int) {
		for y := lo; y < hi; y++ {
			distance, side := y-image.Height/2, 1
			if distance < 0 {
				distance, side = -distance, 0
			}
			row, canvas, correction := image.Row(y), p.work.canvas[(2*distance+side)*lanes:], p.pixels.correction[distance*lanes:]
			if toCanvas {
				p.correct(canvas, row, correction, 2*stride, lanes, stride, vectors, scale)
			} else {
				p.correct(row, canvas, correction, lanes, 2*stride, stride, vectors, scale)
			}
			for x := vectors * lanes; x < len(row); x++ {
				c, painted := correction[x/lanes*stride+x%lanes], &canvas[x/lanes*2*stride+x%lanes]
				if !toCanvas {
					row[x] = *painted * scale * c
				} else if c != 0 {
					*painted = row[x] * scale * c
				}
			}
		}
	})
}
