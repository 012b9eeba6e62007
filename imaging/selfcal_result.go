package imaging

import (
	"context"
	"math"
	"math/cmplx"
	"time"

	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// SelfCalibration is what self-calibration found.
type SelfCalibration struct {
	// Data are the input's, divided by the gains: not averaged, with no noise
	// floor, with their extended flux, and with any shift undone, since a file
	// would not say where the dishes pointed.
	Data *uvdata.Set
	// Gains are in order of band, time and station. For a diffusion method they
	// are those of the posterior mean.
	Gains []Gain
	// Centred says that the input's phases held no position, so that the source was put at the centre.
	Centred bool
	// The solution intervals of phases and amplitudes. Zero is each integration, after any averaging.
	PhaseInterval, AmplitudeInterval time.Duration
}

// Gain is one station's in one integration. The input's visibility of
// stations 1 and 2 is g₁·conj(g₂) times the calibrated one.
type Gain struct {
	Band    int
	Time    float64 // modified Julian date
	Station int     // an index into the data's stations
	// Reference is the station whose phase is 0 at this time, since only differences are measured.
	Reference int
	Value     complex128
	// AmplitudeStd and PhaseStd, in radians, are the rms distance to the gains of
	// the posterior samples. They are 0 if there are none.
	AmplitudeStd, PhaseStd float64

	integration int
}

// finishCalibration sets the job's Calibration, once its method has run.
func (j *job) finishCalibration(ctx context.Context) error {
	c := j.calibrator
	if c == nil {
		return nil
	}
	var samples []*sky.Image
	if final := j.Final(); final != nil && final.Samples != nil {
		predicted, err := c.predict(ctx, final.Model)
		if err != nil {
			return err
		}
		c.gains, _ = c.solve(predicted)
		samples = final.Samples
	}
	gains := c.ofInput(c.gains, j.settings)
	table := gainTable(gains, c.prepared.input)
	for _, sample := range samples {
		predicted, err := c.predict(ctx, sample)
		if err != nil {
			return err
		}
		own, _ := c.solve(predicted)
		addSpread(table, c.ofInput(own, j.settings), len(samples))
	}
	for i := range table {
		table[i].AmplitudeStd, table[i].PhaseStd = math.Sqrt(table[i].AmplitudeStd), math.Sqrt(table[i].PhaseStd)
	}
	j.Calibration = &SelfCalibration{
		Data: gains.Apply(c.prepared.input).Unshifted(), Gains: table, Centred: !c.coherent,
		PhaseInterval: c.options.Interval, AmplitudeInterval: max(c.options.Interval, c.options.AmplitudeInterval),
	}
	return nil
}

// ofInput takes gains back from the averaged data to the input.
func (c *calibrator) ofInput(gains *selfcal.Gains, s Settings) *selfcal.Gains {
	if c.prepared.steady == nil {
		return gains
	}
	return gains.Unaveraged(c.prepared.steady, s.AverageTime)
}

// gainTable refers each integration's phases to its station of the most weight in all the data.
func gainTable(gains *selfcal.Gains, data *uvdata.Set) (table []Gain) {
	weights := make([]float64, len(data.Stations))
	for _, band := range data.Bands {
		for i, weight := range band.Weight {
			row := &band.Rows[i/len(band.Freq)]
			weights[row.Station1] += float64(weight)
			weights[row.Station2] += float64(weight)
		}
	}
	for b := range data.Bands {
		for integration, time := range gains.Times(b) {
			at, reference := gains.At(b, integration), -1
			for s, gain := range at {
				if gain != 0 && (reference < 0 || weights[s] > weights[reference]) {
					reference = s
				}
			}
			for s, gain := range at {
				if gain != 0 {
					table = append(table, Gain{Band: b, Time: time, Station: s, Reference: reference, Value: referred(at, s, reference), integration: integration})
				}
			}
		}
	}
	return table
}

func referred(gains []complex64, station, reference int) complex128 {
	amplitude, phase := cmplx.Polar(complex128(gains[station]))
	return cmplx.Rect(amplitude, phase-cmplx.Phase(complex128(gains[reference])))
}

// addSpread adds one of n samples to the table's variances.
func addSpread(table []Gain, own *selfcal.Gains, n int) {
	for i := range table {
		g := &table[i]
		if value := referred(own.At(g.Band, g.integration), g.Station, g.Reference); value != 0 {
			amplitude, phase := cmplx.Abs(value)-cmplx.Abs(g.Value), cmplx.Phase(value/g.Value)
			g.AmplitudeStd, g.PhaseStd = g.AmplitudeStd+amplitude*amplitude/float64(n), g.PhaseStd+phase*phase/float64(n)
		}
	}
}
