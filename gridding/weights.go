package gridding

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Scheme is a way to weigh samples by how crowded their part of the uv plane is.
type Scheme int

// The schemes. Wₖ is the sum of the noise weights w in a sample's uv cell.
const (
	Natural Scheme = iota // w
	Uniform               // w/Wₖ
	Briggs                // w/(1 + f²Wₖ), with f² = (5·10⁻ᴿ)² ΣWₖ/ΣWₖ²
)

var schemeNames = []string{"natural", "uniform", "briggs"}

// ParseScheme reads the name of a scheme, in any letter case.
func ParseScheme(name string) (Scheme, error) {
	i := slices.Index(schemeNames, strings.ToLower(strings.TrimSpace(name)))
	if i < 0 {
		return 0, fmt.Errorf("unknown weighting %q: choose one of %s", name, strings.Join(schemeNames, ", "))
	}
	return Scheme(i), nil
}

func (s Scheme) String() string {
	if s < Natural || s > Briggs {
		return fmt.Sprintf("scheme %d", int(s))
	}
	return schemeNames[s]
}

// maxRobust is far past where Briggs weights become natural or uniform.
const maxRobust = 10

// Weighting turns noise weights into imaging weights. The zero value keeps them.
type Weighting struct {
	Scheme Scheme
	// Robust is Briggs's R: −2 is nearly uniform, and 2 nearly natural.
	Robust float64
	// Taper, unless zero, is a Gaussian on the sky with which the PSF is
	// convolved. It multiplies the weights that the scheme gives.
	Taper sky.Beam
	// BandScale, unless nil, first multiplies the noise weights of each band.
	BandScale []float64
}

func (w Weighting) isNoise() bool {
	return w.Scheme == Natural && w.Taper == sky.Beam{} && w.BandScale == nil
}

func (w Weighting) check(bands []uvdata.Band) error {
	unusable := func(x float64) bool { return !(x >= 0) || math.IsInf(x, 0) }
	switch {
	case w.Scheme < Natural || w.Scheme > Briggs:
		return fmt.Errorf("unknown weighting: %v", w.Scheme)
	case w.Scheme == Briggs && !(math.Abs(w.Robust) <= maxRobust):
		return fmt.Errorf("robustness %g is out of range: −2 is nearly uniform, and 2 nearly natural", w.Robust)
	case slices.ContainsFunc([]float64{float64(w.Taper.Major), float64(w.Taper.Minor), math.Abs(float64(w.Taper.PA))}, unusable):
		return fmt.Errorf("the taper %v needs finite axes that are not negative", w.Taper)
	case w.BandScale != nil && (len(w.BandScale) != len(bands) || slices.ContainsFunc(w.BandScale, unusable)):
		return fmt.Errorf("each of the %d bands needs a finite weight scale that is not negative; got %v", len(bands), w.BandScale)
	}
	weights := make([][]float32, len(bands))
	for b, band := range bands {
		weights[b] = band.Weight
	}
	return checkShape(bands, weights, "weights")
}

func (w Weighting) scale(band int) float64 {
	if w.BandScale == nil {
		return 1
	}
	return w.BandScale[band]
}

// Weights returns the imaging weights of bands for an image on grid.
func (w Weighting) Weights(bands []uvdata.Band, grid sky.Grid) ([][]float32, error) {
	if err := checkGrid(grid); err != nil {
		return nil, err
	}
	if err := w.check(bands); err != nil {
		return nil, err
	}
	reach, err := measure(bands, false)
	if err != nil {
		return nil, err
	}
	var crowding *density
	floor, slope := 0.0, 1.0 // a weight is divided by floor + slope·Wₖ
	if w.Scheme != Natural {
		crowding = newDensity(bands, grid, reach, w.scale)
	}
	if w.Scheme == Briggs {
		floor, slope = 1, 25*math.Pow(10, -2*w.Robust)/crowding.weightedMean()
	}
	sin, cos := math.Sincos(float64(w.Taper.PA))
	weights := make([][]float32, len(bands))
	for b, band := range bands {
		weights[b] = memory.Make[float32](len(band.Weight))
		channels, scale := len(band.Freq), w.scale(b)
		parallel.Chunks(len(band.Rows), 1+chunkSamples/(channels+1), func(_, lo, hi int) {
			for r := lo; r < hi; r++ {
				row, out := &band.Rows[r], weights[b][r*channels:][:channels]
				along := float64(w.Taper.Major) * (row.U*sin + row.V*cos)
				across := float64(w.Taper.Minor) * (row.U*cos - row.V*sin)
				decay := taperRate * (along*along + across*across) // per Hz²
				for c, noiseWeight := range band.Weight[r*channels:][:channels] {
					weight, freq := scale*float64(noiseWeight), band.Freq[c]
					if !(weight > 0) || decay*freq*freq > deepestTaper {
						continue
					}
					if crowding != nil {
						weight /= floor + slope*crowding.at(crowding.cell(row, freq))
					}
					if decay > 0 {
						weight *= math.Exp(-decay * freq * freq)
					}
					out[c] = float32(weight)
				}
			}
		})
	}
	return weights, nil
}

const (
	// taperRate is a in exp(−a(FWHM·baseline·frequency)²), in SI units.
	taperRate = math.Pi * math.Pi / (4 * math.Ln2 * uvdata.SpeedOfLight * uvdata.SpeedOfLight)
	// deepestTaper, in e-folds, keeps weights clear of slow denormal numbers.
	deepestTaper = 40
)

// uvCell is a cell of the half plane v ≥ 0. Cells have corners at the origin,
// as in WSClean, so the other half is an exact mirror image.
type uvCell struct{ u, v int }

// density is the noise weight in each uv cell of an unpadded image.
type density struct {
	perU, perV   float64 // cells per metre and Hz
	halfU, sizeV int
	near         []float64 // cell (u, v) is at v*2*halfU + halfU + u
	far          map[uvCell]float64
}

func newDensity(bands []uvdata.Band, grid sky.Grid, reach extent, scale func(band int) float64) *density {
	fieldU, fieldV := float64(grid.Width)*float64(grid.Cell), float64(grid.Height)*float64(grid.Cell)
	// The array holds no more cells than there are pixels or samples.
	limit := math.Sqrt(float64(max(grid.Len(), reach.samples)) / 2)
	d := &density{
		perU: fieldU / uvdata.SpeedOfLight, perV: fieldV / uvdata.SpeedOfLight,
		halfU: int(min(reach.u*fieldU, limit)) + 1, sizeV: int(min(reach.v*fieldV, limit)) + 1,
		far: map[uvCell]float64{},
	}
	d.near = memory.Make[float64](2 * d.halfU * d.sizeV)
	for b, band := range bands {
		channels, scale := len(band.Freq), scale(b)
		for r := range band.Rows {
			for c, weight := range band.Weight[r*channels:][:channels] {
				if !(weight > 0) {
					continue
				}
				cell := d.cell(&band.Rows[r], band.Freq[c])
				if i, ok := d.index(cell); ok {
					d.near[i] += scale * float64(weight)
				} else {
					d.far[cell] += scale * float64(weight)
				}
			}
		}
	}
	return d
}

func (d *density) cell(row *uvdata.Row, freq float64) uvCell {
	if row.V < 0 || row.V == 0 && row.U < 0 {
		freq = -freq
	}
	return uvCell{int(math.Floor(row.U * d.perU * freq)), int(row.V * d.perV * freq)}
}

func (d *density) index(c uvCell) (int, bool) {
	return (2*c.v+1)*d.halfU + c.u, uint(c.v) < uint(d.sizeV) && uint(c.u+d.halfU) < uint(2*d.halfU)
}

func (d *density) at(c uvCell) float64 {
	if i, ok := d.index(c); ok {
		return d.near[i]
	}
	return d.far[c]
}

// weightedMean is ΣWₖ²/ΣWₖ.
func (d *density) weightedMean() float64 {
	var sum, squares float64
	for _, w := range d.near {
		sum, squares = sum+w, squares+w*w
	}
	for _, w := range d.far {
		sum, squares = sum+w, squares+w*w
	}
	return squares / sum
}
