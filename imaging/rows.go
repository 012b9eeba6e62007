package imaging

import (
	"slices"

	"github.com/visage/visage/uvdata"
)

// baseline is a pair of stations.
type baseline [2]int32

// baselineOf is the same for a row whichever way round it is stored.
func baselineOf(row uvdata.Row) baseline {
	return baseline{min(row.Station1, row.Station2), max(row.Station1, row.Station2)}
}

// usable reports whether row r has a sample that is not flagged.
func usable(band uvdata.Band, r int) bool {
	n := len(band.Freq)
	return slices.ContainsFunc(band.Weight[r*n:][:n], func(w float32) bool { return w > 0 })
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

// scramble hashes a row's index, so that skipping rows skips no baseline whole.
func scramble(r int) uint64 { return uint64(r) * 0x9e3779b97f4a7c15 >> 32 }

// meanFrequency is that of the samples, under their noise weights.
func meanFrequency(data *uvdata.Set) float64 {
	var sum, weights float64
	for _, band := range data.Bands {
		for row := range slices.Chunk(band.Weight, len(band.Freq)) {
			for c, weight := range row {
				sum, weights = sum+float64(weight)*band.Freq[c], weights+float64(weight)
			}
		}
	}
	return sum / weights
}
