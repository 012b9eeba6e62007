// Package simulate observes an image with an array of stations on the turning
// Earth, with elevation limits and thermal noise. It applies no primary beam,
// smearing or gain errors, and the sky is the same at every frequency.
package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Observation is simulated data and the truth behind them.
type Observation struct {
	Data       *uvdata.Set
	Truth      *sky.Image // in Jy per pixel, with the cell that was used; shares the sky's pixels
	Resolution sky.Angle  // about the width of the natural beam
	Noise      float64    // rms of the natural dirty image that the weights stand for, in Jy/beam
}

// Observe returns the Stokes I visibilities of a sky. The same seed gives the
// same noise on any number of cores.
func Observe(ctx context.Context, target Sky, array Array, settings Settings) (*Observation, error) {
	if err := cmp.Or(array.validate(), settings.validate(len(array.Stations))); err != nil {
		return nil, err
	}
	centre := pointing(target.Centre, array, settings.Declination)
	rows := track(array, centre, &settings)
	if len(rows) == 0 {
		return nil, fmt.Errorf("at declination %.1f° no two stations of %s see the source above %.0f°; choose another declination or array",
			centre.Dec.In(sky.Degree), array.Telescope, settings.ElevationLimit.In(sky.Degree))
	}
	data := emptySet(array, rows, &settings)
	data.Field = uvdata.Field{ID: 1, Name: cmp.Or(target.Name, "SIMULATED"), Centre: centre}
	data.Fields = []uvdata.Field{data.Field}
	result := &Observation{Data: data, Truth: &sky.Image{Grid: target.Grid, Pix: target.Pix}, Resolution: resolution(rows, settings.Frequency)}
	switch {
	case settings.Cell > 0:
		result.Truth.Cell = settings.Cell
	case settings.CellsPerBeam > 0 || target.Cell == 0:
		result.Truth.Cell = result.Resolution / sky.Angle(cmp.Or(settings.CellsPerBeam, defaultCellsPerBeam))
	}

	plan, err := gridding.NewPlan(data.Bands, result.Truth.Grid, gridding.Options{Accuracy: gridding.BestAccuracy})
	if err != nil {
		return nil, err
	}
	vis, err := plan.Predict(ctx, result.Truth)
	if err != nil {
		return nil, err
	}
	band, weightSum := &data.Bands[0], 0.0
	band.Vis = vis[0]
	for _, weight := range band.Weight {
		weightSum += float64(weight)
	}
	result.Noise = 1 / math.Sqrt(weightSum)
	factor := settings.Noise
	if settings.PeakOverNoise > 0 {
		dirty, err := plan.Adjoint(ctx, vis, [][]float32{band.Weight})
		if err != nil {
			return nil, err
		}
		if factor = dirty.Peak() / weightSum / settings.PeakOverNoise / result.Noise; !(factor > 0) {
			return nil, errors.New("the sky is empty, so peak-over-noise cannot set the noise")
		}
	}
	if factor > 0 {
		result.Noise *= factor
		addNoise(band, factor, settings.Seed)
	}
	return result, nil
}

// Warnings say where the sky's scale does not suit the array.
func (o *Observation) Warnings() []string {
	const advice = "rescale it with --cells-per-beam 5, or with --cell"
	switch across := o.Truth.Cell * sky.Angle(max(o.Truth.Width, o.Truth.Height)); {
	case o.Truth.Cell > o.Resolution:
		return []string{fmt.Sprintf("the sky's cell, %s, is wider than the beam, %s, so each pixel is seen as a point of its own: %s", o.Truth.Cell, o.Resolution, advice)}
	case across < o.Resolution:
		return []string{fmt.Sprintf("the whole sky, %s across, lies within the beam, %s, and is seen as one point: %s", across, o.Resolution, advice)}
	}
	return nil
}

func pointing(centre sky.Direction, array Array, declination *sky.Angle) sky.Direction {
	if centre == (sky.Direction{}) {
		_, latitude := array.middle()
		const least = 15 // degrees; tracks at the equator are straight lines
		degrees := math.Copysign(max(least, math.Round(math.Abs(sky.Angle(latitude).In(sky.Degree)))), latitude)
		centre = sky.Direction{RA: 180 * sky.Degree, Dec: sky.Angle(degrees) * sky.Degree, Frame: "ICRS", Equinox: 2000}
	}
	if declination != nil {
		centre.Dec = *declination
	}
	return centre
}

// emptySet returns one band with thermal weights and no visibilities.
func emptySet(array Array, rows []uvdata.Row, s *Settings) *uvdata.Set {
	band := uvdata.Band{Freq: s.frequencies(), Rows: rows, Weight: make([]float32, 0, len(rows)*s.Channels)}
	for _, row := range rows {
		// One hand has σ² = SEFD₁·SEFD₂/(2·Δν·τ) in each real part; Stokes I averages two.
		weight := 4 * s.channelWidth() * s.Integration.Seconds() / (array.Stations[row.Station1].SEFD * array.Stations[row.Station2].SEFD)
		for range s.Channels {
			band.Weight = append(band.Weight, float32(weight))
		}
	}
	set := &uvdata.Set{Bands: []uvdata.Band{band}, Counts: uvdata.Counts{Usable: len(band.Weight)}}
	set.Telescope = array.Telescope
	set.Windows = []uvdata.Window{{Freq: band.Freq, ChannelWidth: s.channelWidth(), Frame: "TOPOCENT"}}
	for _, station := range array.Stations {
		set.Stations = append(set.Stations, station.Station)
	}
	return set
}

// addNoise adds factor times the noise that the weights stand for, and updates them.
func addNoise(band *uvdata.Band, factor float64, seed uint64) {
	const chunk = 1 << 14
	parallel.Chunks(len(band.Vis), chunk, func(_, lo, hi int) {
		random := rand.New(rand.NewPCG(seed, uint64(lo)))
		for i := lo; i < hi; i++ {
			sigma := factor / math.Sqrt(float64(band.Weight[i]))
			band.Vis[i] += complex(float32(sigma*random.NormFloat64()), float32(sigma*random.NormFloat64()))
			band.Weight[i] = float32(1 / (sigma * sigma))
		}
	})
}
