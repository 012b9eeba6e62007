package main

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"

	"github.com/visage/visage/bench/internal/harness"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging"
	"github.com/visage/visage/imaging/compact"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/internal/vlbitest"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// trial is a known sky, observed with known gains.
type trial struct {
	truth  *sky.Image
	errors vlbitest.Errors
	data   *uvdata.Set
}

// The skies' flux in Jy, and as much again lies beyond the image.
const skyFlux = 0.6

// newTrial observes a shape at the samples of some data.
func newTrial(like *uvdata.Set, shape vlbitest.Shape, seed uint64) trial {
	t := trial{truth: shape.Draw(skyFlux), errors: vlbitest.Errors{Phase: 10, Amplitude: 0.1, Poor: map[string]float64{"LM": 0.65}, Seed: seed}}
	t.data = t.errors.Spoil(harness.Must(vlbitest.Observe(ctx, like, t.truth, skyFlux, seed)))
	return t
}

// averaged returns the data as the settings prepare them, the gains that
// steadied their phases, and the true sky's visibilities at their samples.
func (t trial) averaged(s imaging.Settings) (data *uvdata.Set, steady *selfcal.Gains, model [][]complex64) {
	data, steady, err := harness.Must(selfcal.New(t.data)).Average(uvdata.Averaging{Time: s.AverageTime})
	data = selfcal.WithFloor(harness.Must(data, err), s.NoiseFloor, 1)
	model = harness.Must(harness.Must(gridding.NewPlan(data.Bands, t.truth.Grid, gridding.Options{})).Predict(ctx, t.truth))
	compact.MeasureFlux(data, 0).AddExtended(data, model, skyFlux)
	return data, steady, model
}

// givenTheSky returns what the solver leaves when its model is the truth.
func (t trial) givenTheSky(s imaging.Settings) vlbitest.Remainder {
	data, steady, model := t.averaged(s)
	options := selfcal.Options{}
	for _, station := range data.Stations {
		sigma := t.errors.Amplitude
		if t.errors.Poor[station.Name] > 0 {
			sigma = 0.5
		}
		options.AmplitudeErrors = append(options.AmplitudeErrors, sigma)
	}
	gains := harness.Must(selfcal.New(data)).Solve(model, options).Unaveraged(steady, s.AverageTime)
	return t.errors.Left(t.data, gains.Apply(t.data))
}

// bound returns the rms error of the amplitudes that the best estimator leaves
// of the problem, linearised about the truth. That estimator knows how the
// gains were drawn, the sky's flux and its outline. Within the outline, each
// patch of 10 µas is uncertain by half the brightness there at 20 µas.
func (t trial) bound(s imaging.Settings) float64 {
	const patch, pitch, doubt = 10 * sky.Microarcsec, 4, 0.5 // pitch is in pixels
	data, _, model := t.averaged(s)
	band, outline := data.Bands[0], blurred(t.truth, 20)
	n, perMetre := len(band.Rows), band.Freq[0]/uvdata.SpeedOfLight
	// The data are n log amplitudes, n phases and the flux. Each column of causes is what one unknown of the sky does to them.
	side := outline.Width / pitch
	causes := mat.NewDense(2*n+1, side*side+1, nil)
	for k := range side * side {
		x, y := k%side*pitch, k/side*pitch
		l, m := outline.Cosines(x, y)
		flux := doubt * pitch * pitch * float64(outline.At(x, y)) / sky.Beam{Major: 20 * sky.Microarcsec, Minor: 20 * sky.Microarcsec}.Area(outline.Cell)
		for r, row := range band.Rows {
			taper := math.Pi * float64(patch) * math.Hypot(row.U, row.V) * perMetre
			change := cmplx.Rect(flux*math.Exp(-taper*taper/math.Log(16)), 2*math.Pi*(row.U*l+row.V*m)*perMetre) / complex128(model[0][r])
			causes.Set(r, k, real(change))
			causes.Set(n+r, k, imag(change))
		}
		causes.Set(2*n, k, flux)
	}
	gains, covariance := mat.NewDense(2*n+1, n, nil), mat.NewSymDense(2*n+1, nil)
	for r, row := range band.Rows {
		if math.Hypot(row.U, row.V) < vlbitest.SiteSize {
			causes.Set(r, side*side, doubt) // the extended flux
		}
	}
	covariance.SymOuterK(1, causes)
	for r, row := range band.Rows {
		for q, other := range band.Rows {
			amplitude, phase := t.covariance(row, other)
			if gains.Set(r, q, amplitude); q == r {
				noise := 1 / float64(band.Weight[r]) / math.Pow(cmplx.Abs(complex128(model[0][r])*t.errors.Baseline(data, row)), 2)
				amplitude, phase = amplitude+noise, phase+noise
			}
			if q >= r {
				covariance.SetSym(r, q, covariance.At(r, q)+amplitude)
				covariance.SetSym(n+r, n+q, covariance.At(n+r, n+q)+phase)
			}
		}
	}
	var factor mat.Cholesky
	var weights, left mat.Dense
	factor.Factorize(covariance)
	left.Mul(gains.T(), harness.Must(&weights, factor.SolveTo(&weights, gains)))
	left.Sub(gains.Slice(0, n, 0, n), &left)
	return math.Sqrt((mat.Trace(&left)/float64(n) - mat.Sum(&left)/float64(n*n)) / 2)
}

// covariance is that of two rows' gains: of their log amplitudes, and of their phases, which are all but free.
func (t trial) covariance(a, b uvdata.Row) (amplitude, phase float64) {
	const scan = 2.0 / (24 * 60) // in days: rows of one scan are nearer than this
	for i, first := range []int32{a.Station1, a.Station2} {
		for k, second := range []int32{b.Station1, b.Station2} {
			if first != second {
				continue
			}
			half := t.errors.Amplitude * t.errors.Amplitude / 2
			if amplitude += half; int(a.Time*24) == int(b.Time*24) {
				amplitude += half
			}
			if poor := t.errors.Poor[t.data.Stations[first].Name]; poor > 0 {
				amplitude += math.Log(poor) * math.Log(poor)
			}
			if math.Abs(a.Time-b.Time) < scan {
				phase += 10 * float64(1-2*(i^k))
			}
		}
	}
	return amplitude, phase
}
