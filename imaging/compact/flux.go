package compact

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/visage/visage/internal/robust"
	"github.com/visage/visage/uvdata"
)

const (
	// A baseline shorter than this share of the longest joins two stations of
	// one site. It resolves nothing in the image, and sees far beyond it.
	unresolvedShare = 1.0 / 500
	// Below this signal-to-noise ratio, its amplitude is no measure of a flux.
	leastTotalSNR = 5
	// Amplitudes may exceed a flux by this factor before they contradict it.
	amplitudeSlack = 1.25
	// fluxError is how well a flux is known, as a share of it.
	fluxError = 0.1
)

// Flux is what the amplitudes and the user say of the image's flux, in Jy.
type Flux struct {
	// Total is what baselines within a site see, or 0 if there are none. The
	// image holds at most that. A fit that solves amplitudes corrects it.
	Total float64
	// Least is about the highest amplitude on the other baselines.
	Least float64
	// Compact is about what the image holds, or 0 if that is not known.
	Compact float64

	shortest float64 // the length, in metres, from which a baseline resolves the image
}

// MeasureFlux takes the compact flux that the user expects, which may be 0,
// unless the data hold less in all or more on baselines that resolve the image.
func MeasureFlux(data *uvdata.Set, expected float64) Flux {
	var f Flux
	for _, band := range data.Bands {
		for _, row := range band.Rows {
			f.shortest = max(f.shortest, unresolvedShare*math.Hypot(row.U, row.V))
		}
	}
	var within, between, ratios []float32
	for _, band := range data.Bands {
		for i, vis := range band.Vis {
			amplitude, weight := float32(cmplx.Abs(complex128(vis))), band.Weight[i]
			if weight > 0 && f.unresolved(&band.Rows[i/len(band.Freq)]) {
				within, ratios = append(within, amplitude), append(ratios, weight*amplitude*amplitude)
			} else if weight > 0 {
				between = append(between, amplitude)
			}
		}
	}
	if robust.Median(ratios) < leastTotalSNR*leastTotalSNR {
		within, f.shortest = nil, 0
	}
	slices.Sort(between)
	if f.Total = float64(robust.Median(within)); len(between) > 0 {
		f.Least = float64(between[len(between)*97/100])
	}
	if f.Least <= amplitudeSlack*expected && (f.Total == 0 || f.Total > amplitudeSlack*expected) {
		f.Compact = expected
	}
	return f
}

func (f Flux) unresolved(row *uvdata.Row) bool {
	return row.U*row.U+row.V*row.V < f.shortest*f.shortest
}

// fillUnresolved sets the samples of the baselines within a site, among values
// that are indexed like the data's.
func (f Flux) fillUnresolved(data *uvdata.Set, values [][]complex64, value complex64) {
	f.eachUnresolved(data, func(b, i int) { values[b][i] = value })
}

func (f Flux) eachUnresolved(data *uvdata.Set, visit func(band, sample int)) {
	for b, band := range data.Bands {
		for r := range band.Rows {
			if f.unresolved(&band.Rows[r]) {
				for c := range band.Freq {
					visit(b, r*len(band.Freq)+c)
				}
			}
		}
	}
}

// AddExtended adds a flux, which may be negative, to the baselines within a site.
func (f Flux) AddExtended(data *uvdata.Set, values [][]complex64, flux float64) {
	f.eachUnresolved(data, func(b, i int) {
		if data.Bands[b].Weight[i] > 0 {
			values[b][i] += complex(float32(flux), 0)
		}
	})
}

// Extended returns the flux that only the baselines within a site see, given
// the flux of a fit. A shortfall that errors of gain could explain counts as none.
func (f Flux) Extended(fitted float64) float64 {
	if f.Total <= amplitudeSlack*fitted {
		return 0
	}
	return f.Total - fitted
}

// guess is where the fit's flux starts.
func (f Flux) guess() float64 {
	if f.Compact > 0 {
		return f.Compact
	}
	return max(f.Least, min(f.Total, 2*f.Least), math.SmallestNonzeroFloat32)
}

// misfit returns what a flux adds to χ² per datum, and its derivative.
func (f Flux) misfit(flux float64) (value, slope float64) {
	target := f.Compact
	if target == 0 && f.Total > 0 && flux > f.Total {
		target = f.Total
	}
	if target == 0 {
		return 0, 0
	}
	const weight = 0.1 // as a share of all the data's
	off := (flux/target - 1) / fluxError
	return weight * off * off, 2 * weight * off / (fluxError * target)
}
