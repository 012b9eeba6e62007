package imaging

import (
	"cmp"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// SeenEnough is the share of a source's flux that the shortest baselines must
// see for the data to constrain it.
const SeenEnough = 0.5

const (
	// shortShare of the rows count as the shortest. shortPoints of them stand for all.
	shortShare, shortPoints = 0.005, 16
	// Of more rows than mostRows, about that many are drawn at random.
	mostRows = 1 << 14
)

// Baselines are points (u, v), in wavelengths.
type Baselines [][2]float64

// ShortestBaselines returns points that span the shortest half per cent of the
// usable rows, each at the lowest frequency of its band.
func ShortestBaselines(data *uvdata.Set) Baselines {
	rows, random := 0, rand.New(rand.NewPCG(1, 1))
	for _, band := range data.Bands {
		rows += len(band.Rows)
	}
	var all Baselines
	for _, band := range data.Bands {
		if len(band.Freq) == 0 {
			continue
		}
		perMetre := slices.Min(band.Freq) / uvdata.SpeedOfLight
		for r := 0; r < len(band.Rows); r += 1 + random.IntN(1+2*(rows/mostRows)) {
			if row := band.Rows[r]; usable(band, r) {
				all = append(all, [2]float64{row.U * perMetre, row.V * perMetre})
			}
		}
	}
	slices.SortFunc(all, func(a, b [2]float64) int { return cmp.Compare(a[0]*a[0]+a[1]*a[1], b[0]*b[0]+b[1]*b[1]) })
	count := int(math.Ceil(shortShare * float64(len(all))))
	points := make(Baselines, min(count, shortPoints))
	for i := range points {
		points[i] = all[(2*i+1)*count/(2*len(points))]
	}
	return points
}

// LargestScale is about the FWHM of the widest Gaussian source of which the
// baselines see SeenEnough, and at most 180°.
func (b Baselines) LargestScale() sky.Angle {
	lengths := make([]float64, len(b))
	for i, point := range b {
		lengths[i] = math.Hypot(point[0], point[1])
	}
	if length := stat.Mean(lengths, nil); length > 0 {
		return sky.Angle(min(math.Pi, 2*math.Sqrt(-math.Log(SeenEnough)*math.Ln2)/(math.Pi*length)))
	}
	return 180 * sky.Degree
}

// Seen is the mean amplitude of a source on the baselines, over its flux: 1 for
// a point, and near 0 for a source that they resolve out. The source is an
// image in Jy/pixel, without its negative pixels.
func (b Baselines) Seen(source *sky.Image) float64 {
	var pixels []int
	for i, v := range source.Pix {
		if v > 0 {
			pixels = append(pixels, i)
		}
	}
	return b.seenOf(source.Grid, pixels, func(i int) float64 { return float64(source.Pix[i]) })
}

// seenOf is Seen for some pixels with these fluxes. It is 1 if they have none.
func (b Baselines) seenOf(g sky.Grid, pixels []int, flux func(i int) float64) (share float64) {
	total, vis := 0.0, make([]complex128, len(b))
	for _, i := range pixels {
		if flux(i) == 0 {
			continue
		}
		l, m := g.Cosines(i%g.Width, i/g.Width)
		total += flux(i)
		for k, point := range b {
			vis[k] += cmplx.Rect(flux(i), 2*math.Pi*(point[0]*l+point[1]*m))
		}
	}
	if !(total > 0) {
		return 1
	}
	for _, v := range vis {
		share += cmplx.Abs(v) / total / float64(len(b))
	}
	return share
}
