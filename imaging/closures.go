package imaging

import (
	"context"
	"slices"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/compact"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const (
	// closureRows are enough for a closure χ².
	closureRows = 1 << 17
	// poorClosures is the closure χ² that earns a warning.
	poorClosures = 4
)

// skyModel turns an image into the visibilities of the whole sky, which for
// baselines within a site include the flux that lies beyond any image.
type skyModel struct {
	data        *uvdata.Set          // before any gain is applied
	observation *selfcal.Observation // of the data; nil if they have no triangle of stations
	flux        compact.Flux
	extended    float64        // in Jy
	plan        *gridding.Plan // for the latest grid
}

func newSkyModel(data *uvdata.Set, variance float64) *skyModel {
	m := &skyModel{data: data}
	if m.observation, _ = selfcal.New(data); m.observation != nil {
		m.observation.Variance = variance
	}
	return m
}

func (m *skyModel) predict(ctx context.Context, model *sky.Image) (predicted [][]complex64, err error) {
	if m.plan == nil || m.plan.Grid() != model.Grid {
		if m.plan, err = gridding.NewPlan(m.data.Bands, model.Grid, gridding.Options{Accuracy: gridding.BestAccuracy}); err != nil {
			return nil, err
		}
	}
	if predicted, err = m.plan.Predict(ctx, model); err == nil && m.extended != 0 {
		m.flux.AddExtended(m.data, predicted, m.extended)
	}
	return predicted, err
}

// withoutExtended returns calibrated data that hold only the image's flux.
func (m *skyModel) withoutExtended(data *uvdata.Set) *uvdata.Set {
	if m.extended == 0 {
		return data
	}
	out, values := *data, make([][]complex64, len(data.Bands))
	out.Bands = slices.Clone(data.Bands)
	for b, band := range data.Bands {
		values[b] = slices.Clone(band.Vis)
		out.Bands[b].Vis = values[b]
	}
	m.flux.AddExtended(data, values, -m.extended)
	return &out
}

// judge gives each reconstruction its closure χ², if the array is sparse or self-calibrated.
func (j *job) judge(ctx context.Context) error {
	if j.sky == nil || j.sky.observation == nil || j.Final() == nil {
		return nil
	}
	closures := j.sky.observation.Closures(closureRows)
	for _, r := range j.Reconstructions {
		predicted, err := j.sky.predict(ctx, r.Model)
		if err != nil {
			return err
		}
		r.Closures = new(closures.Fit(predicted))
	}
	// The data's scatter is only a bound on the noise. A fit may show that the weights were right.
	if variance := j.sky.observation.Variance; variance > 1 && j.Final().Closures.Phase*variance < mostTrusted {
		for _, r := range j.Reconstructions {
			r.Closures.Phase, r.Closures.LogAmplitude = r.Closures.Phase*variance, r.Closures.LogAmplitude*variance
		}
	}
	if final := j.Final(); final.Flux != 0 && max(final.Closures.Phase, final.Closures.LogAmplitude) > poorClosures {
		j.warn("the model misses the closure phases by χ² %.1f and the closure amplitudes by %.1f, which no station gain explains: "+
			"check for emission outside the image or the mask, or allow for baseline errors with --noise-floor", final.Closures.Phase, final.Closures.LogAmplitude)
	}
	return nil
}
