package imaging

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/region"
	"github.com/visage/visage/sky"
)

// Fluxes are measurements of parts of the final model.
type Fluxes struct {
	// LargestScale is that of the ShortestBaselines.
	LargestScale sky.Angle
	// Regions has an entry for each shape of Settings.Region that covers a pixel.
	Regions []AreaFlux
	// Unconstrained are the sources that are too large for the shortest
	// baselines, the brightest first. A source is an island of SourcePixels.
	Unconstrained []AreaFlux
}

// AreaFlux is the model's sum over a region or a source.
type AreaFlux struct {
	Line   int           // of a region in its file
	Label  string        // of a region; may be empty
	Centre sky.Direction // of the pixels
	Pixels int
	Flux   sky.Flux
	Std    *sky.Flux // the 1σ error, from the samples; nil for CLEAN
	// Corrected and CorrectedStd are the same after Response.Correct, or nil if that leaves no pixel.
	Corrected, CorrectedStd *sky.Flux
	// Seen is the share of the flux that the shortest baselines see: of a source's
	// own, or of emission that would fill a region evenly.
	Seen float64
}

// Constrained reports whether the data, and not only the method, set the flux.
func (a AreaFlux) Constrained() bool { return a.Seen >= SeenEnough }

// readRegions returns the shapes of Settings.Region, or nil if there is none.
func (j *job) readRegions() (*region.Set, error) {
	s := j.settings
	if s.Region == "" {
		return nil, nil
	}
	set, err := region.Read(s.Region)
	if err != nil {
		return nil, fmt.Errorf("region %w", err)
	}
	covered := false
	if set.InPixels() && (s.Size == 0 || s.Cell == 0) {
		err = errors.New("it counts in pixels; give the size and the cell of the image that it was drawn on")
	} else if err = set.Areas(j.Grid, j.data.Field.Centre, func(a region.Area) { covered = covered || a.Pixels != nil }); err == nil && !covered {
		err = fmt.Errorf("no included shape covers a pixel of the image, which is %s across at %s; check its coordinates, or give a larger size",
			j.Grid.Cell*sky.Angle(j.Grid.Width), j.data.Field.Centre)
	}
	if err != nil {
		return nil, fmt.Errorf("region %s: %w", s.Region, err)
	}
	return set, nil
}

// measureFluxes sets the result's Fluxes. The regions may be nil.
func (j *job) measureFluxes(regions *region.Set) error {
	shortest, r := ShortestBaselines(j.data), j.Final()
	if j.Fluxes.LargestScale = shortest.LargestScale(); r == nil {
		return nil
	}
	j.findUnconstrained(r, shortest)
	if regions == nil {
		return nil
	}
	if regions.Ignored > 0 {
		j.warn("the region file has points, lines, annotations or shapes for other Stokes parameters (%d), which hold no flux", regions.Ignored)
	}
	var empty, cut []int // lines
	err := regions.Areas(j.Grid, j.data.Field.Centre, func(a region.Area) {
		if a.Pixels == nil {
			empty = append(empty, a.Line)
			return
		}
		if slices.ContainsFunc(a.Pixels, j.onEdge) {
			cut = append(cut, a.Line)
		}
		flux := j.fluxIn(r, a.Pixels)
		flux.Line, flux.Label, flux.Seen = a.Line, a.Label, shortest.seenOf(j.Grid, a.Pixels, func(int) float64 { return 1 })
		j.Fluxes.Regions = append(j.Fluxes.Regions, flux)
	})
	if empty != nil {
		j.warn("some regions (%d, the first on line %d) cover no pixel, and are left out: they lie outside the image, or are smaller than a cell", len(empty), empty[0])
	}
	if cut != nil {
		j.warn("some regions (%d, the first on line %d) reach the image's edge, and lack any flux beyond it", len(cut), cut[0])
	}
	return err
}

func (j *job) onEdge(i int) bool {
	x, y := i%j.Grid.Width, i/j.Grid.Width
	return x == 0 || y == 0 || x == j.Grid.Width-1 || y == j.Grid.Height-1
}

func (j *job) findUnconstrained(r *Reconstruction, shortest Baselines) {
	level := float32(sourceSigmas * r.ResidualRMS)
	isSource := func(i int) bool { return r.Image.Pix[i]-r.Residual.Pix[i] > level }
	taken := make([]bool, j.Grid.Len())
	for i := range taken {
		if taken[i] || !isSource(i) {
			continue
		}
		island := floodOnce(j.Grid, taken, []int{i}, isSource)
		if seen := shortest.seenOf(j.Grid, island, func(i int) float64 { return max(0, float64(r.Model.Pix[i])) }); seen < SeenEnough {
			source := j.fluxIn(r, island)
			source.Seen = seen
			j.Fluxes.Unconstrained = append(j.Fluxes.Unconstrained, source)
		}
	}
	slices.SortStableFunc(j.Fluxes.Unconstrained, func(a, b AreaFlux) int { return cmp.Compare(b.Flux, a.Flux) })
}

// fluxIn sums the model and each sample over some pixels.
func (j *job) fluxIn(r *Reconstruction, pixels []int) AreaFlux {
	var east, north float64
	for _, i := range pixels {
		l, m := j.Grid.Cosines(i%j.Grid.Width, i/j.Grid.Width)
		east, north = east+l/float64(len(pixels)), north+m/float64(len(pixels))
	}
	centre := j.data.Field.Centre.Offset(east, north, math.Sqrt(max(0, 1-east*east-north*north)))
	area := AreaFlux{Centre: centre, Pixels: len(pixels)}
	area.Flux, area.Std = r.sumOver(pixels, func(int) float32 { return 1 })
	if response := j.Response; response != nil {
		trusted := slices.DeleteFunc(slices.Clone(pixels), func(i int) bool { return !response.trusts(response.Pix[i]) })
		if len(trusted) > 0 {
			flux, std := r.sumOver(trusted, func(i int) float32 { return response.Pix[i] })
			area.Corrected, area.CorrectedStd = &flux, std
		}
	}
	return area
}

// sumOver adds up the model, over a response, in some pixels. The error is nil without samples.
func (r *Reconstruction) sumOver(pixels []int, response func(i int) float32) (flux sky.Flux, std *sky.Flux) {
	sum := func(model *sky.Image) (total sky.Flux) {
		for _, i := range pixels {
			total += sky.Flux(model.Pix[i] / response(i))
		}
		return total
	}
	if r.Samples != nil {
		// On blank sky the samples all but agree, yet a source as faint as the noise could hide there.
		std = new(max(r.errorOf(sum), sky.Flux(r.ResidualRMS)))
	}
	return sum(r.Model), std
}
