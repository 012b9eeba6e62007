package gridding

import (
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// While planes are summed, the image is a canvas, indexed by [strip of x]
// [distance from the centre in y][south, north][lane]. The two rows at one
// distance have the same n, and so share their phases and corrections.

// pixelTables say what happens to each pixel.
type pixelTables struct {
	strips, distances int
	horizon           bool // some pixels lie beyond it
	// phase is step·z, in turns times 2³², indexed by [strip of x][distance in y]
	// [lane]. One strip of zeros serves a flat sky.
	phase []int32
	// The corrections undo the windows. alongX is by pixel, and alongY by
	// distance; alongW is nil if there is none.
	alongX, alongY []float32
	alongW         func(z float64) float64
}

// distancesPerTask share pages of the canvas.
const distancesPerTask = 16

func (p *Plan) newPixelTables(ignoreW bool) pixelTables {
	width, lanes := p.grid.Width, p.lanes
	l, m := p.grid.Cosines(0, 0)
	t := pixelTables{strips: ints.CeilDiv(width, lanes), distances: p.grid.Height/2 + 1, horizon: l*l+m*m > 1 && !ignoreW, alongW: p.w.correction()}
	t.alongX, t.alongY = make([]float32, width), make([]float32, t.distances)
	for x := range t.alongX {
		t.alongX[x] = float32(p.kernel.correction(float64(x-width/2) / float64(p.sizeU)))
	}
	for dy := range t.alongY {
		t.alongY[dy] = float32(p.kernel.correction(float64(dy) / float64(p.sizeV)))
	}
	stride := t.distances * lanes
	if p.flat() {
		t.phase = make([]int32, stride)
		return t
	}
	t.phase = memory.Make[int32](t.strips * stride)
	perZ := p.w.step * (1 << 32)
	parallel.Chunks(t.distances, distancesPerTask, func(_, lo, hi int) {
		length := t.strips * lanes
		rows := make([]int32, (hi-lo)*length)
		for dy := lo; dy < hi; dy++ {
			byDepth(rows[(dy-lo)*length:][:width], p.grid, dy, func(z float64) int32 { return int32(int64(perZ*z - 0.5)) })
		}
		for strip := range t.strips {
			for dy := lo; dy < hi; dy++ {
				copy(t.phase[strip*stride+dy*lanes:][:lanes], rows[(dy-lo)*length+strip*lanes:])
			}
		}
	})
	return t
}

// byDepth fills the row at a distance in y with a function of z, and with zeros
// beyond the horizon.
func byDepth[T any](row []T, grid sky.Grid, dy int, f func(z float64) T) {
	centre, cell2 := len(row)/2, float64(grid.Cell*grid.Cell)
	for dx := range centre + 1 {
		var value T
		if radius2 := float64(dx*dx+dy*dy) * cell2; radius2 <= 1 {
			value = f(sky.NMinusOne(radius2))
		}
		if row[centre-dx] = value; centre+dx < len(row) {
			row[centre+dx] = value
		}
	}
}

// correction returns that for a row, but for alongY. It may use the scratch space.
func (p *Plan) correction(scratch []float32, dy int) []float32 {
	t := &p.pixels
	switch {
	case t.alongW != nil:
		byDepth(scratch, p.grid, dy, func(z float64) float32 { return float32(t.alongW(z)) })
	case t.horizon:
		byDepth(scratch, p.grid, dy, func(float64) float32 { return 1 })
	default:
		return t.alongX
	}
	for x, c := range t.alongX {
		scratch[x] *= c
	}
	return scratch
}

// phasesOf returns one strip of the phase table.
func (p *Plan) phasesOf(strip int) []int32 {
	size := p.pixels.distances * p.lanes
	return p.pixels.phase[strip*size%len(p.pixels.phase):][:size]
}

func (p *Plan) canvasStride() int { return 2 * p.pixels.distances * p.lanes }

// canvasOf returns one strip of the canvas.
func (p *Plan) canvasOf(strip int) []float32 {
	return p.work.canvas[strip*p.canvasStride():][:p.canvasStride()]
}

// paint puts a corrected and scaled model on the canvas.
func (p *Plan) paint(model *sky.Image, scale float32) {
	// Clear what no pixel covers: the last lanes, and a row at each end.
	clear(p.canvasOf(p.pixels.strips - 1))
	for strip := range p.pixels.strips {
		canvas := p.canvasOf(strip)
		clear(canvas[:p.lanes])
		clear(canvas[len(canvas)-p.lanes:])
	}
	p.exchange(model, scale, true)
}

// develop returns the canvas, corrected and scaled.
func (p *Plan) develop(scale float32) *sky.Image {
	if pixels := p.grid.Len(); pixels >= memory.LargeImage { // make room for it
		memory.Discard(p.work.patches[max(0, len(p.work.patches)-pixels):])
	}
	image := &sky.Image{Grid: p.grid, Pix: memory.Make[float32](p.grid.Len())}
	p.exchange(image, scale, false)
	return image
}

// exchange copies between an image and the canvas, a row at a time.
func (p *Plan) exchange(image *sky.Image, scale float32, toCanvas bool) {
	lanes, stride := p.lanes, p.canvasStride()
	// The vector kernel takes whole vectors, and would let through a model's
	// blanks beyond the horizon.
	vectors := image.Width / lanes
	if l, m := p.grid.Cosines(0, 0); toCanvas && l*l+m*m > 0.99 {
		vectors = 0
	}
	parallel.Chunks(p.pixels.distances, distancesPerTask, func(worker, lo, hi int) {
		for dy := lo; dy < hi; dy++ {
			correction, scale := p.correction(p.work.workers[worker].strip[:image.Width], dy), scale*p.pixels.alongY[dy]
			for side, y := range [2]int{image.Height/2 - dy, image.Height/2 + dy} {
				if y == image.Height || side == 0 && dy == 0 {
					continue
				}
				row, canvas := image.Row(y), p.work.canvas[(2*dy+side)*lanes:]
				if toCanvas {
					p.correct(canvas, row, correction, stride, lanes, vectors, scale)
				} else {
					p.correct(row, canvas, correction, lanes, stride, vectors, scale)
				}
				for x := vectors * lanes; x < len(row); x++ {
					switch c, painted := correction[x], &canvas[x/lanes*stride+x%lanes]; {
					case !toCanvas:
						row[x] = *painted * scale * c
					case c == 0:
						*painted = 0
					default:
						*painted = row[x] * scale * c
					}
				}
			}
		}
	})
}
