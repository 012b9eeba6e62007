package imaging

import (
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const dense = "OBJECT='DENSE'"

// modelFile has three components, or with the card dense a flat sky, of 3.5 in all, on 48 × 40 pixels about toyData's centre.
func modelFile(t *testing.T, cards ...string) string {
	pixels := make([]float32, 48*40)
	pixels[24*48+15], pixels[0], pixels[39*48+46] = 2, 1, 0.5
	if slices.Contains(cards, dense) {
		pixels = slices.Repeat([]float32{3.5 / (48 * 40)}, 48*40)
	}
	return fitstest.Save(t, fitstest.HDU(slices.Concat(fitstest.Primary(-32, 48, 40), []string{
		"CTYPE1='RA---SIN'", "CRVAL1=150", "CRPIX1=25", "CDELT1=-0.0003", "CTYPE2='DEC--SIN'", "CRVAL2=53", "CRPIX2=21", "CDELT2=0.0003",
		"EQUINOX=2000", "BUNIT='JY/PIXEL'",
	}, cards), pixels))
}

func predictFile(t *testing.T, path string, data *uvdata.Set) (*Prediction, error) {
	cube, err := fits.ReadImage(path)
	if err != nil {
		return nil, err
	}
	model, err := NewModel(cube)
	if err != nil {
		return nil, err
	}
	return model.Predict(t.Context(), data)
}

func TestPredictionsMatchASumOverAstropysPositions(t *testing.T) {
	wide := []string{"CDELT1=-0.01", "CDELT2=0.01"}
	names, paths := []string{}, []string{"testdata/locate.py"}
	for _, cards := range [][]string{
		{}, {"CRPIX1=24"}, {"CRPIX1=24.5", "CRPIX2=20.25"}, {"CDELT1=0.0003"}, {"RADESYS='ICRS'"}, {"CRVAL1=150.1", "CRVAL2=52.95"},
		{"CRVAL1=153", "CRPIX1=-6000", "CRPIX2=100"}, {"CDELT1=-1E-9", "CDELT2=1E-9", "CRPIX1=24"}, {"CROTA2=90"}, wide,
		append([]string{"CRPIX1=24.5"}, wide...), append([]string{"CTYPE1='RA---TAN'", "CTYPE2='DEC--TAN'"}, wide...),
		append([]string{"CTYPE1='RA---NCP'", "CTYPE2='DEC--NCP'"}, wide...), append([]string{"CTYPE1='RA---ARC'", "CTYPE2='DEC--ARC'"}, wide...),
		{"CTYPE1='RA---TAN'", "CTYPE2='DEC--TAN'", "CDELT1=-0.2", "CDELT2=0.2"},
		{"CTYPE1='RA---TAN'", "CTYPE2='DEC--TAN'", "CDELT1=-0.015", "CDELT2=0.015", dense},
	} {
		names, paths = append(names, strings.Join(cards, " ")), append(paths, modelFile(t, cards...))
	}
	lines := strings.Split(string(testenv.Run(t, testenv.Python(t, "astropy"), paths...)), "\n")
	data := toyData(0.1)
	for b, band := range data.Bands {
		data.Bands[b].Rows, data.Bands[b].Vis, data.Bands[b].Weight = band.Rows[:1200], band.Vis[:2400], band.Weight[:2400]
	}
	for i, name := range names {
		p, err := predictFile(t, paths[i+1], data)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		var components [][4]float64 // l, m, n−1 and flux
		for words := range slices.Chunk(strings.Fields(lines[i]), 3) {
			number := func(k int) float64 { value, _ := strconv.ParseFloat(words[k], 64); return value }
			sinRA, cosRA := math.Sincos((number(0) - 150) * math.Pi / 180)
			sin, cos := math.Sincos(number(1) * math.Pi / 180)
			sin0, cos0 := math.Sincos(53 * math.Pi / 180)
			components = append(components, [4]float64{cos * sinRA, sin*cos0 - cos*sin0*cosRA, sin*sin0 + cos*cos0*cosRA - 1, number(2)})
		}
		band, worst := p.Model.Bands[1], 0.0
		for k := 0; k < len(band.Vis); k += 37 {
			got, row, want := band.Vis[k], band.Rows[k/2], 0i
			for _, c := range components {
				want += cmplx.Rect(c[3], 2*math.Pi*(row.U*c[0]+row.V*c[1]+row.W*c[2])*band.Freq[k%2]/uvdata.SpeedOfLight)
			}
			worst = max(worst, cmplx.Abs(complex128(got)-want), cmplx.Abs(complex128(data.Bands[1].Vis[k]-p.Residual.Bands[1].Vis[k])-want))
		}
		t.Logf("%.1e for %s", worst/3.5, name)
		within(t, "the worst error for "+name, worst/3.5, 0, facetPhase)
	}
}

func TestModelUnits(t *testing.T) {
	const cell = 0.0003 * math.Pi / 180
	data := toyData(1)
	for cards, want := range map[string]float64{
		"BUNIT='Jy'": 1, "BUNIT='mJy/pix'": 1e-3, "BUNIT='beam-1 Jy';BMAJ=0.0012;BMIN=0.0006": 1 / 9.0647, "BUNIT='uJy/beam';BMAJ=0.0003": 1e-6 / 1.13309,
		"BUNIT='MJy/sr'": 1e6 * cell * cell, "BUNIT='Jy.arcsec**-2'": 1.08 * 1.08,
		"BUNIT='K';CTYPE3='FREQ';CRVAL3=1.4E9": 60218.2 * cell * cell, // astropy gives 60218.2 Jy/sr for 1 K
	} {
		cube, err := fits.ReadImage(modelFile(t, strings.Split(cards, ";")...))
		if err != nil {
			t.Fatal(err)
		}
		model, err := NewModel(cube)
		if err != nil || model.Smoothed != strings.Contains(cards, "BMAJ") {
			t.Fatal(cards, err)
		}
		within(t, cards, float64(model.Flux)/3.5/want, 1, 1e-4)
	}
	for cards, cause := range map[string]string{
		"BUNIT=''": "no units", "BUNIT='JY/BEAM'": "lacks a beam", "BUNIT='K'": "lacks a frequency", "BUNIT='Jy/beam.km/s'": "its unit is",
		"BUNIT='MJY/BEAM'": "megajansky", "EQUINOX=1950": "B1950", "CTYPE1='GLON-SIN';CTYPE2='GLAT-SIN'": "GLON", "CTYPE1='RA---AIT'": "AIT",
		"CTYPE1='X'": "no sky coordinates", "LONPOLE=150": "LONPOLE", "CROTA2=10": "rotated", "CRVAL2=40": "outside the data's field",
		"CTYPE3='STOKES';CRVAL3=2": "no Stokes I",
	} {
		if _, err := predictFile(t, modelFile(t, strings.Split(cards, ";")...), data); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v, want %q", cards, err, cause)
		}
	}
}

// Each mask pixel that is set must light the image's pixel at the same place on the sky.
func TestMasksOfOtherProgramsKeepTheirPlace(t *testing.T) {
	data := toyData(1)
	for _, cards := range [][]string{
		{"CRPIX1=20", "CDELT1=0.0003"}, {"CTYPE1='RA---NCP'", "CTYPE2='DEC--NCP'", "CRVAL2=54", "CRPIX2=3355"},
		{"CTYPE1='RA---TAN'", "CTYPE2='DEC--TAN'", "CRVAL2=54", "CRPIX2=3355"}, {"CTYPE1='RA---ARC'", "CTYPE2='DEC--ARC'", "CRVAL2=54", "CRPIX2=3355"},
		{"EQUINOX=1950", "CRVAL1=149.1708", "CRVAL2=53.2397"}, {"CDELT1=-0.00003", "CDELT2=0.00003"},
	} {
		s := cleanSettings("dirty", 256, 0.5*sky.Arcsec)
		s.Mask = modelFile(t, cards...)
		j := &job{Result: &Result{}, data: data, settings: s}
		cube, err := fits.ReadImage(s.Mask)
		if err != nil || j.chooseGrid(t.Context()) != nil {
			t.Fatal(cards, err, j.chooseGrid(t.Context()))
		}
		var components [][2]float64
		for i, value := range cube.Planes[0].Pix {
			if value != 0 {
				components = append(components, [2]float64{float64(i % 48), float64(i / 48)})
			}
		}
		found := map[int]bool{}
		for i := range j.mask {
			if !j.mask[i] {
				continue
			}
			l, m := j.Grid.Cosines(i%256, i/256)
			here := data.Field.Centre.Offset(l, m, 1)
			found[slices.IndexFunc(components, func(pixel [2]float64) bool {
				there, _ := cube.Locate(pixel[0], pixel[1])
				there, _ = there.In(here)
				return here.Separation(there) < 0.72*max(cube.Planes[0].Cell, s.Cell)
			})] = true
		}
		if len(found) != 3 || found[-1] {
			t.Errorf("%v: the mask lies on the components %v", cards, found)
		}
	}
}
