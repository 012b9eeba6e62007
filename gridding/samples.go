package gridding

import (
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/uvdata"
)

// chunkSamples is the work that one goroutine takes at a time.
const chunkSamples = 1 << 15

// chunk is some whole rows of one band.
type chunk struct {
	band, lo, hi int // the rows from lo to hi
	channels     int
}

// chunksOf cuts bands in a way that does not depend on the number of cores.
func chunksOf(bands []uvdata.Band) (chunks []chunk) {
	for b, band := range bands {
		channels := len(band.Freq)
		for lo, step := 0, 1+chunkSamples/(channels+1); lo < len(band.Rows) && channels > 0; lo += step {
			chunks = append(chunks, chunk{b, lo, min(len(band.Rows), lo+step), channels})
		}
	}
	return chunks
}

// partOf returns a chunk's part of the values for all bands.
func partOf[T any](c chunk, values [][]T) []T {
	return values[c.band][c.lo*c.channels : c.hi*c.channels]
}

// mapChunks runs on all cores, and returns the results in order.
func mapChunks[T any](chunks []chunk, result func(c chunk) T) []T {
	results := make([]T, len(chunks))
	parallel.For(len(chunks), func(_, i int) { results[i] = result(chunks[i]) })
	return results
}

// countSamples includes the flagged ones.
func countSamples(bands []uvdata.Band) (n int) {
	for _, band := range bands {
		n += len(band.Rows) * len(band.Freq)
	}
	return n
}

// byBand cuts one array into the values for each band.
func byBand[T any](bands []uvdata.Band, all []T) [][]T {
	values := make([][]T, len(bands))
	for b, band := range bands {
		n := len(band.Rows) * len(band.Freq)
		values[b], all = all[:n:n], all[n:]
	}
	return values
}

// cacheOf returns the cache on disk that holds any of the bands, or nil. What
// grows with their number of samples goes there too.
func cacheOf(bands []uvdata.Band) *memory.Cache {
	for _, band := range bands {
		if cache := memory.CacheOf(band.Vis); cache != nil {
			return cache
		}
	}
	return nil
}

// scratch returns a value for each sample, with any contents, and the call that frees them.
func (p *Plan) scratch() (values [][]complex64, free func(), err error) {
	if p.cache == nil {
		loan := new(memory.Loan)
		return byBand(p.bands, memory.Borrow[complex64](loan, countSamples(p.bands))), loan.Return, nil
	}
	all, err := memory.MakeIn[complex64](p.cache, countSamples(p.bands))
	if err != nil {
		return nil, nil, err
	}
	return byBand(p.bands, all), func() { memory.Free(p.cache, all) }, nil
}

// extent is the number of samples, and their largest |u|, |v| and |w| in wavelengths.
type extent struct {
	samples int
	u, v, w float64
}

// measure checks bands, and returns their extent. It counts whole rows.
func measure(bands []uvdata.Band, flagged bool) (extent, error) {
	var e extent
	if len(bands) > maxBands {
		return e, fmt.Errorf("there are over %d spectral windows: average them, or select fewer", maxBands)
	}
	perMetre := make([]float64, len(bands))
	for b, band := range bands {
		size := len(band.Rows) * len(band.Freq)
		switch {
		case band.Weight != nil && len(band.Weight) != size:
			return e, fmt.Errorf("band %d has %d weights for %d rows of %d channels", b, len(band.Weight), len(band.Rows), len(band.Freq))
		case size == 0:
			continue
		case uint64(len(band.Rows)) > math.MaxUint32 || len(band.Freq) > maxChannels:
			return e, fmt.Errorf("band %d has over %d rows or %d channels: average them, or select fewer", b, uint32(math.MaxUint32), maxChannels)
		}
		if perMetre[b] = slices.Max(band.Freq) / uvdata.SpeedOfLight; !(slices.Min(band.Freq) > 0) || math.IsInf(perMetre[b], 0) {
			return e, fmt.Errorf("band %d has a frequency that is not positive and finite", b)
		}
	}
	type part struct {
		extent
		err error
	}
	for _, p := range mapChunks(chunksOf(bands), func(c chunk) (p part) {
		p.extent, p.err = measureChunk(&bands[c.band], c, perMetre[c.band], flagged)
		return p
	}) {
		if p.err != nil {
			return e, p.err
		}
		e = extent{e.samples + p.samples, max(e.u, p.u), max(e.v, p.v), max(e.w, p.w)}
	}
	return e, nil
}

func measureChunk(band *uvdata.Band, c chunk, perMetre float64, flagged bool) (e extent, err error) {
	for r := c.lo; r < c.hi; r++ {
		u, v, w := math.Abs(band.Rows[r].U)*perMetre, math.Abs(band.Rows[r].V)*perMetre, math.Abs(band.Rows[r].W)*perMetre
		if !flagged && band.Weight != nil && !slices.ContainsFunc(band.Weight[r*c.channels:][:c.channels], func(w float32) bool { return w > 0 }) {
			continue
		}
		if !(u+v+w <= math.MaxFloat64) {
			return e, fmt.Errorf("row %d of band %d has a uvw that is not finite: flag it", r, c.band)
		}
		e.samples += c.channels
		if u > e.u || v > e.v || w > e.w {
			e.u, e.v, e.w = max(e.u, u), max(e.v, v), max(e.w, w)
		}
	}
	return e, nil
}
