package selfcal

import (
	"cmp"
	"math"
	"slices"

	"github.com/visage/visage/uvdata"
)

// Sweeps over the stations end once no gain moves by more than settled.
const mostSweeps, settled = 200, 1e-5

// equations are those of one solution interval. With V the data, M the model
// and w the weights, the gains minimise Σ w·|V − gᵢ·conj(gⱼ)·M|², which needs
// only two sums for each baseline.
type equations struct {
	stations []int32      // that have rows
	places   []int        // in stations, by station; -1 if absent
	cross    []complex128 // Σ w·V·conj(M) of places i and j is at i*len(stations)+j
	signal   []float64    // Σ w·|M|², likewise
	order    []int        // of the places, from the strongest
	strength []float64
	gains    []complex128
}

// correlate returns a row's share of the two sums.
func correlate(band *uvdata.Band, model []complex64, r int32) (cross complex128, signal float64) {
	first := int(r) * len(band.Freq)
	for i := first; i < first+len(band.Freq); i++ {
		w, m := float64(band.Weight[i]), complex128(model[i])
		cross, signal = cross+scaled(complex128(band.Vis[i])*conj(m), w), signal+w*power(m)
	}
	return cross, signal
}

// gather sums the slots [lo, hi) of a band, with the known gains in the model.
func (e *equations) gather(o *Observation, model [][]complex64, known *Gains, b, lo, hi int) {
	band, slots := &o.Data.Bands[b], o.lines[b].rows[lo:hi]
	n := e.place(len(o.Data.Stations), band.Rows, slots)
	e.cross, e.signal = zeroed(e.cross, n*n), zeroed(e.signal, n*n)
	for _, rows := range slots {
		for _, r := range rows {
			row := &band.Rows[r]
			gain := known.baseline(b, r, row)
			cross, signal := correlate(band, model[b], r)
			e.add(row, scaled(cross*conj(gain), 1/o.Variance), signal*power(gain)/o.Variance)
		}
	}
}

// place lists the stations of some slots, and returns their number.
func (e *equations) place(stations int, rows []uvdata.Row, slots [][]int32) int {
	e.stations, e.places = e.stations[:0], zeroed(e.places, stations)
	for _, slot := range slots {
		for _, r := range slot {
			e.places[rows[r].Station1], e.places[rows[r].Station2] = 1, 1
		}
	}
	for s, present := range e.places {
		if e.places[s] = -1; present == 1 {
			e.places[s], e.stations = len(e.stations), append(e.stations, int32(s))
		}
	}
	return len(e.stations)
}

func (e *equations) add(row *uvdata.Row, cross complex128, signal float64) {
	n, i, j := len(e.stations), e.places[row.Station1], e.places[row.Station2]
	e.cross[i*n+j], e.cross[j*n+i] = e.cross[i*n+j]+cross, e.cross[j*n+i]+conj(cross)
	e.signal[i*n+j], e.signal[j*n+i] = e.signal[i*n+j]+signal, e.signal[j*n+i]+signal
}

func (e *equations) gain(station int32) complex64 { return complex64(e.gains[e.places[station]]) }

// solve sets each gain in turn to its best value given the others. Gains that
// are still 0 say nothing, so from a cold start the first sweep grows the
// solution out from the strongest station, and meets no false minimum.
func (e *equations) solve(from []complex64, options Options) {
	n := len(e.stations)
	e.gains, e.strength, e.order = zeroed(e.gains, n), zeroed(e.strength, n), e.order[:0]
	for i, station := range e.stations {
		for _, signal := range e.signal[i*n:][:n] {
			e.strength[i] += signal
		}
		if e.strength[i] > options.LeastSNR*options.LeastSNR || options.LeastSNR == 0 {
			if e.order = append(e.order, i); from != nil {
				e.gains[i] = complex128(from[station])
			}
		}
	}
	slices.SortFunc(e.order, func(a, b int) int { return cmp.Compare(e.strength[b], e.strength[a]) })
	if from == nil {
		e.sweep(Options{})
	}
	for range mostSweeps {
		if options.PhaseError > 0 {
			e.centrePhases()
		}
		if e.sweep(options) < settled*settled {
			break
		}
	}
}

// centrePhases turns all gains together, which the data do not see, to be nearest to 1.
func (e *equations) centrePhases() {
	var sum complex128
	for _, gain := range e.gains {
		if gain != 0 {
			sum += unit(gain)
		}
	}
	turn := conj(unit(sum))
	for i := range e.gains {
		e.gains[i] *= turn
	}
}

// sweep returns the square of the largest step.
func (e *equations) sweep(options Options) (moved float64) {
	n := len(e.stations)
	for _, i := range e.order {
		var cross complex128
		var signal float64
		crosses, signals := e.cross[i*n:][:n], e.signal[i*n:][:n]
		for j, gain := range e.gains {
			cross, signal = cross+crosses[j]*gain, signal+signals[j]*power(gain)
		}
		gain := unit(cross)
		if options.PhaseError > 0 {
			gain = unit(scaled(cross, math.Sqrt(power(e.gains[i]))) + complex(1/(options.PhaseError*options.PhaseError), 0))
		}
		if options.AmplitudeErrors != nil {
			gain = scaled(gain, amplitude(real(cross*conj(gain)), signal, options.AmplitudeErrors[e.stations[i]]))
		}
		moved, e.gains[i] = max(moved, power(gain-e.gains[i])), gain
	}
	return moved
}

// amplitude minimises signal·a² − 2·cross·a + ((a−1)/σ)² within the bounds.
func amplitude(cross, signal, sigma float64) float64 {
	a := (cross*sigma*sigma + 1) / (signal*sigma*sigma + 1)
	if reach := 1 + mostSigmas*sigma; a > reach || a*reach < 1 { // spares most calls an exponential
		bound := math.Exp(mostSigmas * sigma)
		return min(bound, max(1/bound, a))
	}
	return a
}

func zeroed[T any](old []T, n int) []T {
	values := slices.Grow(old[:0], n)[:n]
	clear(values)
	return values
}
