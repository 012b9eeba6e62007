package vlbitest

import (
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Observe returns a sky's visibilities at the samples of some data, with the
// noise that their weights say. Baselines under 10 km see an extended flux too.
func Observe(ctx context.Context, like *uvdata.Set, truth *sky.Image, extended float64, seed uint64) (*uvdata.Set, error) {
	plan, err := gridding.NewPlan(like.Bands, truth.Grid, gridding.Options{})
	if err != nil {
		return nil, err
	}
	values, err := plan.Predict(ctx, truth)
	if err != nil {
		return nil, err
	}
	out, random := *like, rand.New(rand.NewPCG(seed, 1))
	out.Bands = slices.Clone(like.Bands)
	for b, band := range like.Bands {
		out.Bands[b].Vis = values[b]
		for i, weight := range band.Weight {
			if weight == 0 {
				continue
			}
			sigma, row := 1/math.Sqrt(float64(weight)), band.Rows[i/len(band.Freq)]
			values[b][i] += complex64(complex(sigma*random.NormFloat64(), sigma*random.NormFloat64()))
			if math.Hypot(row.U, row.V) < 1e4 {
				values[b][i] += complex(float32(extended), 0)
			}
		}
	}
	return &out, nil
}

// Left compares the gains that took spoilt data to calibrated ones with those
// that were put in. It returns the rms error of a station's amplitude, as a
// fraction, and of its phase, in radians: those of the baselines over √2. The
// phases are taken after the shift of the sky that fits them best, which no
// self-calibration can know.
func (e Errors) Left(spoilt, calibrated *uvdata.Set) (amplitude, phase float64) {
	type sample struct {
		u, v float64
		left complex128
	}
	var samples []sample
	var longest float64
	for b, band := range spoilt.Bands {
		for r, row := range band.Rows {
			if i := r * len(band.Freq); calibrated.Bands[b].Weight[i] > 0 && band.Vis[i] != 0 {
				left := complex128(calibrated.Bands[b].Vis[i]/band.Vis[i]) * e.baseline(spoilt, row)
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
	for _, s := range samples {
		amplitude, phase = math.Hypot(amplitude, math.Log(cmplx.Abs(s.left))), math.Hypot(phase, off(s))
	}
	stations := math.Sqrt(2 * float64(len(samples)))
	return amplitude / stations, phase / stations
}

func (e Errors) baseline(data *uvdata.Set, row uvdata.Row) complex128 {
	return e.Gain(data.Stations[row.Station1].Name, row.Time) * cmplx.Conj(e.Gain(data.Stations[row.Station2].Name, row.Time))
}
