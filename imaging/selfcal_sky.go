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
