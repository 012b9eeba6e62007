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
