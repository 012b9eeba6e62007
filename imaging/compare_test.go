package imaging

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"math/cmplx"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/clean"
	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func mustCompare(t *testing.T, data *uvdata.Set, s Settings, contest Contest) ComparisonReport {
	t.Helper()
	c, err := Compare(t.Context(), data, s, contest, nil)
	if err != nil {
		t.Fatal(err)
	}
	return ComparisonReport{Data: data, Settings: s, Comparison: c}
}

// summedChiSquared is ChiSquared by a direct sum.
func summedChiSquared(data *uvdata.Set, model *sky.Image, scales []float64) float64 {
	var sum, count float64
	for b, band := range data.Bands {
		misses := slices.Clone(band.Vis)
		for p, flux := range model.Pix {
			l, m := model.Cosines(p%model.Width, p/model.Width)
			for i := 0; flux != 0 && i < len(misses); i++ {
				row, perMetre := band.Rows[i/len(band.Freq)], band.Freq[i%len(band.Freq)]/uvdata.SpeedOfLight
				misses[i] -= complex64(cmplx.Rect(float64(flux), 2*math.Pi*perMetre*(row.U*l+row.V*m+row.W*(math.Sqrt(1-l*l-m*m)-1))))
			}
		}
		for i, miss := range misses {
			sum, count = sum+scales[b]*float64(band.Weight[i]*(real(miss)*real(miss)+imag(miss)*imag(miss))), count+2
		}
	}
	return sum / count
}

func TestCompareJudgesRunsImagesOnOneScale(t *testing.T) {
	// So few components leave Högbom well short of the Gaussian, and the weights are wrong by 100.
	data, s := toyData(0.05, toySource{9, 4, 0.2, 0}, toySource{-10, -8, 0.5, 10}), samplerSettings("ddrm", 64, sky.Arcsec)
	s.Niter, s.Steps = 100, 10
	for i := range data.Bands[1].Weight {
		data.Bands[1].Weight[i] *= 100
	}
	c := mustCompare(t, data, s, Contest{Methods: []string{"hogbom", "ddrm", "multiscale"}, Splits: 1}).Comparison
	hogbom, ddrm, multiscale := c.Entries[0], c.Entries[1], c.Entries[2]
	alone := mustSample(t, data, s)
	if !slices.Equal(ddrm.Model.Pix, alone.Final().Model.Pix) || !slices.Equal(multiscale.Model.Pix, alone.Reconstructions[0].Model.Pix) {
		t.Error("the models are not those of Run")
	}
	within(t, "multi-scale's χ²", multiscale.ChiSquared, alone.Reconstructions[0].ChiSquared, 1e-4)
	within(t, "Högbom's χ²", hogbom.ChiSquared/summedChiSquared(data, hogbom.Model, alone.NoiseScales), 1, 0.002)
	if !(hogbom.ChiSquared > 1.2 && hogbom.Whiteness < 0.5 && ddrm.Whiteness > 0.9 && ddrm.Elapsed > multiscale.Elapsed) {
		t.Errorf("the table is %q", c.Table())
	}

	kept, heldOut, err := HoldOut(data, s.Seed)
	if err != nil {
		t.Fatal(err)
	}
	s.Method = "hogbom"
	want := summedChiSquared(heldOut, mustImage(t, kept, s).Final().Model, alone.NoiseScales)
	within(t, "Högbom's held-out χ²", hogbom.HeldOutChiSquared()/want, 1, 0.002)
}

func TestCompareShowsARejectedImageAsSuch(t *testing.T) {
	// This prior takes the sky to be bright everywhere.
	prior := unet.File{Model: *unet.NewModel(unet.Architecture{Widths: []int{16}, Blocks: []int{1}}, 1)}
	copy(prior.Weights[len(prior.Weights)-16:], slices.Repeat([]float32{-30, 0, 50, 0}, 4))
	data, s := toyData(0.03, toySource{flux: 0.1}), samplerSettings("ddrm", 64, sky.Arcsec)
	s.Prior = filepath.Join(t.TempDir(), "prior")
	if err := atomicfile.Write(s.Prior, false, prior.Write); err != nil {
		t.Fatal(err)
	}
	r := mustCompare(t, data, s, Contest{Methods: []string{"multiscale", "ddrm"}, Splits: 1})
	ddrm, page, summary := r.Comparison.Entries[1], r.Page(), r.Summary()
	if !slices.Equal(ddrm.Model.Pix, mustImage(t, data, s).Rejected.Model.Pix) || page.Sections[1].Panels[0].Image != ddrm.Image {
		t.Error("DDRM's image is not the rejected one")
	}
	if summary.Methods[0].Rejected || !summary.Methods[1].Rejected || !summary.Methods[1].Splits[0].Rejected {
		t.Errorf("the summary has %+v", summary.Methods)
	}
	if page.Sections[0].Alert != "" || page.Sections[1].Alert == "" {
		t.Error("the alert is not on DDRM's section alone")
	}
	for _, text := range []string{page.Table[0][2], page.Sections[1].Title, page.Sections[1].Panels[0].Title, strings.Join(page.Warnings, "")} {
		if !strings.Contains(text, "rejected") || strings.Contains(text, "the image is CLEAN's") {
			t.Errorf("%q does not say that DDRM's image is rejected", text)
		}
	}
}

func TestTruthLandsWhereItIsOnTheSky(t *testing.T) {
	// The truth's middle is 5″ east of the phase centre, and its source 4″ east and 4″ north of that.
	data := toyData(0.01, toySource{9, 4, 2, 0})
	truth := &Truth{Image: sky.NewImage(sky.Grid{Width: 41, Height: 30, Cell: sky.Arcsec / 2})}
	truth.Centre = data.Field.Centre.Offset(5*float64(sky.Arcsec), 0, 1)
	truth.Row(15 + 8)[20-8] = 2
	contest, s := Contest{Methods: []string{"hogbom"}, Truth: truth}, cleanSettings("hogbom", 32, sky.Arcsec)
	c := mustCompare(t, data, s, contest).Comparison
	within(t, "the truth at the source", valueAt(c.Truth, 9*sky.Arcsec, 4*sky.Arcsec), 2, 1e-5)
	if e := c.Entries[0]; !(e.ModelErrors.SNR > 50 && e.ImageErrors.SNR > 50 && math.Abs(e.FluxError) < 0.003) || len(c.Warnings) > 0 {
		t.Errorf("the table is %q, with warnings %q", c.Table(), c.Warnings)
	}

	// Pixels of 2″ centred on pixels of 1″ cover a whole one, four halves and four quarters.
	truth.Cell = 2 * sky.Arcsec
	coarse := truth.on(sky.Grid{Width: 64, Height: 64, Cell: sky.Arcsec}, data.Field.Centre)
	within(t, "the middle of a large pixel", valueAt(coarse, 21*sky.Arcsec, 16*sky.Arcsec), 0.5, 0.001)
	within(t, "its corner", valueAt(coarse, 22*sky.Arcsec, 15*sky.Arcsec), 0.125, 0.001)
	within(t, "its flux", float64(clean.Flux(coarse)), 2, 1e-5)
	if _, err := Compare(t.Context(), data, s, contest, nil); err == nil || !strings.Contains(err.Error(), "outside the image") {
		t.Errorf("a truth off the image gives %v", err)
	}
	truth.Row(15)[20] = 1
	if c := mustCompare(t, data, s, contest).Comparison; !warned(&c.Result, "67% of the truth's flux") || !warned(&c.Result, "may mislead") {
		t.Errorf("a wrong truth gives the warnings %q", c.Warnings)
	}
}

func TestCompareReportsOnDataWithNothingToMeasure(t *testing.T) {
	data := selectRows(toyData(0.01), func(r int, _ uvdata.Row) bool { return r%120 < 3 })
	for _, band := range data.Bands {
		clear(band.Vis)
	}
	r := mustCompare(t, data, cleanSettings("hogbom", 16, 10*sky.Arcsec), Contest{Methods: []string{"hogbom"}, Splits: 1})
	text, err := json.Marshal(r.Summary())
	if err != nil || !bytes.Contains(text, []byte(`"whiteness":null,"held_out_chi_squared":null`)) || !warned(&r.Comparison.Result, "no held-out") {
		t.Errorf("the summary is %s, %v", text, err)
	}
}

func TestHeldOutFitsKeepTheGridOfAnOblongMask(t *testing.T) {
	// The source lies beyond a square of the mask's width.
	data, s := toyData(0.05, toySource{0, 20, 1, 0}), cleanSettings("hogbom", 0, 0)
	mask := &sky.Image{Grid: sky.Grid{Width: 16, Height: 64, Cell: sky.Arcsec}, Pix: slices.Repeat([]float32{1}, 16*64)}
	s.Mask = filepath.Join(t.TempDir(), "mask.fits")
	if err := atomicfile.Write(s.Mask, false, func(w io.Writer) error { return fits.WriteImage(w, mask, data.ImageMeta()) }); err != nil {
		t.Fatal(err)
	}
	c := mustCompare(t, data, s, Contest{Methods: []string{"hogbom"}, Splits: 1}).Comparison
	within(t, "the held-out χ²", c.Entries[0].HeldOutChiSquared(), 1, 0.1)
}
