package cpu

import (
	"math"
	"slices"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
)

const (
	// run is the most numbers that go through a kernel with scratch space or
	// constants beside them, so that those stay in the first cache.
	run = 1024
	// chunk is the numbers in one job of element-wise work.
	chunk = 32 * run
)

var (
	ones  = slices.Repeat([]float32{1}, run)
	zeros = make([]float32, run)
)

// eachChunk covers each of batch items of n numbers with ranges [lo, hi).
func (p *processor) eachChunk(batch, n int, body func(job, item, lo, hi int)) {
	chunks := ints.CeilDiv(n, chunk)
	p.spread(batch*chunks, func(job int, _ *worker) {
		lo := job % chunks * chunk
		body(job, job/chunks, lo, min(n, lo+chunk))
	})
}

// coefficient is Gain·Num/Den for one item.
func coefficient(t *device.Term, item int) float32 {
	gain := float64(t.Gain)
	if t.Num.Len > 0 {
		gain *= float64(t.Num.Host[item%t.Num.Len])
	}
	if t.Den.Len > 0 {
		den := t.Den.Host[item%t.Den.Len]
		if den == 0 {
			return 0
		}
		gain /= float64(den)
	}
	return float32(gain)
}

// factor is n numbers of a term's X or Y, from index at of the batch.
func factor(values []float32, at, n int) []float32 {
	if len(values) == 0 {
		return ones
	}
	return part(values, at%len(values), n)
}

func (p *processor) Combine(dst device.Buffer, batch int, terms ...device.Term) {
	n := dst.Len / batch
	terms = slices.Clone(terms)
	p.eachChunk(batch, n, func(_, item, lo, hi int) {
		var gain [device.MaxTerms]float32
		var x, y [device.MaxTerms][]float32
		for i := range terms {
			if gain[i] = coefficient(&terms[i], item); gain[i] != 0 {
				x[i], y[i] = terms[i].X.Host, terms[i].Y.Host
			}
		}
		for ; lo < hi; lo += run {
			at, m := item*n+lo, min(run, hi-lo)
			p.combine(dst.Host[at:at+m],
				factor(x[0], at, m), factor(y[0], at, m), factor(x[1], at, m), factor(y[1], at, m),
				factor(x[2], at, m), factor(y[2], at, m), factor(x[3], at, m), factor(y[3], at, m),
				gain[0], gain[1], gain[2], gain[3])
		}
	})
}

// total adds up equally many partial sums for each element of dst, in order,
// so that the result does not depend on the cores.
func total(dst []float32, sums []float64) {
	n := len(sums) / len(dst)
	for item := range dst {
		var sum float64
		for _, v := range sums[item*n:][:n] {
			sum += v
		}
		dst[item] = float32(sum)
	}
}

func (p *processor) Dot(dst, a, b device.Buffer) {
	n := a.Len / dst.Len
	sums := make([]float64, dst.Len*ints.CeilDiv(n, chunk))
	p.eachChunk(dst.Len, n, func(job, item, lo, hi int) {
		sums[job] = p.dot(a.Host[item*n:][lo:hi], b.Host[item*n:][lo:hi])
	})
	p.then(func() { total(dst.Host, sums) })
}

func (p *processor) Noise(dst, keys device.Buffer) {
	batch := keys.Len / 2
	n := dst.Len / batch
	p.eachChunk(batch, n, func(_, item, lo, hi int) {
		key := uint64(math.Float32bits(keys.Host[2*item])) | uint64(math.Float32bits(keys.Host[2*item+1]))<<32
		out, whole := dst.Host[item*n:][lo:hi], (hi-lo)/line*line
		p.noise(out[:whole], key, lo/2)
		noise(out[whole:], key, (lo+whole)/2)
	})
}

func (p *processor) Add(dst, a, b device.Buffer) {
	p.eachChunk(1, dst.Len, func(_, _, lo, hi int) { p.add(dst.Host[lo:hi], a.Host[lo:hi], b.Host[lo:hi]) })
}

func (p *processor) InverseRoot(dst, src device.Buffer) {
	p.eachChunk(1, dst.Len, func(_, _, lo, hi int) { p.inverseRoot(dst.Host[lo:hi], src.Host[lo:hi]) })
}

func (p *processor) Paste(dst, src device.Buffer, r device.Rectangle) {
	rows := ints.CeilDiv(chunk, r.Width)
	p.spread(ints.CeilDiv(r.Height, rows), func(job int, w *worker) {
		reversed := w.take(r.Width)
		for y := job * rows; y < min(r.Height, (job+1)*rows); y++ {
			row := y
			if r.MirrorY {
				row = r.Height - 1 - y
			}
			to, from := dst.Host[y*r.DstStride:][:r.Width], src.Host[row*r.SrcStride:][:r.Width]
			if r.MirrorX {
				for x, v := range from {
					reversed[len(from)-1-x] = v
				}
				from = reversed[:r.Width]
			}
			if r.Add {
				p.add(to, to, from)
			} else {
				copy(to, from)
			}
		}
	})
}

func (p *processor) Adam(state device.AdamState, h device.AdamSettings) {
	p.eachChunk(1, state.Weights.Len, func(_, _, lo, hi int) {
		norm := math.Sqrt(float64(state.SquaredNorm.Host[0]))
		if math.IsNaN(norm) || math.IsInf(norm, 0) {
			return
		}
		scale := min(h.GradientScale, float32(float64(h.Clip)/norm))
		p.adam(state.Weights.Host[lo:hi], state.Mean.Host[lo:hi], state.Square.Host[lo:hi], state.Average.Host[lo:hi],
			state.Gradient.Host[lo:hi], scale, 1-h.Beta1, 1-h.Beta2, h.Epsilon, state.Rate.Host[0], state.AverageRate.Host[0])
	})
}
