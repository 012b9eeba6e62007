package selfcal

import (
	"math"

	"github.com/visage/visage/uvdata"
)

const (
	// Phases are steadied only if that gains this many times what it would of noise alone.
	steadyMargin = 4
	steadyRounds = 4
)

// Average averages the data by scans. Where the stations' phases wander within
// an interval, which would cost amplitude, it first steadies them against the
// interval's own mean: that needs no model, and keeps the closure phases. It
// returns the gains that did so, which are 1 elsewhere.
func (o *Observation) Average(a uvdata.Averaging) (*uvdata.Set, *Gains, error) {
	a.Scans = true
	steady := o.newGains()
	o.eachInterval(a.Time, func(e *equations, b, lo, hi int) { o.steady(e, steady, b, lo, hi) })
	averaged, err := steady.Apply(o.Data).Average(a)
	return averaged, steady, err
}

// rowSum is a weighted sum of visibilities.
type rowSum struct {
	sum    complex128
	weight float64
}

// oriented conjugates the value of a row whose stations are not in rising order.
func oriented(row *uvdata.Row, value complex128) complex128 {
	if row.Station1 > row.Station2 {
		return conj(value)
	}
	return value
}

// steady sets the gains of the slots [lo, hi) of a band.
func (o *Observation) steady(e *equations, gains *Gains, b, lo, hi int) {
	band, line := &o.Data.Bands[b], o.lines[b]
	n := e.place(len(o.Data.Stations), band.Rows, line.rows[lo:hi])
	means := make([]rowSum, n*n)
	meanOf := func(row *uvdata.Row) *rowSum {
		baseline := pairOf(row)
		return &means[e.places[baseline[0]]*n+e.places[baseline[1]]]
	}
	// enter adds a slot to the means as its gains calibrate it, or with a sign of -1 takes it out.
	enter := func(slot int, sign float64) {
		for _, r := range line.rows[slot] {
			row := &band.Rows[r]
			vis, weight := rowMean(band, band.Vis, r)
			mean := meanOf(row)
			mean.sum += scaled(oriented(row, vis*conj(gains.baseline(b, r, row))), sign*weight)
			mean.weight += sign * weight
		}
	}
	// coherent is the χ² that the means explain.
	coherent := func() (sum float64) {
		for _, mean := range means {
			if mean.weight > 0 {
				sum += power(mean.sum) / mean.weight / o.Variance
			}
		}
		return sum
	}
	asTheyAre := func() {
		for slot := lo; slot < hi; slot++ {
			for _, r := range line.rows[slot] {
				gains.At(b, slot)[band.Rows[r].Station1], gains.At(b, slot)[band.Rows[r].Station2] = 1, 1
			}
		}
	}

	asTheyAre()
	for slot := lo; slot < hi; slot++ {
		enter(slot, 1)
	}
	before := coherent()
	clear(means)
	for round := range steadyRounds {
		for slot := lo; slot < hi; slot++ {
			if round > 0 {
				enter(slot, -1)
			}
			e.cross, e.signal = zeroed(e.cross, n*n), zeroed(e.signal, n*n)
			for _, r := range line.rows[slot] {
				row := &band.Rows[r]
				vis, weight := rowMean(band, band.Vis, r)
				if mean := meanOf(row); mean.weight > 1e-6*weight {
					model := oriented(row, scaled(mean.sum, 1/mean.weight))
					trust := weight * mean.weight / (weight + mean.weight)
					e.add(row, scaled(vis*conj(model), trust), trust*power(model))
				}
			}
			e.solve(nil, Options{})
			for s, gain := range gains.At(b, slot) {
				if gain != 0 {
					gains.At(b, slot)[s] = e.gain(int32(s))
				}
			}
			enter(slot, 1)
		}
	}
	if free := float64((hi - lo - 1) * (n - 1)); !(coherent()-before > steadyMargin*free) || free == 0 {
		asTheyAre()
	}
}

// Coherence returns the share of the data's amplitude that is left on average
// once baselines are multiplied by the gains' phases: 1 if those are all equal.
func (o *Observation) Coherence(gains *Gains) float64 {
	var kept, all float64
	for b := range o.Data.Bands {
		band := &o.Data.Bands[b]
		for r := range band.Rows {
			if gain := gains.baseline(b, int32(r), &band.Rows[r]); gain != 0 {
				vis, weight := rowMean(band, band.Vis, int32(r))
				strength := math.Sqrt(weight * power(vis))
				kept, all = kept+strength*real(unit(gain)), all+strength
			}
		}
	}
	if all == 0 {
		return 1
	}
	return kept / all
}
