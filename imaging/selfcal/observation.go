// Package selfcal finds station gains from the data and a model's
// visibilities, and forms the closure quantities, which no such gain changes.
// It never sees an image.
//
// A visibility of stations 1 and 2 is g₁·conj(g₂) times the sky's. Model
// visibilities are one slice for each band, indexed like its Vis.
package selfcal

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/visage/visage/uvdata"
)

// Observation is a data set sorted by time and station. It keeps referring to
// the data, and is safe for concurrent use.
type Observation struct {
	Data *uvdata.Set
	// Variance is that of the noise, as a multiple of what the weights say. New sets it to 1.
	Variance float64

	lines []*timeline // by band; bands that share rows share one
}

// timeline groups a band's rows into slots: the integrations of the array.
type timeline struct {
	times []float64 // of each slot's first row, as modified Julian dates
	rows  [][]int32 // of each slot
	slots []int32   // of each row
	step  float64   // the usual length of an integration, in days; 0 if there is only one
}

// New sorts the data. It fails unless three stations observe together.
func New(data *uvdata.Set) (*Observation, error) {
	o := &Observation{Data: data, Variance: 1, lines: make([]*timeline, len(data.Bands))}
	closes := false
	for b := range data.Bands {
		band := &data.Bands[b]
		if b > 0 && band.SharesRows(&data.Bands[b-1]) {
			o.lines[b] = o.lines[b-1]
			continue
		}
		if slices.ContainsFunc(band.Rows, func(row uvdata.Row) bool { return !(row.Time > 0) }) {
			return nil, errors.New("the visibilities have no times; a table needs columns for the time and both stations")
		}
		o.lines[b] = newTimeline(band.Rows)
		closes = closes || o.lines[b].hasTriangle(band.Rows)
	}
	if !closes {
		return nil, errors.New("no three stations observe together, so nothing tells a station's phase from the sky's; " +
			"select more stations, or give a table columns for both")
	}
	return o, nil
}

// With returns the observation of other values and weights at the same rows.
func (o *Observation) With(data *uvdata.Set) *Observation {
	return &Observation{Data: data, Variance: o.Variance, lines: o.lines}
}

type pair [2]int32

func pairOf(row *uvdata.Row) pair {
	return pair{min(row.Station1, row.Station2), max(row.Station1, row.Station2)}
}

// newTimeline allows for averaged data, whose baselines have slightly different times.
func newTimeline(rows []uvdata.Row) *timeline {
	order := make([]int32, len(rows))
	for r := range order {
		order[r] = int32(r)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(rows[a].Time, rows[b].Time) })
	line := &timeline{slots: make([]int32, len(rows)), step: usualStep(rows, order)}
	first := 0
	for i, r := range order {
		if i == 0 || rows[r].Time-line.times[len(line.times)-1] > 0.6*line.step {
			line.times, line.rows, first = append(line.times, rows[r].Time), append(line.rows, nil), i
		}
		slot := len(line.times) - 1
		line.slots[r], line.rows[slot] = int32(slot), order[first:i+1]
	}
	return line
}

// usualStep is the time, in days, that nine in ten of a baseline's rows are at least apart.
func usualStep(rows []uvdata.Row, order []int32) float64 {
	const enough = 1 << 16
	var steps []float64
	latest := map[pair]float64{}
	for _, r := range order[:min(len(order), enough)] {
		baseline := pairOf(&rows[r])
		if before := latest[baseline]; before > 0 && rows[r].Time > before {
			steps = append(steps, rows[r].Time-before)
		}
		latest[baseline] = rows[r].Time
	}
	if len(steps) == 0 {
		return 0
	}
	slices.Sort(steps)
	return steps[len(steps)/10]
}

func (t *timeline) hasTriangle(rows []uvdata.Row) bool {
	for _, slot := range t.rows {
		partners := map[int32][]int32{}
		for _, r := range slot {
			a, b := rows[r].Station1, rows[r].Station2
			if slices.Contains(partners[a], b) {
				continue
			}
			if slices.ContainsFunc(partners[a], func(c int32) bool { return slices.Contains(partners[b], c) }) {
				return true
			}
			partners[a], partners[b] = append(partners[a], b), append(partners[b], a)
		}
	}
	return false
}

// rowMean returns the weighted mean over a row's channels of values that are
// indexed like the band's, and the sum of the weights.
func rowMean(band *uvdata.Band, values []complex64, r int32) (mean complex128, weight float64) {
	first := int(r) * len(band.Freq)
	for i := first; i < first+len(band.Freq); i++ {
		w := float64(band.Weight[i])
		mean, weight = mean+scaled(complex128(values[i]), w), weight+w
	}
	if weight == 0 {
		return 0, 0
	}
	return scaled(mean, 1/weight), weight
}

// WithFloor returns a copy of the data whose errors include a share of each
// row's amplitude, for the faults that no station gain explains. variance is
// as in Observation. The copy shares the rows and the values.
func WithFloor(data *uvdata.Set, share, variance float64) *uvdata.Set {
	out := *data
	out.Bands = slices.Clone(data.Bands)
	for b := range out.Bands {
		band := &out.Bands[b]
		band.Weight = slices.Clone(band.Weight)
		for r := range band.Rows {
			mean, weight := rowMean(band, band.Vis, int32(r))
			factor := float32(1 / (1 + share*share*power(mean)*weight/variance))
			for c := range band.Freq {
				band.Weight[r*len(band.Freq)+c] *= factor
			}
		}
	}
	return &out
}

func power(z complex128) float64                { return real(z)*real(z) + imag(z)*imag(z) }
func conj(z complex128) complex128              { return complex(real(z), -imag(z)) }
func scaled(z complex128, f float64) complex128 { return complex(real(z)*f, imag(z)*f) }

// unit returns z over its modulus, or 1 for 0.
func unit(z complex128) complex128 {
	if p := power(z); p > 0 {
		return scaled(z, 1/math.Sqrt(p))
	}
	return 1
}

// MeanAmplitude returns the weighted mean of the rows' amplitudes, each with its channels averaged.
func (o *Observation) MeanAmplitude() float64 {
	var sum, weights float64
	for b := range o.Data.Bands {
		band := &o.Data.Bands[b]
		for r := range band.Rows {
			vis, weight := rowMean(band, band.Vis, int32(r))
			sum, weights = sum+weight*math.Sqrt(power(vis)), weights+weight
		}
	}
	return sum / weights
}
