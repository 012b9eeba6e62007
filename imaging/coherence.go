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
	// A dirty image is in focus if its peak has focusShare of that source's flux.
	focusShare = 0.5
	// Scrambled phases leave speckles, whose peaks outgrow their holes as the
	// integrations get fewer: to lopsided times with some tens, and to onlyPeaks with three.
	lopsided, onlyPeaks = 1.6, 4
)

// focus says where the source lies that the closure phases show.
type focus int

const (
	inImage      focus = iota // or there is none: noise and faint sources show in neither
	outsideImage              // the phases are calibrated, and place it elsewhere
	nowhere                   // the phases are not calibrated
)

// findFocus tries the cheapest signs of a calibrated source first.
func (j *job) findFocus(ctx context.Context) (focus, error) {
	peak, hole := extremes(j.Dirty)
	if peak >= onlyPeaks*hole {
		return inImage, nil
	}
	source := closureSourceOf(j.data)
	if peak >= focusShare*source.flux() {
		return inImage, nil
	}
	natural, err := j.operator.Reweighted(gridding.Weighting{})
	if err != nil {
		return nowhere, err
	}
	if found, err := source.showsIn(ctx, natural); found || err != nil {
		return inImage, err
	}
	if j.settings.Size != 0 || j.settings.Cell != 0 { // an automatic grid holds all the emission around it
		if found, err := j.focusAround(ctx, source); found != nowhere || err != nil {
			return found, err
		}
	}
	if j.data.IsShifted() {
		return j.focusAtPointing(ctx)
	}
	return nowhere, nil
}

// focusAround looks for the source beyond the job's grid, and between its cells.
func (j *job) focusAround(ctx context.Context, source closureSource) (focus, error) {
	limit, _ := j.coverage.fieldLimit(j.data)
	extent, err := j.findEmission(ctx, limit)
	if err != nil || extent == 0 {
		return nowhere, err
	}
	// Speckles pass for emission too, so it must be as bright as the source.
	data, cell := j.lookedAt(), max(float64(j.coverage.cell()), 2*extent/wideLookSize)
	keepShorter(data, 1/(lookCellsPerFringe*cell))
	side := minAutoSize + 2*int(extent/cell)
	wide, err := gridding.NewOperator(data.Bands, sky.Grid{Width: side, Height: side, Cell: sky.Angle(cell)}, gridding.Weighting{}, gridding.Options{Accuracy: lookSettings.Accuracy})
	if err != nil {
		return nowhere, err
	}
	if found, err := source.showsIn(ctx, onePointing{wide}); !found || err != nil {
		return nowhere, err
	} else if extent < j.radius() {
		return inImage, nil
	}
	return outsideImage, nil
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

// extremes returns how far an image reaches from 0 with its stronger sign, and with the other.
func extremes(dirty *sky.Image) (peak, hole float64) {
	high, low := dirty.Peak(), -float64(slices.Min(dirty.Pix))
	return max(high, low), min(high, low)
}

// closureSource is the compact source that the closure phases show. The zero value is none.
type closureSource struct {
	amplitude float64 // the visibilities' mean, in Jy
	cosine    float64 // the closure phases' mean: 1 for a point, and less with structure or noise
}

// flux is roughly the source's, in Jy.
func (s closureSource) flux() float64 { return s.amplitude * math.Cbrt(s.cosine) }

// showsIn reports whether a naturally weighted dirty image has the source in
// focus. A field of many sources peaks lower, at about the amplitude times the cosine.
func (s closureSource) showsIn(ctx context.Context, natural operator) (bool, error) {
	dirty, err := natural.Dirty(ctx)
	if err != nil {
		return false, err
	}
	peak, hole := extremes(dirty)
	return peak >= focusShare*s.flux() || peak >= lopsided*hole && peak >= focusShare*s.amplitude*s.cosine, nil
}

// closureSourceOf reads a glimpse of the data.
func closureSourceOf(data *uvdata.Set) closureSource {
	observation, err := selfcal.New(glimpseOf(data))
	if err != nil {
		return closureSource{}
	}
	phases, cosines := observation.Closures(0).Phases, 0.0
	for _, phase := range phases {
		cosines += math.Cos(phase.Value)
	}
	n := float64(len(phases))
	if cosines <= max(leastClosure*n, closureSigmas*math.Sqrt(n/2)) {
		return closureSource{}
	}
	return closureSource{observation.MeanAmplitude(), cosines / n}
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
