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

// focus says where the source lies that the closure phases show.
type focus int

const (
	inImage      focus = iota // or there is none: noise and faint sources show in neither
	outsideImage              // the phases are calibrated, and place it elsewhere
	nowhere                   // the phases are not calibrated
)

func (j *job) findFocus(ctx context.Context) (focus, error) {
	if inFocus(j.Dirty, math.Inf(1)) {
		return inImage, nil
	}
	flux := closureFlux(j.data)
	if flux == 0 || inFocus(j.Dirty, flux) {
		return inImage, nil
	}
	natural, err := j.operator.Reweighted(gridding.Weighting{})
	if err != nil {
		return nowhere, err
	}
	dirty, err := natural.Dirty(ctx)
	if err != nil || inFocus(dirty, flux) {
		return inImage, err
	}
	if j.settings.Size != 0 { // an automatic size holds all the emission around it
		limit, _ := j.coverage.fieldLimit(j.data)
		if extent, err := j.findEmission(ctx, limit); err != nil || extent >= j.radius() {
			return outsideImage, err
		}
	}
	if j.data.IsShifted() {
		return j.focusAtPointing(ctx)
	}
	return nowhere, nil
}

// focusAtPointing looks where the dishes pointed, which a look around a shifted image may not reach.
func (j *job) focusAtPointing(ctx context.Context) (focus, error) {
	grid := sky.Grid{Width: minAutoSize, Height: minAutoSize, Cell: j.coverage.cell()}
	there := &job{Result: &Result{Choice: Choice{Grid: grid}}, data: j.lookedAt().Unshifted(), settings: lookSettings, coverage: j.coverage}
	there.settings.Size = grid.Width
	if err := there.makeDirty(ctx); err != nil {
		return nowhere, err
	}
	if found, err := there.findFocus(ctx); found == nowhere || err != nil {
		return nowhere, err
	}
	return outsideImage, nil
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
