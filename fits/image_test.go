package fits_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/sky"
)

var ramp = []float32{1, 2, 3, 4, 5, 6}

// image returns a 3×2 file with cells of 1″ and the reference at its first pixel.
func image(data any, cards ...string) []byte {
	return fitstest.HDU(slices.Concat(fitstest.Primary(-32, 3, 2), []string{
		"CTYPE1='RA---SIN'", "CRVAL1=150.0", "CRPIX1=1.0", "CDELT1=-2.777777777777778D-4",
		"CTYPE2='DEC--SIN'", "CRVAL2=30.0", "CRPIX2=1.0", "CDELT2=2.777777777777778D-4",
	}, cards), data)
}

func read(t *testing.T, path string) *fits.Cube {
	t.Helper()
	cube, err := fits.ReadImage(path)
	if err != nil {
		t.Fatal(err)
	}
	return cube
}

func near[T ~float32 | ~float64](got, want T, tolerance float64) bool {
	return math.Abs(float64(got-want)) <= tolerance
}

func TestPixelsOfEveryType(t *testing.T) {
	extension := append([]string{"XTENSION='IMAGE'"}, fitstest.Primary(-32, 3, 2)[1:]...)
	for name, file := range map[string][]byte{
		"float32":     image(ramp),
		"gzip":        fitstest.Gzip(image(ramp)),
		"float64":     image([]float64{1, 2, 3, 4, 5, 6}, "BITPIX=-64"),
		"bytes":       image([]uint8{201, 202, 203, 204, 205, 206}, "BITPIX=8", "BZERO=-200"),
		"int16":       image([]int16{-4, -2, 0, 2, 4, 6}, "BITPIX=16", "BSCALE=5D-1", "BZERO=3"),
		"int32":       image([]int32{-1, -2, -3, -4, -5, -6}, "BITPIX=32", "BSCALE=-1"),
		"int64":       image([]int64{1, 2, 3, 4, 5, 6}, "BITPIX=64"),
		"odd cards":   image(ramp, "OBSERVER=Jo 'x", "DATAMAX=***", "NOTE='unclosed \xff", "BLANK=1"),
		"no padding":  image(ramp)[:2880+24],
		"junk behind": append(image(ramp), "and so on"...),
		"extension":   append(fitstest.HDU(fitstest.Primary(8)), fitstest.HDU(extension, ramp)...),
	} {
		if got := read(t, fitstest.Save(t, file)).Planes[0].Pix; !slices.Equal(got, ramp) {
			t.Errorf("%s: %v", name, got)
		}
	}
	got := read(t, fitstest.Save(t, image([]int16{1, -99, 3, 4, 5, 6}, "BITPIX=16", "BLANK=-99", "BSCALE=2"))).Planes[0].Pix
	if fmt.Sprint(got) != "[2 NaN 6 8 10 12]" {
		t.Errorf("with BLANK: %v", got)
	}
}

func TestAxesAreTurnedToWestAndNorth(t *testing.T) {
	for _, c := range []struct {
		cards []string
		want  string // width, pixels and reference pixel
	}{
		{nil, "3 [1 2 3 4 5 6] 0 0"},
		{[]string{"CUNIT1='arcsec'", "CUNIT2='mas'", "CDELT1=1", "CDELT2=1000"}, "3 [3 2 1 6 5 4] 2 0"},
		{[]string{"PC2_2=-1"}, "3 [4 5 6 1 2 3] 0 1"},
		{[]string{"PC001001=-1", "PC002002=-1"}, "3 [6 5 4 3 2 1] 2 1"},
		{[]string{"PC002002=-1"}, "3 [4 5 6 1 2 3] 0 1"},
		{[]string{"PC02_02=-1"}, "3 [4 5 6 1 2 3] 0 1"},
		{[]string{"CROTA2=180"}, "3 [6 5 4 3 2 1] 2 1"},
		{[]string{"CROTA2=90"}, "2 [3 6 2 5 1 4] 0 2"},
		{[]string{"CDELT1", "CDELT2", "CD1_1=2.777777777777778E-4", "CD2_2=2.777777777777778E-4"}, "3 [3 2 1 6 5 4] 2 0"},
		{[]string{"CTYPE1='DEC--SIN'", "CTYPE2='RA---SIN'", "CRVAL1=30", "CRVAL2=150", "PC1_1=-1", "PC2_2=-1"}, "2 [1 4 2 5 3 6] 0 0"},
	} {
		cube := read(t, fitstest.Save(t, image(ramp, c.cards...)))
		plane := cube.Planes[0]
		if got := fmt.Sprint(plane.Width, plane.Pix, cube.RefX, cube.RefY); got != c.want || !near(plane.Cell/sky.Arcsec, 1, 1e-12) {
			t.Errorf("%v: %s with cell %v, want %s", c.cards, got, plane.Cell, c.want)
		}
	}
}

func TestShearIsRefused(t *testing.T) {
	if _, err := fits.ReadImage(fitstest.Save(t, image(ramp, "PC2_1=0.5"))); !errors.Is(err, errors.ErrUnsupported) {
		t.Error(err)
	}
}

func TestAnImageOfTheNorthPoleIsTurnedUnlessItSaysOtherwise(t *testing.T) {
	for cards, placed := range map[string]bool{"CRVAL2=90": false, "CRVAL2=90 LONPOLE=180": true, "CRVAL2=89.99": true, "CRVAL2=-90": true} {
		if err := read(t, fitstest.Save(t, image(ramp, strings.Fields(cards)...))).CheckPlaced(); (err == nil) != placed {
			t.Errorf("%s: %v", cards, err)
		}
	}
}

func TestCubesWithAxesInEitherOrder(t *testing.T) {
	for _, freq := range []int{3, 4} {
		cube := read(t, fitstest.Save(t, image(ramp, "NAXIS=4", "NAXIS1=1", "NAXIS3=1", "NAXIS4=1",
			fmt.Sprintf("CTYPE%d='STOKES'", 7-freq), fmt.Sprintf("CTYPE%d='FREQ'", freq), fmt.Sprintf("NAXIS%d=3", freq),
			fmt.Sprintf("CRVAL%d=1400", freq), fmt.Sprintf("CRPIX%d=2", freq), fmt.Sprintf("CUNIT%d='MHz'", freq))))
		if len(cube.Planes) != 3 || cube.Planes[2].At(0, 1) != 6 || cube.Frequency != 1399e6 || cube.Bandwidth != 1e6 {
			t.Errorf("FREQ on axis %d: %+v", freq, cube)
		}
	}
}

func TestImageWithoutCoordinatesHasNoCell(t *testing.T) {
	cube := read(t, fitstest.Save(t, fitstest.HDU(fitstest.Primary(-32, 3, 2), ramp)))
	if _, placed := cube.Locate(0, 0); placed || cube.Planes[0].Cell != 0 || cube.RefX != 1 || cube.RefY != 1 {
		t.Errorf("%+v", cube)
	}
}

func TestBeamWhereverItIsKept(t *testing.T) {
	for name, file := range map[string][]byte{
		"cards": image(ramp, "BUNIT='JY/BEAM '", "BMAJ=1D-2", "BMIN=5D-3", "BPA=-30 / east of north"),
		"history": image(ramp, "BUNIT='Jy beam-1'", "HISTORY AIPS   CLEAN BMAJ=  9.0E-02 BMIN=  9.0E-02 BPA=   0.00",
			"HISTORY AIPS   CLEAN BMAJ=  1.0000E-02 BMIN=  5.0000E-03 BPA= -30.00"),
		"table": append(image(ramp, "BUNIT='Jy/beam'"), fitstest.Table("BEAMS", []string{"NONE:0D", "BMAJ:1E", "BMIN:E", "BPA:1E"},
			[]string{"XTENSION='A3DTABLE'", "TUNIT2='arcsec'"}, []any{[]float32{36, 18, -30}})...),
	} {
		cube := read(t, fitstest.Save(t, file))
		if b := cube.Beam; cube.Unit != fits.JyPerBeam ||
			!near(b.Major/sky.Arcsec, 36, 1e-9) || !near(b.Minor/sky.Arcsec, 18, 1e-9) || !near(b.PA/sky.Degree, -30, 1e-9) {
			t.Errorf("%s: %v in %q", name, b, cube.Unit)
		}
	}
}

func TestFramesAndDates(t *testing.T) {
	for cards, want := range map[string]string{
		"DATE-OBS='27/06/89' EPOCH=1950.0":               "FK4 1950 47704",
		"DATE-OBS='2000-01-01T12:00:00' EQUINOX='J2000'": "FK5 2000 51544.5",
		"DATE-OBS='2020-10-18(2)' RADESYS='FK4'":         "FK4 1950 59140",
		"DATE-OBS='soon'":                                "ICRS 2000 0",
	} {
		cube := read(t, fitstest.Save(t, image(ramp, strings.Fields(cards)...)))
		if got := fmt.Sprintf("%s %g %g", cube.Centre.Frame, cube.Centre.Equinox, cube.Date); got != want {
			t.Errorf("%s: %s, want %s", cards, got, want)
		}
	}
}

func TestBadFilesGetTheirOwnErrors(t *testing.T) {
	zipped := fitstest.Gzip(image(ramp))
	damaged := slices.Clone(zipped)
	damaged[len(damaged)-6] ^= 1
	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"empty":           {nil, fits.ErrNotFITS},
		"text":            {[]byte("u,v,re,im\n1,2,3,4\n"), fits.ErrNotFITS},
		"half a header":   {image(ramp)[:1000], fits.ErrTruncated},
		"half the pixels": {image(ramp)[:2890], fits.ErrTruncated},
		"half a gzip":     {zipped[:len(zipped)-12], fits.ErrTruncated},
		"gzip of half":    {fitstest.Gzip(image(ramp)[:2890]), fits.ErrTruncated},
		"gzip checksum":   {damaged, fits.ErrMalformed},
		"terabytes":       {image(ramp, "NAXIS1=1000000", "NAXIS2=1000000"), fits.ErrTruncated},
		"gzip terabytes":  {fitstest.Gzip(image(ramp, "NAXIS1=1000000", "NAXIS2=1000000")), fits.ErrTruncated},
		"overflow":        {image(ramp, "NAXIS1=4294967296", "NAXIS2=4294967296"), fits.ErrTruncated},
		"negative size":   {image(ramp, "NAXIS1=-3"), fits.ErrMalformed},
		"bad BITPIX":      {image(ramp, "BITPIX=24"), fits.ErrMalformed},
		"bad BSCALE":      {image(ramp, "BSCALE=1,5"), fits.ErrMalformed},
		"rotated":         {image(ramp, "CROTA2=20"), errors.ErrUnsupported},
		"oblong pixels":   {image(ramp, "CDELT2=1E-3"), errors.ErrUnsupported},
		"no pixels":       {fitstest.HDU(fitstest.Primary(8)), fits.ErrNoImage},
		"visibilities":    {image(ramp, "NAXIS1=0", "GROUPS=T"), fits.ErrNoImage},
	} {
		path := fitstest.Save(t, c.file)
		if _, err := fits.ReadImage(path); !errors.Is(err, c.want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("%s: %v, want %v", name, err, c.want)
		}
	}
	if _, err := fits.ReadImage("no such file"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
}

func FuzzReadImage(f *testing.F) {
	f.Add(image(ramp, "PC1_2=0", "BMAJ=1", "DATE-OBS='27/06/89'"))
	f.Add(fitstest.Gzip(image(ramp)))
	f.Add(withComponents([]any{float32(1), float32(0), float32(0)}))
	f.Add(append(image(ramp), fitstest.Table("BEAMS", []string{"BMAJ:1E"}, nil, []any{float32(1)})...))
	f.Add(append(fitstest.HDU(fitstest.Primary(8)), append(fitstest.Table("TILES", []string{"COMPRESSED_DATA:1PB"}, []string{
		"NAXIS1=8", "PCOUNT=8", "ZIMAGE=T", "ZCMPTYPE='RICE_1'", "ZBITPIX=-32", "ZNAXIS=2", "ZNAXIS1=3", "ZNAXIS2=1",
		"ZQUANTIZ='SUBTRACTIVE_DITHER_1'",
	}, []any{[]int32{8, 0}, "\x00\x00\x00\x07\x0d\xff\xff\xff"}), 0)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := fits.NewFile(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		cube, err := file.ReadImage()
		if err != nil {
			return
		}
		if plane := cube.Planes[0]; len(plane.Pix) != plane.Len() || !(plane.Cell >= 0) {
			t.Errorf("%d pixels on %+v", len(plane.Pix), plane.Grid)
		}
		if len(cube.StokesI()) > len(cube.Planes) {
			t.Error("more planes of Stokes I than planes")
		}
		_, _, _ = cube.FluxPerPixel()
		_, _, _ = cube.Pixel(cube.Centre)
		_, _ = file.ReadComponents()
	})
}
