package cuda

import (
	"cmp"
	"fmt"
	"math"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/parallel"
)

const (
	maxLines = 8 // transforms in a block
	// Points in a block. Columns want more, since their lines lie side by side in memory.
	rowPoints, columnPoints = 2048, 8192
)

// filter convolves in three kernels, none of which reads or writes padding:
// kernels/rows.cu, kernels/columns.cu, and rows.cu again.
type filter struct {
	arena device.Arena
	gpu   *gpu
	shape device.Shape

	transformRows, filterColumns, restoreRows kernel
	rowPairs, rowBlocks, columnBlocks         int

	spectra, gains, partners, rowTwiddles, columnTwiddles device.Buffer
}

func (g *gpu) NewFilter(s device.Shape, spectrum device.Spectrum) (device.Filter, error) {
	if s.Width > spectrum.Width || s.Height > spectrum.Height || len(spectrum.Gain) != spectrum.Width*spectrum.Height {
		return nil, fmt.Errorf("a spectrum of %d×%d with %d gains cannot filter images of %d×%d",
			spectrum.Width, spectrum.Height, len(spectrum.Gain), s.Width, s.Height)
	}
	rows, rowErr := g.planTransform(spectrum.Width, rowPoints)
	columns, columnErr := g.planTransform(spectrum.Height, columnPoints)
	if err := cmp.Or(rowErr, columnErr); err != nil {
		return nil, err
	}
	return g.newFilter(s, spectrum, rows, columns)
}

func (g *gpu) newFilter(s device.Shape, spectrum device.Spectrum, rows, columns transform) (device.Filter, error) {
	pitch := ints.RoundUp(rows.length/2+1, maxLines)
	f := &filter{
		arena: device.Arena{Device: g}, gpu: g, shape: s,
		transformRows: rows.kernel(g, "rows.cu", "transform_rows", s.Width, pitch),
		filterColumns: columns.kernel(g, "columns.cu", "filter_columns", s.Height, pitch),
		restoreRows:   rows.kernel(g, "rows.cu", "restore_rows", s.Width, pitch),
		rowPairs:      s.Batch * ints.CeilDiv(s.Height, 2),
		columnBlocks:  s.Batch * pitch / columns.lines,
	}
	f.rowBlocks = ints.CeilDiv(f.rowPairs, rows.lines)
	f.spectra = f.arena.Floats(4 * f.rowBlocks * rows.lines * pitch)
	kept, partners := halfSpectrum(rows)
	f.partners, f.gains = f.arena.From(partners), f.arena.From(columnGains(spectrum, kept, columns, pitch))
	f.rowTwiddles, f.columnTwiddles = f.arena.From(rows.twiddles()), f.arena.From(columns.twiddles())
	if err := f.arena.Err(); err != nil {
		f.Free()
		return nil, err
	}
	return f, nil
}

// halfSpectrum keeps, of each frequency and its negative, the one that comes
// first in the transform's output. For each it gives the positions of the two,
// as bit patterns.
func halfSpectrum(rows transform) (kept []int, partners []float32) {
	frequencies, positions := rows.frequencies(), make([]uint32, rows.length)
	for position, k := range frequencies {
		positions[k] = uint32(position)
	}
	for _, k := range frequencies {
		if plus, minus := positions[k], positions[(rows.length-k)%rows.length]; plus <= minus {
			kept, partners = append(kept, k), append(partners, math.Float32frombits(plus), math.Float32frombits(minus))
		}
	}
	return kept, partners
}

// columnGains orders the gains for filter_columns, and folds in all scaling.
func columnGains(spectrum device.Spectrum, kept []int, columns transform, pitch int) []float32 {
	gains, frequencies := make([]float32, pitch*columns.length), columns.frequencies()
	radix := columns.radices[len(columns.radices)-1]
	groups, scale := columns.length/radix, 0.5/float32(len(spectrum.Gain))
	const columnsAtOnce = 16
	parallel.Chunks(len(kept), columnsAtOnce, func(_, lo, hi int) {
		for i := range columns.length {
			row := spectrum.Gain[frequencies[i%groups*radix+i/groups]*spectrum.Width:]
			for column := lo; column < hi; column++ {
				gains[column*columns.length+i] = scale * row[kept[column]]
			}
		}
	})
	return gains
}

func (f *filter) Apply(dst, src, scale, add device.Buffer) {
	g := f.gpu
	g.launch(f.transformRows, f.rowBlocks, f.spectra, src, scale, f.rowTwiddles, f.partners, f.rowPairs, f.shape.Height)
	g.launch(f.filterColumns, f.columnBlocks, f.spectra, f.gains, f.columnTwiddles)
	g.launch(f.restoreRows, f.rowBlocks, dst, f.spectra, scale, add, f.rowTwiddles, f.partners, f.rowPairs, f.shape.Height)
}

func (f *filter) Free() { f.arena.Free() }
