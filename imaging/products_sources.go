package imaging

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

const (
	sourcesFormat = "Format = Name, Type, Ra, Dec, I, SpectralIndex, LogarithmicSI, ReferenceFrequency='%.3f', MajorAxis, MinorAxis, Orientation\n"
	sourcePrefix  = "visage_"

	// sourceTerms describe a spectrum, unless the settings say how many.
	sourceTerms = 3
	// unlistedFlux is the share of a model's flux that its faintest pixels may hold, and be left out.
	unlistedFlux = 1e-3
)

// listComponents returns the components of the final model. A method that has
// none gives a point for each pixel, with the spectrum that CLEAN found there.
func (j *job) listComponents() []clean.Component {
	final := j.Final()
	if final.Method == "hogbom" || final.Method == "multiscale" {
		return j.components
	}
	models := []*sky.Image{final.Model}
	if j.parts != nil {
		spectra := j.joined().spectra
		models = nil
		for _, model := range spectra.models {
			models = append(models, model.Plus(-1, spectra.mean).Plus(1, final.Model))
		}
	}
	sizes, total := make([]float32, j.Grid.Len()), 0.0
	for _, model := range models {
		for i, flux := range model.Pix {
			sizes[i] += max(flux, -flux)
			total += math.Abs(float64(flux))
		}
	}
	var least float32
	left := unlistedFlux * total
	for _, size := range slices.Sorted(slices.Values(sizes)) {
		if least, left = size, left-float64(size); left < 0 {
			break
		}
	}
	var list []clean.Component
	for i, size := range sizes {
		if size > 0 && size >= least {
			c := clean.Component{X: i % j.Grid.Width, Y: i / j.Grid.Width}
			for _, model := range models {
				c.Flux = append(c.Flux, float64(model.Pix[i]))
			}
			list = append(list, c)
		}
	}
	return list
}

// writeSources writes the components as WSClean's -save-source-list does, for DP3
// and others to read. A spectrum is I + Σₖ termₖ·(ν/ν₀ − 1)ᵏ, for k from 1.
func (p Products) writeSources(w io.Writer, meta fits.Meta, corrected bool) error {
	r := p.Result
	j2000, _ := sky.NamedFrame("J2000")
	responses, solver := []*Response{r.Response}, mat.NewDense(1, 1, []float64{1})
	if r.Spectra != nil {
		_, solver = r.Spectra.polynomial(cmp.Or(p.Settings.FitSpectralPol, min(sourceTerms, len(r.Spectra.Subbands))))
		responses = nil
		for _, band := range r.Spectra.Subbands {
			responses = append(responses, band.Response)
		}
	}
	if _, err := fmt.Fprintf(w, sourcesFormat, meta.Frequency); err != nil {
		return err
	}
	var terms mat.VecDense
	for i, c := range r.Components {
		fluxes := slices.Clone(c.Flux)
		if corrected && !correct(fluxes, responses, c) {
			continue
		}
		l, m := r.Grid.Cosines(c.X, c.Y)
		place := meta.Centre.At(l, m)
		if converted, err := place.In(j2000); err != nil {
			return fmt.Errorf("a list of components is in J2000: %w", err)
		} else if !place.SameFrame(j2000) {
			place = converted
		}
		terms.MulVec(solver, mat.NewVecDense(len(fluxes), fluxes))
		numbers := make([]string, terms.Len())
		for k := range numbers {
			numbers[k] = strconv.FormatFloat(terms.AtVec(k), 'g', 7, 64)
		}
		kind, shape := "POINT", ",,"
		if c.FWHM > 0 {
			kind, shape = "GAUSSIAN", fmt.Sprintf("%.7[1]g,%.7[1]g,0", c.FWHM*r.Grid.Cell.In(sky.Arcsec))
		}
		_, err := fmt.Fprintf(w, "%s%d,%s,%s,%s,%s,[%s],false,%.3f,%s\n", sourcePrefix, i, kind,
			sexagesimal(fits.RightAscension(place)/15, ":"), sexagesimal(place.Dec.In(sky.Degree), "."),
			numbers[0], strings.Join(numbers[1:], ","), meta.Frequency, shape)
		if err != nil {
			return err
		}
	}
	return nil
}

// correct divides a component's fluxes by the responses at its centre, if all reach their limit.
func correct(fluxes []float64, responses []*Response, c clean.Component) bool {
	for b, response := range responses {
		gain := response.At(c.X, c.Y)
		if fluxes[b] /= float64(gain); !response.trusts(gain) {
			return false
		}
	}
	return true
}

// sexagesimal spells hours or degrees to 1e-9 of a second, as the EHT's cells need.
func sexagesimal(value float64, separator string) string {
	const perSecond = 1e9
	ticks, sign := int64(math.Round(math.Abs(value)*3600*perSecond)), ""
	if value < 0 {
		sign = "-"
	}
	seconds := ticks / perSecond
	return fmt.Sprintf("%s%02d%s%02d%s%02d.%09d", sign, seconds/3600, separator, seconds/60%60, separator, seconds%60, ticks%perSecond)
}

// isSourceList is product.isAt for a list, which the names of its components mark.
func isSourceList(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	start, _, _ := strings.Cut(sourcesFormat, "%")
	return lines.Scan() && strings.HasPrefix(lines.Text(), start) && (!lines.Scan() || strings.HasPrefix(lines.Text(), sourcePrefix))
}
