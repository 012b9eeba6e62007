package imaging

import (
	"context"
	"math"
	"slices"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const (
	// The first look has the full resolution, at lookCellsPerFringe. Each later
	// one is up to lookZoom times as wide, on the baselines that its cell allows.
	firstLookSize, wideLookSize = 384, 768
	lookCellsPerFringe          = 2.5
	lookZoom                    = 5
	// A look needs this share of the weight; with less it would see only ghosts.
	lookWeight = 0.2
	// Nor can it place anything if the PSF's sidelobes have more than this rms.
	lookSidelobes = 0.15
	// lookSamples bounds the work, by skipping rows.
	lookSamples = 2 << 20
	// Emission counts above lookSigma times the noise, and above artefactMargin
	// times the deepest hole from half as far out: errors have both signs.
	lookSigma, artefactMargin = 6, 1.5
	// What joins such emission counts down to followSigma, as a jet fades.
	followSigma = 2
	// Sidelobes above ambiguousSidelobe leave positive ghosts with no holes to
	// match. Emission must then reach ghostShare of the brightest, unsmoothed.
	ambiguousSidelobe, ghostShare = 0.6, 0.9
	// lookSmoothing, in beams, brings out faint extended emission.
	lookSmoothing = 3
)

// lookSettings are those of a fast and shallow CLEAN.
var lookSettings = Settings{Weight: "briggs", Robust: 1, Accuracy: 1e-3, Niter: 20000, Gain: 0.2, MGain: 0.8, AutoThreshold: 2.5, AutoMask: 4.5}

// findEmission returns how far emission reaches from the phase centre along
// either axis, up to about limit, or 0 if there is none. It cleans ever wider
// and coarser images, each of the data minus the models before it.
func (j *job) findEmission(ctx context.Context, limit float64) (extent float64, err error) {
	const stage = "choosing the size"
	j.progress.Report(stage, 0, 1)
	defer j.progress.Report(stage, 1, 1)
	data := j.lookedAt()
	weight := keepShorter(data, math.Inf(1))
	finest := 1 / (lookCellsPerFringe * j.coverage.longest)
	for size, radius, searched := firstLookSize, firstLookSize*finest/2, 0.0; searched < limit; size, radius = wideLookSize, radius*lookZoom {
		radius = min(radius, limit)
		side := min(size, max(minAutoSize, 2*int(math.Ceil(radius/finest))))
		cell := max(finest, 2*radius/float64(side))
		if keepShorter(data, 1.001/(lookCellsPerFringe*cell)) < lookWeight*weight {
			break
		}
		reach, err := look(ctx, data, sky.Grid{Width: side, Height: side, Cell: sky.Angle(cell)})
		if err != nil {
			return 0, err
		}
		if reach > 0.9*searched {
			extent = max(extent, reach)
		}
		searched = radius
	}
	return extent, nil
}

// lookedAt returns a copy of as many of the job's rows as a look takes.
func (j *job) lookedAt() *uvdata.Set {
	skip := uint64(j.coverage.samples/lookSamples + 1)
	return selectRows(j.data, func(r int, _ uvdata.Row) bool { return scramble(r)%skip == 0 })
}

// keepShorter flags the samples beyond a length in wavelengths, and returns
// the weight that is left.
func keepShorter(data *uvdata.Set, length float64) (weight float64) {
	for _, band := range data.Bands {
		for r, row := range band.Rows {
			highest := length * uvdata.SpeedOfLight / math.Sqrt(row.U*row.U+row.V*row.V)
			for c, frequency := range band.Freq {
				i := r*len(band.Freq) + c
				if frequency > highest {
					band.Vis[i], band.Weight[i] = 0, 0
				}
				weight += float64(band.Weight[i])
			}
		}
	}
	return weight
}

// look cleans data on a grid, subtracts the model from them, and returns how
// far its emission reaches.
func look(ctx context.Context, data *uvdata.Set, grid sky.Grid) (reach float64, err error) {
	j := &job{Result: &Result{Choice: Choice{Grid: grid}}, data: data, settings: lookSettings}
	if j.coverage, err = measureCoverage(data); err != nil {
		return 0, err
	}
	if err := j.makeDirty(ctx); err != nil {
		return 0, err
	}
	if clean.Noise(j.PSF) > lookSidelobes || j.Beam.Major.In(grid.Cell) > float64(grid.Width)/4 {
		return 0, nil
	}
	found, _, err := j.deconvolve(ctx, true)
	if err != nil || found.Components == 0 {
		return 0, err
	}
	predicted, err := j.operator.(onePointing).Plan().Predict(ctx, found.Model)
	if err != nil {
		return 0, err
	}
	for b, band := range data.Bands {
		for i, v := range predicted[b] {
			band.Vis[i] -= v
		}
	}
	model := j.convolve(found.Model)
	if clean.OuterSidelobe(j.PSF, 0) > ambiguousSidelobe {
		return emissionReach(model, found.Residual, ghostShare) * float64(grid.Cell), nil
	}
	width := lookSmoothing * sky.Angle(math.Sqrt(float64(j.Beam.Major*j.Beam.Minor)))
	blur := clean.NewRestorer(grid, sky.Beam{Major: width, Minor: width})
	faint := emissionReach(blur.Convolve(model), blur.Convolve(found.Residual), 0) - width.In(grid.Cell)/2
	return max(faint, emissionReach(model, found.Residual, 0)) * float64(grid.Cell), nil
}

// emissionReach returns the half-side, in cells, of the central square that
// holds all believable emission, given a model in Jy/beam and its residual.
// A source counts only if it reaches a share of the model's peak.
func emissionReach(model, residual *sky.Image, share float32) (reach float64) {
	noise, w, h := float32(clean.Noise(residual)), model.Width, model.Height
	ring := func(i int) int { return max(i%w-w/2, w/2-i%w, i/w-h/2, h/2-i/w) }
	restored := func(i int) float32 { return model.Pix[i] + residual.Pix[i] }
	deepest := make([]float32, max(w, h)/2+2) // from each ring outwards
	for i := range model.Pix {
		if hole := -restored(i); hole > noise {
			deepest[ring(i)] = max(deepest[ring(i)], hole)
		}
	}
	for r := len(deepest) - 2; r >= 0; r-- {
		deepest[r] = max(deepest[r], deepest[r+1])
	}

	least := max(lookSigma*noise, share*slices.Max(model.Pix))
	var sources []int
	for i, v := range model.Pix {
		if v > noise && restored(i) > max(least, artefactMargin*deepest[ring(i)/2]) {
			sources = append(sources, i)
		}
	}
	for _, i := range flood(model.Grid, sources, func(i int) bool { return restored(i) > least*followSigma/lookSigma }) {
		reach = max(reach, float64(ring(i))+0.5)
	}
	return reach
}
