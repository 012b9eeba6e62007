package selfcal

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"github.com/visage/visage/internal/robust"
	"github.com/visage/visage/uvdata"
)

const (
	// Closures are completed through the strongest stations alone.
	partnerStations = 8
	// Below this signal-to-noise ratio an amplitude's logarithm is biased and far from Gaussian.
	leastAmplitudeSNR = 3
	// scatterSamples are enough to measure the noise.
	scatterSamples = 8192
)

// A Closure is a closure phase or a log closure amplitude of one integration,
// with its channels averaged.
type Closure struct {
	Band int
	Time float64 // modified Julian date
	// Stations are 1, 2 and 3 of arg(V₁₂·V₂₃·V₃₁), in radians, or 1 to 4 of
	// ln(|V₁₂|·|V₃₄| / (|V₁₃|·|V₂₄|)).
	Stations     []int32
	Value, Sigma float64

	rows []int32 // in the order of the formula
}

// Closures holds independent closure quantities. Each is made of one baseline
// and others that are stronger, so that their errors are nearly independent too.
type Closures struct {
	Phases, LogAmplitudes []Closure

	data *uvdata.Set
}

// ClosureFit is the χ² per closure quantity of a model: near 1 for the true sky, whatever the gains.
type ClosureFit struct {
	Phase        float64 `json:"phase_chi_squared"`
	LogAmplitude float64 `json:"log_amplitude_chi_squared"`
	// The numbers of closure quantities. With none, χ² is 0.
	Phases        int `json:"phases"`
	LogAmplitudes int `json:"log_amplitudes"`
}

// edge is one baseline of an integration.
type edge struct {
	row      int32
	variance float64 // of its phase, and of its amplitude's logarithm; 0 if there is no such edge
}

// Closures forms the closure quantities. With a limit above 0, it skips
// integrations evenly so as to read about that many rows.
func (o *Observation) Closures(limit int) *Closures {
	c, skip, count := &Closures{data: o.Data}, 1, 0
	if limit > 0 {
		for _, band := range o.Data.Bands {
			count += len(band.Rows)
		}
		skip += count / limit
	}
	var e equations
	for b, line := range o.lines {
		for slot := b % skip; slot < len(line.rows); slot += skip {
			c.addSlot(o, &e, b, slot)
		}
	}
	return c
}

// addSlot takes baselines from the strongest, and closes each through those before it.
func (c *Closures) addSlot(o *Observation, e *equations, b, slot int) {
	band, line := &o.Data.Bands[b], o.lines[b]
	n := e.place(len(o.Data.Stations), band.Rows, line.rows[slot:slot+1])
	var edges []edge
	strength, partners := make([]float64, n), make([]int, n)
	for _, r := range line.rows[slot] {
		if vis, weight := rowMean(band, band.Vis, r); weight > 0 && vis != 0 {
			edges = append(edges, edge{r, o.Variance / (weight * power(vis))})
			strength[e.places[band.Rows[r].Station1]] += weight * power(vis)
			strength[e.places[band.Rows[r].Station2]] += weight * power(vis)
		}
	}
	for i := range partners {
		partners[i] = i
	}
	slices.SortFunc(partners, func(i, j int) int { return cmp.Compare(strength[j], strength[i]) })
	slices.SortStableFunc(edges, func(x, y edge) int { return cmp.Compare(x.variance, y.variance) })
	partners = partners[:min(n, partnerStations)]

	earlier := make([]edge, n*n)
	for _, next := range edges {
		baseline := pairOf(&band.Rows[next.row])
		i, j := e.places[baseline[0]], e.places[baseline[1]]
		if earlier[i*n+j].variance > 0 {
			continue
		}
		triangle, quadrangle := loop{variance: math.Inf(1)}, loop{variance: math.Inf(1)}
		for _, k := range partners {
			triangle.consider([4]int{i, j, k}, next, earlier[j*n+k], earlier[k*n+i])
			for _, l := range partners {
				quadrangle.consider([4]int{i, j, k, l}, next, earlier[k*n+l], earlier[i*n+k], earlier[j*n+l])
			}
		}
		if triangle.size > 0 {
			c.Phases = append(c.Phases, c.measure(triangle, e.stations, b, line.times[slot]))
		}
		if quadrangle.size > 0 && next.variance*leastAmplitudeSNR*leastAmplitudeSNR <= 1 {
			c.LogAmplitudes = append(c.LogAmplitudes, c.measure(quadrangle, e.stations, b, line.times[slot]))
		}
		earlier[i*n+j], earlier[j*n+i] = next, next
	}
}

// loop is the least noisy triangle or quadrangle so far.
type loop struct {
	size     int
	places   [4]int
	rows     [4]int32
	variance float64
}

func (l *loop) consider(places [4]int, edges ...edge) {
	candidate := loop{size: len(edges), places: places}
	for i, side := range edges {
		if side.variance == 0 {
			return
		}
		candidate.rows[i], candidate.variance = side.row, candidate.variance+side.variance
	}
	if candidate.variance < l.variance {
		*l = candidate
	}
}

func (c *Closures) measure(l loop, stations []int32, b int, time float64) Closure {
	closure := Closure{Band: b, Time: time, Sigma: math.Sqrt(l.variance), rows: slices.Clone(l.rows[:l.size])}
	for _, place := range l.places[:l.size] {
		closure.Stations = append(closure.Stations, stations[place])
	}
	closure.Value = closure.of(&c.data.Bands[b], c.data.Bands[b].Vis)
	return closure
}

// of returns the closure's value for visibilities that are indexed like the band's.
func (c *Closure) of(band *uvdata.Band, vis []complex64) float64 {
	var means [4]complex128
	for i, r := range c.rows {
		if means[i], _ = rowMean(band, vis, r); band.Rows[r].Station1 != c.Stations[i] {
			means[i] = conj(means[i])
		}
	}
	if len(c.rows) == 3 {
		return cmplx.Phase(means[0] * means[1] * means[2])
	}
	const tiny = 1e-200 // keeps the χ² of an empty model finite
	return math.Log((power(means[0]*means[1])+tiny)/(power(means[2]*means[3])+tiny)) / 2
}

// Fit judges a model's visibilities. A phase that is off by Δ counts
// 2(1 − cos Δ)/σ², which is (Δ/σ)² for small Δ and does not mind whole turns.
func (c *Closures) Fit(model [][]complex64) ClosureFit {
	fit := ClosureFit{Phases: len(c.Phases), LogAmplitudes: len(c.LogAmplitudes)}
	for _, p := range c.Phases {
		off := p.of(&c.data.Bands[p.Band], model[p.Band]) - p.Value
		fit.Phase += 2 * (1 - math.Cos(off)) / (p.Sigma * p.Sigma * float64(fit.Phases))
	}
	for _, a := range c.LogAmplitudes {
		off := (a.of(&c.data.Bands[a.Band], model[a.Band]) - a.Value) / a.Sigma
		fit.LogAmplitude += off * off / float64(fit.LogAmplitudes)
	}
	return fit
}

// Scatter returns the noise's variance as a multiple of what the weights say,
// or 0 if it cannot tell. It compares closure phases from one integration to
// the next, so no gain affects it. The sky's own change makes it an upper bound.
func (o *Observation) Scatter() float64 {
	const medianOfChiSquared = 0.4549 // with one degree of freedom
	var squares []float32
	var rows map[pair]int32
	loaded := [2]int{-1}
	for _, p := range o.Closures(scatterSamples).Phases {
		band, line := &o.Data.Bands[p.Band], o.lines[p.Band]
		slot := int(line.slots[p.rows[0]]) + 1
		if slot == len(line.rows) {
			continue
		}
		if loaded != [2]int{p.Band, slot} {
			loaded, rows = [2]int{p.Band, slot}, map[pair]int32{}
			for _, r := range line.rows[slot] {
				rows[pairOf(&band.Rows[r])] = r
			}
		}
		next, variance := Closure{Stations: p.Stations}, p.Sigma*p.Sigma/o.Variance
		for _, before := range p.rows {
			r, ok := rows[pairOf(&band.Rows[before])]
			if vis, weight := rowMean(band, band.Vis, r); ok && weight > 0 && vis != 0 {
				next.rows, variance = append(next.rows, r), variance+1/(weight*power(vis))
			}
		}
		if len(next.rows) == 3 {
			off := math.Remainder(next.of(band, band.Vis)-p.Value, 2*math.Pi)
			squares = append(squares, float32(off*off/variance))
		}
	}
	return float64(robust.Median(squares)) / medianOfChiSquared
}
