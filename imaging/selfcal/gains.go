package selfcal

import (
	"math"
	"slices"
	"time"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/uvdata"
)

// Gains holds a complex gain for each band, integration and station of an
// Observation. It is 0 where a station has no data or no solution.
type Gains struct {
	lines    []*timeline
	stations int
	values   [][]complex64 // by band; that of slot t and station s is at t*stations+s
}

func (o *Observation) newGains() *Gains {
	g := &Gains{lines: o.lines, stations: len(o.Data.Stations), values: make([][]complex64, len(o.lines))}
	for b, line := range o.lines {
		g.values[b] = make([]complex64, len(line.times)*g.stations)
	}
	return g
}

// Times returns a band's integrations, as modified Julian dates.
func (g *Gains) Times(band int) []float64 { return g.lines[band].times }

// At returns each station's gain in one of a band's integrations, sharing their memory.
func (g *Gains) At(band, integration int) []complex64 {
	return g.values[band][integration*g.stations:][:g.stations]
}

// baseline returns g₁·conj(g₂) of a row. Nil gains are all 1.
func (g *Gains) baseline(band int, r int32, row *uvdata.Row) complex128 {
	if g == nil {
		return 1
	}
	at := g.At(band, int(g.lines[band].slots[r]))
	return complex128(at[row.Station1]) * conj(complex128(at[row.Station2]))
}

// Apply returns a calibrated copy of data that have the rows of the gains'
// observation. Samples of a station with no solution are flagged.
func (g *Gains) Apply(data *uvdata.Set) *uvdata.Set {
	out := *data
	out.Bands = slices.Clone(data.Bands)
	for b, band := range data.Bands {
		vis, weight := make([]complex64, len(band.Vis)), make([]float32, len(band.Vis))
		parallel.Chunks(len(band.Rows), 1<<12, func(_, lo, hi int) {
			for r := lo; r < hi; r++ {
				gain := g.baseline(b, int32(r), &band.Rows[r])
				if gain == 0 {
					continue
				}
				inverse, factor := complex64(scaled(conj(gain), 1/power(gain))), float32(power(gain))
				for i := r * len(band.Freq); i < (r+1)*len(band.Freq); i++ {
					vis[i], weight[i] = band.Vis[i]*inverse, band.Weight[i]*factor
				}
			}
		})
		out.Bands[b].Vis, out.Bands[b].Weight = vis, weight
	}
	return &out
}

// Beyond returns gains whose amplitudes have gone on by a share of their step
// from earlier ones, in the logarithm. The phases stay.
func (g *Gains) Beyond(earlier *Gains, share float64) *Gains {
	out := &Gains{lines: g.lines, stations: g.stations, values: make([][]complex64, len(g.values))}
	for b, values := range g.values {
		out.values[b] = slices.Clone(values)
		for i, before := range earlier.values[b] {
			if before != 0 {
				out.values[b][i] *= complex(float32(math.Pow(power(complex128(values[i]))/power(complex128(before)), share/2)), 0)
			}
		}
	}
	return out
}

// Misfit returns the sum of (residual/σ)² over the real and imaginary parts of
// the data minus the model as the gains, which may be nil, change it. Unless
// gradient is nil, it gets the sum's derivatives by the model's two parts.
func (o *Observation) Misfit(model [][]complex64, gains *Gains, gradient [][]complex64) (sum float64) {
	for b := range o.Data.Bands {
		band := &o.Data.Bands[b]
		for r := range band.Rows {
			gain := gains.baseline(b, int32(r), &band.Rows[r])
			for i := r * len(band.Freq); i < (r+1)*len(band.Freq); i++ {
				weight, off := float64(band.Weight[i])/o.Variance, gain*complex128(model[b][i])-complex128(band.Vis[i])
				sum += weight * power(off)
				if gradient != nil {
					gradient[b][i] = complex64(scaled(off*conj(gain), 2*weight))
				}
			}
		}
	}
	return sum
}

// Unaveraged takes gains of data that [Observation.Average] made back to the
// data before, and multiplies them by those that it steadied the phases with.
func (g *Gains) Unaveraged(steady *Gains, length time.Duration) *Gains {
	out := &Gains{lines: steady.lines, stations: steady.stations, values: make([][]complex64, len(steady.values))}
	for b, line := range steady.lines {
		out.values[b] = slices.Clone(steady.values[b])
		edges, coarse := line.intervals(length), g.Times(b)
		for k, end := range edges[1:] {
			middle := (line.times[edges[k]] + line.times[end-1]) / 2
			nearest, _ := slices.BinarySearch(coarse, middle)
			if nearest == len(coarse) || nearest > 0 && middle-coarse[nearest-1] < coarse[nearest]-middle {
				nearest--
			}
			for slot := edges[k]; slot < end; slot++ {
				for s, gain := range g.At(b, nearest) {
					out.At(b, slot)[s] *= gain
				}
			}
		}
	}
	return out
}

// intervals returns the first slot of each interval of a length, and the end of the last.
func (t *timeline) intervals(length time.Duration) []int {
	return uvdata.Averaging{Time: length, Scans: true}.Intervals(t.times)
}
