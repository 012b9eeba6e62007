package cuda

import (
	"fmt"
	"math"
	"strings"

	"github.com/visage/visage/internal/ints"
)

// transform is a plan for the Fourier transforms of kernels/fourier.cuh.
type transform struct {
	length  int
	radices []int // at least two
	lines   int   // transforms in a block; a power of two
	threads int
	blocks  int // that a multiprocessor's registers must hold
}

// radicesOf factors length. Odd radices come first, which keeps the strides
// multiples of 16 for as long as can be.
func radicesOf(length int) ([]int, error) {
	var radices []int
	rest := length
	for _, radix := range []int{5, 3, 16, 8, 4, 2} {
		for ; rest > 0 && rest%radix == 0; rest /= radix {
			radices = append(radices, radix)
		}
	}
	if rest != 1 {
		return nil, fmt.Errorf("a filter's side of %d is not a product of 2, 3 and 5", length)
	}
	for len(radices) < 2 {
		radices = append(radices, 1)
	}
	return radices, nil
}

// planTransform gives a block up to the given number of points.
func (g *gpu) planTransform(length, points int) (transform, error) {
	radices, err := radicesOf(length)
	t := transform{length: length, radices: radices, lines: maxLines}
	for t.lines > 1 && (t.lines*length > points || t.sharedBytes() > g.sharedBytes) {
		t.lines /= 2
	}
	if err == nil && t.sharedBytes() > g.sharedBytes {
		err = fmt.Errorf("a grid of %d pixels a side is too large for the %s; use a smaller image or --device cpu", length, g.name)
	}
	const pointsPerThread, residentThreads = 16, 1024
	t.threads = min(512, 32*ints.CeilDiv(t.lines*max(1, length), 32*pointsPerThread))
	t.blocks = min(16, residentThreads/t.threads)
	return t, err
}

// linePitch is the padded length of a line in shared memory. It starts the
// lines of a block in different banks.
func (t transform) linePitch() int { return 16*ints.CeilDiv(t.length+t.length/16, 16) + 16/t.lines%16 }

func (t transform) sharedBytes() int { return 8 * t.lines * t.linePitch() }

// kernel returns a kernel of file, for lines of which only the first used
// numbers are not padding.
func (t transform) kernel(g *gpu, file, name string, used, spectrumPitch int) kernel {
	m := g.module(defines{
		"LENGTH": t.length, "USED": used, "PASSES": len(t.radices),
		"RADICES": strings.ReplaceAll(strings.Trim(fmt.Sprint(t.radices), "[]"), " ", ","),
		"LINES":   t.lines, "LINE_PITCH": t.linePitch(), "SPECTRUM_PITCH": spectrumPitch, "THREADS": t.threads, "BLOCKS": t.blocks,
	}, "fourier.cuh", file)
	return kernel{m, name, t.threads, t.sharedBytes()}
}

// frequencies lists the frequency at each position of a forward transform.
func (t transform) frequencies() []int {
	list := make([]int, t.length)
	for position := range list {
		stride, weight := t.length, 1
		for _, radix := range t.radices {
			stride /= radix
			list[position] += position / stride % radix * weight
			weight *= radix
		}
	}
	return list
}

// twiddles lists w and w⁴ for each pass and each offset in its stride.
func (t transform) twiddles() []float32 {
	var table []float32
	span := t.length
	for _, radix := range t.radices {
		for offset := range span / radix {
			for _, power := range []int{1, 4} {
				sin, cos := math.Sincos(-2 * math.Pi * float64(power*offset) / float64(span))
				table = append(table, float32(cos), float32(sin))
			}
		}
		span /= radix
	}
	return table
}
