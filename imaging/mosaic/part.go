package mosaic

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/visage/visage/gridding"
	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/uvdata"
)

const (
	// widestPart is the ratio of frequencies that share one pattern.
	widestPart = 1.05
	// samePointing is the distance, in radians times Hz, within which pointings
	// count as one: a thousandth of the beam of a 25 m dish.
	samePointing = 1e-3 * uvdata.SpeedOfLight / 25
)

// part is the samples that see the sky through one pattern.
type part struct {
	view
	pieces  []piece
	weight  float64 // of all its samples
	pattern primarybeam.Pattern
}

// view is what tells parts apart.
type view struct {
	pointing r3.Vec // as l, m and n−1
	dishes   [2]primarybeam.Dish
	subband  int
}

// piece is some rows and a run of channels of one band.
type piece struct {
	band       int
	rows       []int32
	first, end int
}

// split divides the usable samples into parts. It weighs them by weights, which
// are indexed like the bands' own, or by those if it is nil.
func split(data *uvdata.Set, dishes []primarybeam.Dish, weights [][]float32) (parts []*part) {
	starts := subbands(data)
	subband := func(hertz float64) int {
		i, found := slices.BinarySearch(starts, hertz)
		if found {
			return i
		}
		return i - 1
	}
	var pointings []r3.Vec
	byView, moments := map[view]*part{}, map[*part]float64{}
	for b, band := range data.Bands {
		pointing := data.Field.Centre.Cosines(cmp.Or(band.Pointing, &data.Field).Centre)
		if k := slices.IndexFunc(pointings, func(p r3.Vec) bool { return r3.Norm(r3.Sub(p, pointing))*starts[len(starts)-1] < samePointing }); k >= 0 {
			pointing = pointings[k]
		} else {
			pointings = append(pointings, pointing)
		}
		if weights != nil {
			band.Weight = weights[b]
		}
		for _, pair := range rowsByDishes(band.Rows, dishes) {
			sums := channelWeights(&band, pair.rows)
			for first, end := 0, 0; first < len(sums); first = end {
				v, weight, moment := view{pointing, pair.dishes, subband(band.Freq[first])}, 0.0, 0.0
				for ; end < len(sums) && subband(band.Freq[end]) == v.subband; end++ {
					weight, moment = weight+sums[end], moment+sums[end]*band.Freq[end]
				}
				if !(weight > 0) {
					continue
				}
				if byView[v] == nil {
					byView[v] = &part{view: v}
					parts = append(parts, byView[v])
				}
				p := byView[v]
				p.pieces, p.weight, moments[p] = append(p.pieces, piece{b, pair.rows, first, end}), p.weight+weight, moments[p]+moment
			}
		}
	}
	for _, p := range parts {
		p.pattern = primarybeam.NewPattern(p.dishes[0], p.dishes[1], moments[p]/p.weight)
	}
	return parts
}

// subbands returns the lowest frequency of each group that shares a pattern, in rising order.
func subbands(data *uvdata.Set) (starts []float64) {
	var all []float64
	for b, band := range data.Bands {
		if b == 0 || !slices.Equal(band.Freq, data.Bands[b-1].Freq) {
			all = append(all, band.Freq...)
		}
	}
	slices.Sort(all)
	for _, hertz := range all {
		if starts == nil || hertz > widestPart*starts[len(starts)-1] {
			starts = append(starts, hertz)
		}
	}
	return starts
}

type pairRows struct {
	dishes [2]primarybeam.Dish
	rows   []int32
}

func rowsByDishes(rows []uvdata.Row, dishes []primarybeam.Dish) (pairs []pairRows) {
	alike := len(slices.Compact(slices.Clone(dishes))) == 1
	for r, row := range rows {
		k := 0
		if !alike || r == 0 {
			pair := [2]primarybeam.Dish{dishes[0], dishes[0]}
			if !alike {
				a, b := dishes[row.Station1], dishes[row.Station2]
				pair = [2]primarybeam.Dish{min(a, b), max(a, b)}
			}
			if k = slices.IndexFunc(pairs, func(p pairRows) bool { return p.dishes == pair }); k < 0 {
				k, pairs = len(pairs), append(pairs, pairRows{dishes: pair})
			}
		}
		pairs[k].rows = append(pairs[k].rows, int32(r))
	}
	return pairs
}

func channelWeights(band *uvdata.Band, rows []int32) []float64 {
	sums := make([]float64, len(band.Freq))
	for _, r := range rows {
		for c, weight := range band.Weight[int(r)*len(sums):][:len(sums)] {
			sums[c] += float64(weight)
		}
	}
	return sums
}

// cut returns a piece as a band, which shares all with the data if it is a whole one.
func (p piece) cut(data *uvdata.Set) uvdata.Band {
	whole, width := data.Bands[p.band], p.end-p.first
	if len(p.rows) == len(whole.Rows) && width == len(whole.Freq) {
		return whole
	}
	band := uvdata.Band{
		Freq: whole.Freq[p.first:p.end], Rows: make([]uvdata.Row, len(p.rows)),
		Vis: make([]complex64, len(p.rows)*width), Weight: make([]float32, len(p.rows)*width),
	}
	for i, r := range p.rows {
		from := int(r)*len(whole.Freq) + p.first
		band.Rows[i] = whole.Rows[r]
		copy(band.Vis[i*width:], whole.Vis[from:from+width])
		copy(band.Weight[i*width:], whole.Weight[from:from+width])
	}
	return band
}

// own returns the weighting for the part's pieces, given that for the data's bands.
func (p *part) own(weighting gridding.Weighting) gridding.Weighting {
	if scales := weighting.BandScale; scales != nil {
		weighting.BandScale = make([]float64, len(p.pieces))
		for i, piece := range p.pieces {
			weighting.BandScale[i] = scales[piece.band]
		}
	}
	return weighting
}

func (p *part) samples() (n int) {
	for _, piece := range p.pieces {
		n += len(piece.rows) * (piece.end - piece.first)
	}
	return n
}
