package vlbitest

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/uvdata"
)

// Errors says how to spoil data.
type Errors struct {
	Phase float64 // rms, in radians, new in each integration; above π is uniform
	// Amplitude is the rms of each station's logarithm. Half its variance holds
	// throughout, and half is new in each hour.
	Amplitude float64
	Poor      map[string]float64 // a further factor on some stations
	Seed      uint64
}

// Gain returns a station's gain at a modified Julian date.
func (e Errors) Gain(station string, mjd float64) complex128 {
	name := e.Seed
	for _, letter := range station {
		name = name*1000003 + uint64(letter)
	}
	draw := func(key float64) float64 {
		random := rand.New(rand.NewPCG(name*0x9e3779b97f4a7c15, uint64(key)*0xd1342543de82ef95))
		return random.NormFloat64()
	}
	amplitude := math.Exp(e.Amplitude * (draw(0) + draw(mjd*24)) / math.Sqrt2)
	if factor, ok := e.Poor[station]; ok {
		amplitude *= factor
	}
	return cmplx.Rect(amplitude, e.Phase*draw(math.Round(mjd*86400)))
}

// Spoil returns a copy of the data with the gains in them, and the weights to match.
func (e Errors) Spoil(data *uvdata.Set) *uvdata.Set {
	out := *data
	out.Bands = slices.Clone(data.Bands)
	for b := range out.Bands {
		band := &out.Bands[b]
		band.Vis, band.Weight = slices.Clone(band.Vis), slices.Clone(band.Weight)
		for r, row := range band.Rows {
			gain := e.Baseline(data, row)
			for i := r * len(band.Freq); i < (r+1)*len(band.Freq); i++ {
				band.Vis[i] *= complex64(gain)
				band.Weight[i] /= float32(real(gain * cmplx.Conj(gain)))
			}
		}
	}
	return &out
}

// Remainder is the error of a station's solved gain: that of the baselines
// over √2. It sets apart what no self-calibration can know.
type Remainder struct {
	// Scale is the logarithm of the factor that all stations' amplitudes share,
	// and Amplitude the rms of their logarithms about it.
	Scale, Amplitude float64
	// Phase is the rms, in radians, after the shift of the sky that fits best.
	Phase float64
}

// Left compares the gains that took spoilt data to calibrated ones with those that were put in.
func (e Errors) Left(spoilt, calibrated *uvdata.Set) Remainder {
	type sample struct {
		u, v float64
		left complex128
	}
	var samples []sample
	var longest float64
	for b, band := range spoilt.Bands {
		for r, row := range band.Rows {
			if i := r * len(band.Freq); calibrated.Bands[b].Weight[i] > 0 && band.Vis[i] != 0 {
				left := complex128(calibrated.Bands[b].Vis[i]/band.Vis[i]) * e.Baseline(spoilt, row)
				samples = append(samples, sample{row.U * band.Freq[0], row.V * band.Freq[0], left})
				longest = max(longest, math.Hypot(row.U, row.V)*band.Freq[0])
			}
		}
	}
	// From short baselines to long ones, so that no phase wraps.
	var shift [2]float64
	off := func(s sample) float64 { return cmplx.Phase(s.left * cmplx.Rect(1, -shift[0]*s.u-shift[1]*s.v)) }
	for _, share := range []float64{0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1, 1} {
		normal, pull := mat.NewDense(2, 2, nil), mat.NewVecDense(2, nil)
		for _, s := range samples {
			if length := math.Hypot(s.u, s.v) / longest; length <= share && length > 0.01 {
				uv := mat.NewVecDense(2, []float64{s.u / longest, s.v / longest})
				normal.RankOne(normal, 1, uv, uv)
				pull.AddScaledVec(pull, off(s), uv)
			}
		}
		var step mat.VecDense
		if mat.Cond(normal, 2) < 50 && step.SolveVec(normal, pull) == nil {
			shift[0], shift[1] = shift[0]+step.AtVec(0)/longest, shift[1]+step.AtVec(1)/longest
		}
	}
	var logs []float64
	var phases float64
	for _, s := range samples {
		logs, phases = append(logs, math.Log(cmplx.Abs(s.left))), phases+off(s)*off(s)
	}
	mean, spread := stat.PopMeanStdDev(logs, nil)
	return Remainder{Scale: mean / 2, Amplitude: spread / math.Sqrt2, Phase: math.Sqrt(phases / float64(2*len(samples)))}
}

// Baseline returns g₁·conj(g₂) of a row.
func (e Errors) Baseline(data *uvdata.Set, row uvdata.Row) complex128 {
	return e.Gain(data.Stations[row.Station1].Name, row.Time) * cmplx.Conj(e.Gain(data.Stations[row.Station2].Name, row.Time))
}
