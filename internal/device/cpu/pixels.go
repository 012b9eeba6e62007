package cpu

import (
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
)

// planes holds the four numbers of each pixel of a row, apart.
type planes [4][]float32

func carvePlanes(space *[]float32, width int) planes {
	return planes{carve(space, width), carve(space, width), carve(space, width), carve(space, width)}
}

// cells is the part of a feature map that holds an image row, counted through
// the batch: eight numbers for two pixels, every device.PixelChannels.
func cells(features []float32, row, width int) []float32 {
	return features[row/2*8*width+row%2*8:]
}

func (p *planes) split(cells []float32) {
	a, b, c, d := p[0], p[1][:len(p[0])], p[2][:len(p[0])], p[3][:len(p[0])]
	for x := 1; x < len(a); x += 2 {
		cell := cells[8*x-8 : 8*x : 8*x]
		a[x-1], b[x-1], c[x-1], d[x-1] = cell[0], cell[1], cell[2], cell[3]
		a[x], b[x], c[x], d[x] = cell[4], cell[5], cell[6], cell[7]
	}
}

func (p *planes) join(cells []float32) {
	a, b, c, d := p[0], p[1][:len(p[0])], p[2][:len(p[0])], p[3][:len(p[0])]
	for x := 1; x < len(a); x += 2 {
		cell := cells[8*x-8 : 8*x : 8*x]
		cell[0], cell[1], cell[2], cell[3] = a[x-1], b[x-1], c[x-1], d[x-1]
		cell[4], cell[5], cell[6], cell[7] = a[x], b[x], c[x], d[x]
	}
}

// band is the most image rows in one job.
const band = 32

func bands(s device.Shape) int { return s.Batch * ints.CeilDiv(s.Height, band) }

// eachBand covers the rows of a batch with ranges [lo, hi) within one item,
// and gives each job that many rows of scratch space.
func (p *processor) eachBand(s device.Shape, scratchRows int, body func(job, lo, hi int, space []float32)) {
	each := bands(s) / s.Batch
	p.spread(bands(s), func(job int, w *worker) {
		top, y := job/each*s.Height, job%each*band
		body(job, top+y, top+min(y+band, s.Height), w.take(scratchRows*(s.Width+2)))
	})
}

func (p *processor) Features(dst, z device.Buffer, s device.Shape) {
	w := s.Width
	p.eachBand(s, band+8, func(_, lo, hi int, space []float32) {
		out, twice, once, padded := carvePlanes(&space, w), carve(&space, w), carve(&space, (band+2)*w), space
		top := lo / s.Height * s.Height
		bottom := top + s.Height - 1
		// binomial filters one row of an image, of which src holds the rows from first on.
		binomial := func(dst, src []float32, first, row int) {
			at := func(row int) []float32 { return src[(min(max(row, top), bottom)-first)*w:][:w] }
			p.blur(padded[1:w+1], at(row-1), at(row), at(row+1))
			padded[0], padded[w+1] = padded[1], padded[w]
			p.blur(dst[:w], padded, padded[1:], padded[2:])
		}
		first := max(lo-1, top)
		for row := first; row <= min(hi, bottom); row++ {
			binomial(once[(row-first)*w:], z.Host, 0, row)
		}
		for row := lo; row < hi; row++ {
			binomial(twice, once, first, row)
			p.features(out[0], out[1], out[2], out[3], z.Host[row*w:], once[(row-first)*w:], twice)
			out.join(cells(dst.Host, row, w))
		}
	})
}

func (p *processor) Stack(dst device.Buffer, images [4]device.Buffer, s device.Shape) {
	w := s.Width
	p.eachBand(s, 4, func(_, lo, hi int, space []float32) {
		out := carvePlanes(&space, w)
		for row := lo; row < hi; row++ {
			for k, image := range images {
				p.compress(out[k], image.Host[row*w:])
			}
			out.join(cells(dst.Host, row, w))
		}
	})
}

func (p *processor) Estimate(mean, deviation, raw, z device.Buffer, s device.Shape) {
	w := s.Width
	p.eachBand(s, 4, func(_, lo, hi int, space []float32) {
		in := carvePlanes(&space, w)
		for row := lo; row < hi; row++ {
			in.split(cells(raw.Host, row, w))
			p.estimate(mean.Host[row*w:][:w], deviation.Host[row*w:][:w], in[0], in[1], in[2], in[3], z.Host[row*w:][:w])
		}
	})
}

func (p *processor) Loss(loss, dRaw, raw, z, clean, weight device.Buffer, s device.Shape) {
	w, sums := s.Width, make([]float64, bands(s))
	p.eachBand(s, 5, func(job, lo, hi int, space []float32) {
		in, losses := carvePlanes(&space, w), carve(&space, w)
		var sum float64
		for row := lo; row < hi; row++ {
			in.split(cells(raw.Host, row, w))
			p.loss(losses, in[0], in[1], in[2], in[3], z.Host[row*w:][:w], clean.Host[row*w:][:w])
			if weight.Len > 0 {
				for _, plane := range [][]float32{losses, in[0], in[1], in[2], in[3]} {
					p.scale(plane, weight.Host[row*w:])
				}
			}
			in.join(cells(dRaw.Host, row, w))
			for x := 0; x < w; x += run {
				sum += p.dot(losses[x:min(w, x+run)], ones)
			}
		}
		sums[job] = sum
	})
	p.then(func() { total(loss.Host[:s.Batch], sums) })
}
