package imaging

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/selfcal"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// ErrIncoherent marks data that cannot be deconvolved until their station phases are solved.
var ErrIncoherent = errors.New("the stations' phases are not calibrated")

const selfcalAdvice = "Solve them with --selfcal (and --preset eht for the EHT); --method dirty shows the data as they are"

const (
	// The check reads this many integrations of this many bands.
	glimpsedTimes, glimpsedBands = 16, 4
	// A source shows in the closure phases once the mean of their cosines is
	// above both this and closureSigmas times what noise gives.
	leastClosure, closureSigmas = 0.15, 6
	// A dirty image is in focus if its peak has this share of that source's
	// flux, or if one sign reaches lopsided times as far as the other.
	focusShare, lopsided = 0.5, 1.6
)

// isIncoherent reports whether the closure phases show a bright source that
// the dirty image lacks. Noise and faint sources show in neither.
func (j *job) isIncoherent(ctx context.Context) (bool, error) {
	if inFocus(j.Dirty, math.Inf(1)) {
		return false, nil
	}
	flux := closureFlux(j.data)
	if flux == 0 || inFocus(j.Dirty, flux) {
		return false, nil
	}
	natural, err := j.operator.Reweighted(gridding.Weighting{})
	if err != nil {
		return false, err
	}
	dirty, err := natural.Dirty(ctx)
	if err != nil || inFocus(dirty, flux) {
		return false, err
	}
	if j.settings.Size == 0 {
		return true, nil
	}
	// The source may lie outside the image that the user chose.
	limit, _ := j.coverage.fieldLimit(j.data)
	extent, err := j.findEmission(ctx, limit)
	return err == nil && extent < j.radius(), err
}

func inFocus(dirty *sky.Image, flux float64) bool {
	high, low := dirty.Peak(), -float64(slices.Min(dirty.Pix))
	return max(high, low) >= min(focusShare*flux, lopsided*min(high, low))
}

// closureFlux returns roughly the flux of the compact source that a glimpse of
// the closure phases shows, or 0 if they show none.
func closureFlux(data *uvdata.Set) float64 {
	glimpse := glimpseOf(data)
	observation, err := selfcal.New(glimpse)
	if err != nil {
		return 0
	}
	phases, cosines := observation.Closures(0).Phases, 0.0
	for _, phase := range phases {
		cosines += math.Cos(phase.Value)
	}
	n := float64(len(phases))
	if cosines <= max(leastClosure*n, closureSigmas*math.Sqrt(n/2)) {
		return 0
	}
	return observation.MeanAmplitude() * math.Cbrt(cosines/n)
}

// glimpseOf returns a few integrations of a few bands, from all over the data.
func glimpseOf(data *uvdata.Set) *uvdata.Set {
	glimpse := &uvdata.Set{Header: data.Header}
	for b := 0; b < len(data.Bands); b += len(data.Bands)/glimpsedBands + 1 {
		rows := data.Bands[b].Rows
		var times []float64
		for r := 0; r < len(rows); r += len(rows)/glimpsedTimes + 1 {
			times = append(times, rows[r].Time)
		}
		latest, chosen := -1.0, false
		part := selectRows(&uvdata.Set{Bands: data.Bands[b : b+1]}, func(_ int, row uvdata.Row) bool {
			if row.Time != latest {
				latest, chosen = row.Time, row.Time > 0 && slices.Contains(times, row.Time)
			}
			return chosen
		})
		glimpse.Bands = append(glimpse.Bands, part.Bands...)
	}
	return glimpse
}
