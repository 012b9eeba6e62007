package imaging

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// One baseline in heldOutShare is held out.
const heldOutShare = 5

// baseline is a pair of stations.
type baseline [2]int32

// baselineOf is the same for a row whichever way round it is stored.
func baselineOf(row uvdata.Row) baseline {
	return baseline{min(row.Station1, row.Station2), max(row.Station1, row.Station2)}
}

// HoldOut splits data into a part to image and a random fifth of the baselines
// to judge the image by. Whole baselines are held out because neighbouring
// samples of one baseline say nearly the same. Both parts keep all the bands.
func HoldOut(data *uvdata.Set, seed uint64) (kept, heldOut *uvdata.Set, err error) {
	var pairs []baseline
	held := map[baseline]bool{}
	for _, band := range data.Bands {
		for r, row := range band.Rows {
			if pair := baselineOf(row); !held[pair] && usable(band, r) {
				pairs, held[pair] = append(pairs, pair), true
			}
		}
	}
	if len(pairs) < heldOutShare {
		return nil, nil, fmt.Errorf("a fifth of the baselines cannot be held out, as there are only %d", len(pairs))
	}
	slices.SortFunc(pairs, func(a, b baseline) int { return slices.Compare(a[:], b[:]) })
	for _, i := range rand.New(rand.NewPCG(seed, heldOutShare)).Perm(len(pairs))[(len(pairs)+heldOutShare/2)/heldOutShare:] {
		held[pairs[i]] = false
	}
	kept = selectRows(data, func(_ int, row uvdata.Row) bool { return !held[baselineOf(row)] })
	heldOut = selectRows(data, func(_ int, row uvdata.Row) bool { return held[baselineOf(row)] })
	return kept, heldOut, nil
}

// ChiSquared returns χ² per real number of a model, in Jy/pixel, on any data
// of the same field. The scales, such as Result.NoiseScales, multiply each
// band's weights; nil takes them as they are. For a mosaic the model is the sky
// itself, divided by the response.
func ChiSquared(ctx context.Context, data *uvdata.Set, model *sky.Image, scales []float64) (float64, error) {
	if scales != nil && len(scales) != len(data.Bands) {
		return 0, errors.New("imaging: there must be one noise scale for each band")
	}
	operator, err := newOperator(ctx, data, model.Grid, gridding.Weighting{}, gridding.Options{Accuracy: gridding.BestAccuracy}, 0)
	if err != nil {
		return 0, err
	}
	fit, err := operator.Fit(ctx, responseOf(operator, 0).apparent(model))
	if err != nil {
		return 0, err
	}
	return scaledChiSquared(fit, scales), nil
}

// selectRows returns a copy of the rows that keep accepts, given their index in a band.
func selectRows(data *uvdata.Set, keep func(r int, row uvdata.Row) bool) *uvdata.Set {
	out := &uvdata.Set{Header: data.Header, Field: data.Field}
	for _, band := range data.Bands {
		var rows []int
		for r, row := range band.Rows {
			if keep(r, row) {
				rows = append(rows, r)
			}
		}
		n := len(band.Freq)
		part := band
		part.Rows, part.Vis, part.Weight = make([]uvdata.Row, len(rows)), make([]complex64, n*len(rows)), make([]float32, n*len(rows))
		for i, r := range rows {
			part.Rows[i] = band.Rows[r]
			copy(part.Vis[i*n:], band.Vis[r*n:][:n])
			copy(part.Weight[i*n:], band.Weight[r*n:][:n])
		}
		out.Bands = append(out.Bands, part)
	}
	return out
}

// usable reports whether row r has a sample that is not flagged.
func usable(band uvdata.Band, r int) bool {
	n := len(band.Freq)
	return slices.ContainsFunc(band.Weight[r*n:][:n], func(w float32) bool { return w > 0 })
}
