package selfcal

import (
	"math"
	"time"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/internal/robust"
	"github.com/visage/visage/sky"
)

// Options say which gains to solve for. The zero value is free phases, one for each integration.
type Options struct {
	// Interval is how long a phase holds, at most; it also ends with its scan.
	Interval time.Duration
	// AmplitudeInterval is the same for amplitudes, if it is longer.
	AmplitudeInterval time.Duration
	// AmplitudeErrors holds, by station, the fraction by which the amplitude
	// may be wrong, at 1σ. It is drawn towards 1 by that much, and never leaves
	// exp(±4σ). Nil, or an error of 0, keeps the amplitudes at 1.
	AmplitudeErrors []float64
	// PhaseError, in radians, draws phases towards 0. Zero leaves them free.
	PhaseError float64
	// LeastSNR is the signal-to-noise ratio below which a station gets no solution.
	LeastSNR float64
	// From, unless nil, is where the search starts: the gains of a similar model.
	From *Gains
}

// mostSigmas bounds an amplitude's logarithm, in units of its error.
const mostSigmas = 4

// Solve returns the most probable gains, given a model's visibilities.
func (o *Observation) Solve(model [][]complex64, options Options) *Gains {
	if options.AmplitudeErrors == nil || options.AmplitudeInterval <= options.Interval {
		return o.solve(model, nil, options)
	}
	fast := options
	fast.AmplitudeErrors = nil
	slow := Options{Interval: options.AmplitudeInterval, AmplitudeErrors: options.AmplitudeErrors}
	return o.solve(model, o.solve(model, nil, fast), slow)
}

// solve returns known, which may be nil, times the gains that are left in the data.
func (o *Observation) solve(model [][]complex64, known *Gains, options Options) *Gains {
	gains := o.newGains()
	o.eachInterval(options.Interval, func(e *equations, b, lo, hi int) {
		e.gather(o, model, known, b, lo, hi)
		var from []complex64
		if options.From != nil {
			from = options.From.At(b, lo)
		}
		e.solve(from, options)
		for slot := lo; slot < hi; slot++ {
			at := gains.At(b, slot)
			for _, r := range o.lines[b].rows[slot] {
				row := &o.Data.Bands[b].Rows[r]
				at[row.Station1], at[row.Station2] = e.gain(row.Station1), e.gain(row.Station2)
			}
			if known != nil {
				for s, gain := range known.At(b, slot) {
					at[s] *= gain
				}
			}
		}
	})
	return gains
}

// eachInterval calls visit, on all cores, with the slots [lo, hi) of each band's intervals.
func (o *Observation) eachInterval(length time.Duration, visit func(scratch *equations, band, lo, hi int)) {
	const rowsPerTask = 4096
	scratch := make([]equations, parallel.Workers())
	for b, line := range o.lines {
		edges := line.intervals(length)
		count := len(edges) - 1
		parallel.Chunks(count, 1+rowsPerTask*count/(len(o.Data.Bands[b].Vis)+1), func(worker, first, last int) {
			for k := first; k < last; k++ {
				visit(&scratch[worker], b, edges[k], edges[k+1])
			}
		})
	}
}

// Penalty is what the gains add to the misfit by leaving 1: minus twice the
// logarithm of their prior, for one solution in each integration.
func (g *Gains) Penalty(options Options) (sum float64) {
	for _, values := range g.values {
		for i, value := range values {
			if value == 0 {
				continue
			}
			amplitude := math.Sqrt(power(complex128(value)))
			if options.AmplitudeErrors != nil && options.AmplitudeErrors[i%g.stations] > 0 {
				off := (amplitude - 1) / options.AmplitudeErrors[i%g.stations]
				sum += off * off
			}
			if options.PhaseError > 0 {
				sum += 2 * (1 - float64(real(value))/amplitude) / (options.PhaseError * options.PhaseError)
			}
		}
	}
	return sum
}

// Normalise scales the amplitudes that are free so that their logarithms
// average 0, each weighing by its error. That keeps the data's flux scale,
// which a model that lacks some flux would pull down.
func (g *Gains) Normalise(amplitudeErrors []float64) {
	for _, values := range g.values {
		var sum, weights float64
		for i, value := range values {
			if sigma := amplitudeErrors[i%g.stations]; value != 0 && sigma > 0 {
				sum, weights = sum+math.Log(power(complex128(value)))/(2*sigma*sigma), weights+1/(sigma*sigma)
			}
		}
		for i := range values {
			if amplitudeErrors[i%g.stations] > 0 && weights > 0 {
				values[i] *= complex(float32(math.Exp(-sum/weights)), 0)
			}
		}
	}
}

// Interval returns the shortest solution interval, among doublings of the
// integration, in which the median station sees the model at the wanted
// signal-to-noise ratio, and that ratio. Failing that it returns the longest.
func (o *Observation) Interval(model [][]complex64, wanted float64) (length time.Duration, snr float64) {
	var step, span float64
	for _, line := range o.lines {
		if len(line.times) > 0 {
			step, span = max(step, line.step), max(span, line.times[len(line.times)-1]-line.times[0])
		}
	}
	for days := step; ; days *= 2 {
		if days > step {
			length = time.Duration(days * sky.SecondsPerDay * float64(time.Second)).Round(10 * time.Millisecond)
		}
		if snr = o.SNR(model, length); snr >= wanted || days > span || step == 0 {
			return length, snr
		}
	}
}

// SNR returns the signal-to-noise ratio at which the median station sees the
// model in a solution interval. It is the inverse of its phase's error.
func (o *Observation) SNR(model [][]complex64, length time.Duration) float64 {
	var powers []float32
	stations := make([]float64, len(o.Data.Stations))
	for b, line := range o.lines {
		band, edges := &o.Data.Bands[b], line.intervals(length)
		for k, end := range edges[1:] {
			clear(stations)
			for _, rows := range line.rows[edges[k]:end] {
				for _, r := range rows {
					_, signal := correlate(band, model[b], r)
					stations[band.Rows[r].Station1] += signal
					stations[band.Rows[r].Station2] += signal
				}
			}
			for _, signal := range stations {
				if signal > 0 {
					powers = append(powers, float32(signal/o.Variance))
				}
			}
		}
	}
	return math.Sqrt(float64(robust.Median(powers)))
}
