package gridding

import (
	"cmp"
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
	weights := byBand(bands, memory.Make[float32](countSamples(bands)))
	if err := w.fill(weights, bands, grid); err != nil {
		return nil, err
	}
	return weights, nil
}

// fill sets those of the weights that are not zero.
func (w Weighting) fill(weights [][]float32, bands []uvdata.Band, grid sky.Grid) error {
	if err := cmp.Or(checkGrid(grid), w.check(bands)); err != nil {
		return err
	}
	reach, err := measure(bands, false)
	if err != nil {
		return err
	}
	var loan memory.Loan
	defer loan.Return()
	var crowding *density
	floor, slope, chunks := 0.0, 1.0, chunksOf(bands) // a weight is divided by floor + slope·Wₖ
	if w.Scheme != Natural {
		crowding = newDensity(&loan, grid, reach)
		crowding.add(bands, w.scale)
	}
	if w.Scheme == Briggs {
		floor, slope = 1, 25*math.Pow(10, -2*w.Robust)/crowding.weightedMean()
	}
	sin, cos := math.Sincos(float64(w.Taper.PA))
	parallel.For(len(chunks), func(_, k int) {
		band, scale := &bands[chunks[k].band], w.scale(chunks[k].band)
		freqs := band.Freq
		for r := chunks[k].lo; r < chunks[k].hi; r++ {
			row, in, out := &band.Rows[r], band.Weight[r*len(freqs):][:len(freqs)], weights[chunks[k].band][r*len(freqs):][:len(freqs)]
			along := float64(w.Taper.Major) * (row.U*sin + row.V*cos)
			across := float64(w.Taper.Minor) * (row.U*cos - row.V*sin)
			decay, track := taperRate*(along*along+across*across), crowding.track(row) // per Hz², and per Hz
			for c, freq := range freqs {
				weight := scale * float64(in[c])
				if !(weight > 0) || decay*freq*freq > deepestTaper {
					continue
				}
				if crowding != nil {
					weight /= floor + slope*crowding.at(track.cell(freq))
				}
				if decay > 0 {
					weight *= math.Exp(-decay * freq * freq)
				}
				out[c] = float32(weight)
			}
		}
	})
	return nil
}

const (
	// taperRate is a in exp(−a(FWHM·baseline·frequency)²), in SI units.
	taperRate = math.Pi * math.Pi / (4 * math.Ln2 * uvdata.SpeedOfLight * uvdata.SpeedOfLight)
	// deepestTaper, in e-folds, keeps weights clear of slow denormal numbers.
	deepestTaper = 40
)
