package cpu

import (
	"fmt"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/fft"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/parallel"
)

// filter convolves two items at a time, as one complex image.
type filter struct {
	p         *processor
	shape     device.Shape
	convolver *fft.Convolver
	spectrum  *fft.Spectrum
	private   []*fft.Scratch // one for each worker
}

func (p *processor) NewFilter(s device.Shape, spectrum device.Spectrum) (device.Filter, error) {
	w, h := spectrum.Width, spectrum.Height
	if s.Len() < 1 || w < s.Width || h < s.Height || fft.GoodSize(w) != w || fft.GoodSize(h) != h || len(spectrum.Gain) != w*h {
		return nil, fmt.Errorf("cannot filter images of %d×%d with %d gains on a grid of %d×%d", s.Width, s.Height, len(spectrum.Gain), w, h)
	}
	convolver := fft.NewConvolver(s.Width, s.Height, w, h)
	return &filter{p: p, shape: s, convolver: convolver, spectrum: convolver.NewSpectrum(spectrum.Gain)}, nil
}

func (f *filter) Free() { f.private = nil }

func (f *filter) Apply(dst, src, scale, add device.Buffer) {
	if scale.Len == 0 && add.Len == 0 {
		f.convolve(dst.Host, src.Host)
		return
	}
	work := device.Buffer{Len: f.shape.Len(), Host: f.p.shared.take(f.shape.Len())}
	if scale.Len > 0 {
		f.p.Combine(work, f.shape.Batch, device.Term{Gain: 1, X: src, Y: scale})
		src = work
	}
	f.convolve(work.Host, src.Host)
	added := device.Term{X: add}
	if add.Len > 0 {
		added.Gain = 1
	}
	f.p.Combine(dst, f.shape.Batch, device.Term{Gain: 1, X: work, Y: scale}, added)
}

// convolve gives each core whole pairs while there are enough for all, and
// lets the cores share each of the rest.
func (f *filter) convolve(dst, src []float32) {
	n, workers := f.shape.Height*f.shape.Width, parallel.Workers()
	item := func(batch []float32, i int) []float32 {
		if i == f.shape.Batch {
			return nil
		}
		return batch[i*n:][:n]
	}
	whole := ints.CeilDiv(f.shape.Batch, 2) / workers * workers
	for len(f.private) < min(whole, workers) {
		f.private = append(f.private, f.convolver.NewScratch())
	}
	f.p.spread(min(whole, workers), func(job int, _ *worker) {
		for i := 2 * job; i < 2*whole; i += 2 * workers {
			f.convolver.ApplySerial(f.private[job], item(dst, i), item(dst, i+1), item(src, i), item(src, i+1), f.spectrum)
		}
	})
	for i := 2 * whole; i < f.shape.Batch; i += 2 {
		f.p.alone(func() { f.convolver.ApplyPair(item(dst, i), item(dst, i+1), item(src, i), item(src, i+1), f.spectrum) })
	}
}
