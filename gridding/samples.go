package gridding

import (
	"fmt"
	"math"
	"slices"

	"github.com/visage/visage/uvdata"
)

const (
	// The oversampled grid is cut into square tiles, which fit the cache.
	tileBits = 5
	tileSide = 1 << tileBits
	// cellShift is the number of bits below the cell in a position within a tile.
	cellShift = 32 - tileBits
	// maxSamples leaves a sample's index room for one more bit.
	maxSamples = math.MaxInt32
	// chunkSamples is the work that one goroutine takes at a time.
	chunkSamples = 1 << 15
	// overread is how many samples past the last a kernel may load.
	overread = 16
)

// samples holds the positions of a plan's samples, sorted by tile, then by bin
// of w, then as given. Each is mirrored, if need be, to w ≥ 0, or on a flat sky
// to v ≥ 0; that conjugates its value.
type samples struct {
	uv     [][2]uint32 // within the tile: the first cell of the window, and the fraction
	depths []depth
	starts bandStarts
}

type depth struct {
	w      uint32 // the bin and the fraction; see wTerm.binShift
	source uint32 // twice the index through all bands, plus 1 if mirrored
}

// extent is the number of samples, and their largest |u|, |v| and |w| in wavelengths.
type extent struct {
	samples int
	u, v, w float64
}

// measure checks bands, and returns their extent. It counts whole rows.
func measure(bands []uvdata.Band, flagged bool) (extent, error) {
	var e extent
	total := 0
	for b := range bands {
		band, channels := &bands[b], len(bands[b].Freq)
		size := len(band.Rows) * channels
		if band.Weight != nil && len(band.Weight) != size {
			return e, fmt.Errorf("band %d has %d weights for %d rows of %d channels", b, len(band.Weight), len(band.Rows), len(band.Freq))
		}
		if total += size; total > maxSamples {
			return e, fmt.Errorf("there are over %d visibilities: average them, or select fewer", maxSamples)
		}
		if size == 0 {
			continue
		}
		perMetre := slices.Max(band.Freq) / uvdata.SpeedOfLight
		if !(slices.Min(band.Freq) > 0) || math.IsInf(perMetre, 0) {
			return e, fmt.Errorf("band %d has a frequency that is not positive and finite", b)
		}
		for r := range band.Rows {
			if !flagged && band.Weight != nil && !slices.ContainsFunc(band.Weight[r*channels:][:channels], func(w float32) bool { return w > 0 }) {
				continue
			}
			u, v, w := math.Abs(band.Rows[r].U)*perMetre, math.Abs(band.Rows[r].V)*perMetre, math.Abs(band.Rows[r].W)*perMetre
			if !(u+v+w <= math.MaxFloat64) {
				return e, fmt.Errorf("row %d of band %d has a uvw that is not finite: flag it", r, b)
			}
			e.samples += channels
			if u > e.u || v > e.v || w > e.w {
				e.u, e.v, e.w = max(e.u, u), max(e.v, v), max(e.w, w)
			}
		}
	}
	return e, nil
}

func (l *layout) tilesU() int { return (l.sizeU + tileSide - 1) / tileSide }
func (l *layout) tilesV() int { return (l.sizeV + tileSide - 1) / tileSide }
