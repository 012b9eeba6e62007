package uvfits_test

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/internal/uvtest"
	"github.com/visage/visage/uvdata/uvfits"
)

var all = uvdata.Selection{}

func TestEveryDialectGivesTheSameSample(t *testing.T) {
	inWavelengths := plain().with("PSCAL1=1D-9", "PSCAL2=1D-9", "PSCAL3=1D-9", "PTYPE1='UU--'", "PTYPE2='VV---SIN'", "PTYPE3='ww-l'")
	copy(inWavelengths.rows[0], []float32{1000, 2000, -3000})
	integers := plain().with("BITPIX=16", "BSCALE=0.5", "PSCAL1=1E-6", "PSCAL2=1E-6", "PSCAL3=1E-6", "PSCAL5=0.25", "HISTORY AIPS WTSCAL = 1.0E-01")
	for name, file := range map[string][]byte{
		"plain":               plain().bytes(),
		"gzip":                fitstest.Gzip(plain().bytes()),
		"wavelengths":         inWavelengths.bytes(),
		"UU in two parts":     plain().with("PZERO1=-1D-6").labelled("UU", 1e-6).bytes(),
		"two DATEs":           plain().with("PZERO5", "PZERO6=0.5").labelled("DATE", 2460000).bytes(),
		"days since DATE-OBS": plain().with("PZERO5", "DATE-OBS='2023-02-25'").bytes(),
		"FREQ before STOKES": plain().with("NAXIS3=1", "CTYPE3='FREQ'", "CRVAL3=1D9", "NAXIS4=2", "CTYPE4='STOKES'", "CRVAL4=-1", "CDELT4=-1").
			bytes(),
		"no IF axis":   plain().with("NAXIS=6", "CTYPE5='RA'", "CRVAL5=150", "CTYPE6='DEC'", "CRVAL6=30").bytes(),
		"unnamed IF":   plain().with("CTYPE5").bytes(),
		"linear feeds": plain().with("CRVAL3=-5").bytes(),
		"Stokes I, Q":  withSamples([]int{3, 2, 1, 1}, []float32{2, 3, 2, 9, 9, 9}).with("CRVAL3=1", "CDELT3=1").bytes(),
		"no weights":   withSamples([]int{2, 2, 1, 1}, []float32{1, 2, 3, 4}).bytes(),
		"cross-hands":  withSamples([]int{3, 4, 1, 1}, []float32{1, 2, 1, 3, 4, 1, 0, 0, inf, nan, 0, inf}).bytes(),
		"2048 code":    plain().baselines(65536 + 2048 + 2).bytes(),
		"subarray":     plain().baselines(258.02).bytes(),
		"ANTENNA1/2":   plain().baselines(0).labelled("ANTENNA1", 1).labelled("ANTENNA2", 2).bytes(),
		"J2000 as text, position in OBSRA": plain().with("EPOCH", "EQUINOX='J2000'", "CRVAL6=0", "CRVAL7=0", "OBSRA=150", "OBSDEC=30").
			bytes(),
		"integers": fitstest.HDU(integers.header(), []int16{1, 2, -3, 258, 1, 2, 4, 20, 6, 8, 20}),
		"float64":  fitstest.HDU(plain().with("BITPIX=-64").header(), []float64{1e-6, 2e-6, -3e-6, 258, 0.25, 1, 2, 1, 3, 4, 1}),
	} {
		set := load(t, fitstest.Save(t, file), all)
		band, row := set.Bands[0], set.Bands[0].Rows[0]
		got := fmt.Sprintf("%.3f %.3f %.3f m at %g on %s-%s: %v×%v at %v Hz, %v", row.U, row.V, row.W, row.Time,
			set.Stations[row.Station1].Name, set.Stations[row.Station2].Name, band.Vis, band.Weight, band.Freq, set.Counts)
		if want := "299.792 599.585 -899.377 m at 60000.25 on ANT1-ANT2: [(2+3i)]×[2] at [1e+09] Hz, {1 0 0 0 0}"; got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
		if want := (uvdata.Field{ID: 1, Name: "TARGET", Centre: fits.NewDirection(150, 30, "FK5", 2000)}); set.Field != want {
			t.Errorf("%s: %+v", name, set.Field)
		}
	}
}

func TestStokesIFromTheUsableHands(t *testing.T) {
	f := withSamples([]int{3, 2, 1, 1},
		[]float32{1, 2, 1, 3, 4, 3},       // unequal weights
		[]float32{1, 2, 5, nan, nan, -1},  // a flagged NaN
		[]float32{inf, 2, 5, 3, 4, 7},     // an unflagged infinity
		[]float32{1, 2, inf, 3, 4, 6},     // an infinite weight
		[]float32{1, 2, 0, 3, 4, -1},      // flagged
		[]float32{1, nan, 1, 3, 4, nan},   // not finite
		[]float32{1, 2, 1e30, 3, 4, 1e30}, // a product that overflows float32
		ones(2), ones(2), ones(2))
	f.rows[7][3], f.rows[8][0], f.rows[9][2] = 257, nan, inf // an autocorrelation, and bad uvw
	set := f.load(t, all)
	if got := fmt.Sprint(set.Bands[0].Vis, set.Bands[0].Weight, len(set.Bands[0].Rows)); got != "[(2+3i) (1+2i) (3+4i) (3+4i) (2+3i)] [3 5 7 6 2e+30] 5" {
		t.Error(got)
	}
	if want := (uvdata.Counts{Usable: 5, OneHand: 3, Flagged: 1, NotFinite: 3, Autocorrelations: 1}); set.Counts != want {
		t.Errorf("%+v, want %+v", set.Counts, want)
	}
}

func TestWindowsWithOneHandEach(t *testing.T) {
	set := withSamples([]int{3, 2, 2, 2}, []float32{
		1, 0, 2, 9, 9, 0, nan, 0, 1, 9, 9, 0, // RR alone, and not in the second channel
		9, 9, 0, 3, 0, 4, 9, 9, 0, 5, 0, 6, // LL alone
	}).and(twoIFs).load(t, all)
	if got := fmt.Sprint(set.Bands[0].Vis, set.Bands[0].Weight, set.Bands[1].Vis, set.Bands[1].Weight); got != "[(1+0i) (0+0i)] [2 0] [(3+0i) (5+0i)] [4 6]" {
		t.Error(got)
	}
}

func TestFlagTable(t *testing.T) {
	// Two rows of two IFs of two channels: stations 1 and 2 at 6 h, and 3 and 2 at 12 h.
	f := withSamples([]int{3, 2, 2, 2}, ones(8), ones(8)).with("DATE-OBS='2023-02-25'").labelled("SOURCE", 1, 1).and(twoIFs)
	f.rows[1][3], f.rows[1][4] = 3*256+2, 0.5
	always, everything := [2]float32{-9999, 9999}, flagTable(1, [9]int32{}, [2]float32{}, 0xf0)
	for name, c := range map[string]struct {
		table []byte
		want  string // the weights of each IF
	}{
		"a station's RR":   {flagTable(2, [9]int32{3: 3}, always, 0x80), "[2 2 1 1] [2 2 1 1]"},
		"a baseline":       {flagTable(2, [9]int32{3: 2, 4: 3}, always, 0xf0), "[2 2] [2 2]"},
		"one time's LL":    {flagTable(2, [9]int32{}, [2]float32{0.25, 0.3}, 0x40), "[1 1 2 2] [1 1 2 2]"},
		"an IF's channel":  {flagTable(2, [9]int32{1, 1, -1, 0, 0, 2, 2, 2, 0}, always, 0xf0), "[2 2 2 2] [2 0 2 0]"},
		"cross-hands":      {flagTable(2, [9]int32{}, always, 0x30), "[2 2 2 2] [2 2 2 2]"},
		"another source":   {flagTable(2, [9]int32{7}, always, 0xf0), "[2 2 2 2] [2 2 2 2]"},
		"another subarray": {flagTable(2, [9]int32{1: 2}, always, 0xf0), "[2 2 2 2] [2 2 2 2]"},
	} {
		set := f.and(c.table, everything).load(t, all)
		if got := fmt.Sprint(set.Bands[0].Weight, set.Bands[1].Weight); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
	if _, err := uvdata.Load(t.Context(), fitstest.Save(t, f.and(everything).bytes()), all, nil); !errors.Is(err, uvdata.ErrNoData) {
		t.Errorf("with everything flagged: %v", err)
	}
}

func megahertz(set *uvdata.Set) (freq []float64) {
	for _, band := range set.Bands {
		for _, f := range band.Freq {
			freq = append(freq, f/1e6)
		}
	}
	return freq
}

func TestEachChannelHasItsFrequency(t *testing.T) {
	four, twoByTwo := withSamples([]int{3, 1, 4, 1}, ones(4)), withSamples([]int{3, 1, 2, 2}, ones(4))
	table := func(widths []float32, sidebands ...int32) []byte {
		return frequencyTable(widths, sidebands, []float64{0, 100e6})
	}
	for name, c := range map[string]struct {
		fixture
		want string // the channels, and the centre of the band
	}{
		"CRPIX 3":               {four.with("CRPIX4=3"), "[998 999 1000 1001] 999.5"},
		"negative width":        {four.with("CDELT4=-2D6"), "[1000 998 996 994] 997"},
		"unnamed IF axis":       {twoByTwo.with("CTYPE5").and(twoIFs), "[1000 1001 1100 1101] 1050.5"},
		"widths that differ":    {twoByTwo.and(table([]float32{1e6, 3e6}, 1, 1)), "[1000 1001 1100 1103] 1052"},
		"signed widths":         {twoByTwo.and(table([]float32{1e6, -1e6}, 1, -1)), "[1000 1001 1100 1099] 1050"},
		"lower sideband":        {twoByTwo.with("CDELT4=-1D6").and(table([]float32{1e6, 1e6}, -1, 1)), "[1000 999 1100 1101] 1050"},
		"sign only in CDELT":    {twoByTwo.with("CDELT4=-1D6").and(twoIFs), "[1000 999 1100 1099] 1049.5"},
		"sidebands put right":   {twoByTwo.and(table([]float32{1e6, 1e6}, -1, -1)), "[1000 1001 1100 1101] 1050.5"},
		"sidebands as observed": {twoByTwo.and(table([]float32{1e6, 1e6}, 1, -1)), "[1000 1001 1100 1101] 1050.5"},
		"two setups": {
			twoByTwo.labelled("FREQSEL", 2, 1, 2).and(frequencyTable([]float32{1e6, 1e6}, []int32{1, 1}, []float64{0, 10e6}, []float64{20e6, 30e6})),
			"[1000 1001 1010 1011 1020 1021 1030 1031] 1015.5",
		},
	} {
		set := c.load(t, all)
		if got := fmt.Sprint(megahertz(set), set.ImageMeta().Frequency/1e6); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestSelectingWindowsAndChannels(t *testing.T) {
	f := withSamples([]int{3, 1, 4, 2}, ones(8)).and(twoIFs)
	set := f.load(t, uvdata.Selection{Windows: " 1", Channels: "3, 0~1,1"})
	if got := fmt.Sprint(set.Bands[0].Window, megahertz(set), set.Bands[0].Vis); got != "1 [1100 1101 1103] [(5+0i) (6+0i) (8+0i)]" {
		t.Error(got)
	}
	for selection, want := range map[uvdata.Selection]string{
		{Windows: "2"}: "no spectral window 2", {Channels: "0-999999999"}: "from 0 to 3", {Channels: "1:3"}: "write it like",
		{Field: "M87"}: "1 (TARGET)",
	} {
		if _, err := uvdata.Load(t.Context(), fitstest.Save(t, f.bytes()), selection, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", selection, err, want)
		}
	}
}

func TestSelectingAField(t *testing.T) {
	f := withSamples([]int{3, 1, 1, 1}, []float32{1, 0, 1}, []float32{2, 0, 1}, []float32{3, 0, 1}).labelled("SOURCE", 4, 1, 4).and(threeSources)
	for _, field := range []string{"4", "sgr a*"} {
		set := f.load(t, uvdata.Selection{Field: field})
		if got := fmt.Sprint(set.Bands[0].Vis, megahertz(set)); got != "[(1+0i) (3+0i)] [1002]" || set.Field.Centre != fits.NewDirection(265.6, -29, "FK4", 1950) {
			t.Errorf("%s: %s at %+v", field, got, set.Field)
		}
	}
	if set := plain().labelled("SOURCE", 4).and(threeSources).load(t, all); set.Field.ID != 4 {
		t.Errorf("the only field with rows is 4, not %d", set.Field.ID)
	}
	summary, err := uvdata.Summarise(t.Context(), fitstest.Save(t, f.bytes()), uvdata.Options{}, nil)
	if err != nil || len(summary.Contents) != 2 {
		t.Fatal(summary, err)
	}
	if got := summary.Contents[1]; got.Name != "Sgr A*" || got.Rows != 2 || got.WeightSum != 2 || got.End != 60000.25 || !near(got.Longest, 2240.54, 0.01) {
		t.Errorf("%+v", got)
	}
}

func baselineNames(set *uvdata.Set) (names []string) {
	for _, band := range set.Bands {
		for _, row := range band.Rows {
			names = append(names, set.Stations[row.Station1].Name+"-"+set.Stations[row.Station2].Name)
		}
	}
	return names
}

func TestStationsByNumberAndSubarray(t *testing.T) {
	set := plain().baselines(256*2+9, 256*9+2, 256*1+2.01, 256*2+7).and(
		stationTable([]string{"XTENSION='A3DTABLE'"}, station("BR\x00\xfe\x01ab\xff", 2), station("FD      ", 9)),
		stationTable([]string{"EXTVER=2"}, station("FD      ", 1), station("KP      ", 2)),
	).load(t, all)
	if got := fmt.Sprint(baselineNames(set), len(set.Stations)); got != "[BR-FD FD-BR FD-KP BR-ANT7] 4" {
		t.Error(got)
	}
}

func TestStationPositionsAreGeocentric(t *testing.T) {
	for name, c := range map[string]struct {
		cards        []string
		stored, want [3]float64
	}{
		"geocentric":        {nil, [3]float64{3e6, -4e6, 3.95e6}, [3]float64{3e6, -4e6, 3.95e6}},
		"about the centre":  {[]string{"ARRAYX=3E6", "ARRAYY=-4E6", "ARRAYZ=3.95E6"}, [3]float64{0, 50, 7}, [3]float64{3e6 + 40, -4e6 + 30, 3.95e6 + 7}},
		"left-handed":       {[]string{"ARRNAM='VLBA'"}, [3]float64{3e6, 4e6, 3.95e6}, [3]float64{3e6, -4e6, 3.95e6}},
		"centre is unknown": {nil, [3]float64{0, 50, 7}, [3]float64{}},
	} {
		got := plain().and(stationTable(c.cards, []any{"A       ", c.stored, int32(1)})).load(t, all).ImageMeta().Site
		if !near(got[0], c.want[0], 1e-6) || !near(got[1], c.want[1], 1e-6) || !near(got[2], c.want[2], 1e-6) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestEHTFilesThatClaimToBeTheVLBA(t *testing.T) {
	for frequency, want := range map[string]string{"227.1E9": "EHT", "86E9": "VLBA"} {
		if got := plain().with("TELESCOP='VLBA'", "CRVAL4="+frequency).load(t, all).Telescope; got != want {
			t.Errorf("%s at %s Hz", got, frequency)
		}
	}
}

func TestManyBlocksKeepTheirOrder(t *testing.T) {
	var samples [][]float32
	var want []complex64
	for r := range 20_000 {
		samples = append(samples, []float32{float32(r), 0, float32(r % 3)})
		if r%3 > 0 {
			want = append(want, complex(float32(r), 0))
		}
	}
	file := withSamples([]int{3, 1, 1, 1}, samples...).bytes()
	var done, total int
	set, err := uvdata.Load(t.Context(), fitstest.Save(t, file), all, func(_ string, d, t int) { done, total = d, t })
	if err != nil || !slices.Equal(set.Bands[0].Vis, want) || done != total || total < 3 {
		t.Fatalf("wrong samples, or progress %d of %d, or %v", done, total, err)
	}
	if !reflect.DeepEqual(load(t, fitstest.Save(t, fitstest.Gzip(file)), all), set) {
		t.Error("the gzipped file differs")
	}
}

func TestSeveralFilesOfOnePointing(t *testing.T) {
	first := fitstest.Save(t, plain().and(stationTable(nil, station("AA      ", 1), station("LM      ", 2))).bytes())
	second := withSamples([]int{3, 1, 1, 2}, ones(2)).with("CRVAL4=2D9").and(twoIFs, stationTable(nil, station("LM      ", 1), station("PV      ", 2)))
	set, err := uvdata.LoadAll(t.Context(), []string{first, fitstest.Save(t, second.with("CRVAL7=30.0000001").bytes())}, all, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(baselineNames(set), len(set.Stations), set.Window(&set.Bands[2]).Freq, set.Counts.Usable); got != "[AA-LM LM-PV LM-PV] 3 [2.1e+09] 3" {
		t.Error(got)
	}
	for _, card := range []string{fmt.Sprint("CRVAL7=", 30+(10*sky.Arcsec).In(sky.Degree)), "EPOCH=1950"} {
		if _, err := uvdata.LoadAll(t.Context(), []string{first, fitstest.Save(t, second.with(card).bytes())}, all, nil); err == nil {
			t.Errorf("a file with %s was merged", card)
		}
	}
}

func TestBadFilesGetClearErrors(t *testing.T) {
	twoWindows := withSamples([]int{3, 1, 1, 2}, ones(2))
	for name, c := range map[string]struct {
		file []byte
		want error
		says string
	}{
		"text":             {[]byte("hello"), uvdata.ErrUnknownFormat, "reads UVFITS"},
		"cut in the rows":  {plain().bytes()[:2900], fits.ErrTruncated, "download"},
		"cut in a table":   {twoWindows.and(twoIFs).bytes()[:2*2880+800], fits.ErrTruncated, "download"},
		"cut before table": {twoWindows.bytes(), uvfits.ErrMalformed, "AIPS FQ"},
		"a trillion rows":  {plain().with("GCOUNT=1000000000000").bytes(), fits.ErrTruncated, "more than the file holds"},
		"gzip, too few":    {fitstest.Gzip(plain().with("GCOUNT=1000").bytes()), fits.ErrTruncated, "download"},
		"no rows":          {plain().with("GCOUNT=0").bytes(), uvdata.ErrNoData, "no rows"},
		"all flagged":      {withSamples([]int{3, 1, 1, 1}, []float32{1, 1, -1}).bytes(), uvdata.ErrNoData, "1 are flagged"},
		"cross-hands only": {plain().with("CRVAL3=-3").bytes(), uvdata.ErrNoData, "cross-hands or polarised products [RL LR]"},
		"several fields":   {plain().labelled("SOURCE", 4, 1).and(threeSources).bytes(), uvdata.ErrSeveralFields, "1 (3C286), 4 (Sgr A*)"},
		"unlisted source":  {plain().labelled("SOURCE", 1, 2).bytes(), uvfits.ErrMalformed, "source 2"},
		"no WW":            {plain().with("PTYPE3").bytes(), uvfits.ErrMalformed, "WW"},
		"no frequency":     {plain().with("CRVAL4").bytes(), uvfits.ErrMalformed, "0 Hz"},
		"bad scale":        {plain().with("PSCAL1=1.2-10").bytes(), fits.ErrMalformed, "PSCAL1"},
		"bad baseline":     {plain().baselines(nan).bytes(), uvfits.ErrMalformed, "row 1"},
		"NCP":              {plain().with("PTYPE1='UU---NCP'").bytes(), errors.ErrUnsupported, "NCP"},
	} {
		path := fitstest.Save(t, c.file)
		_, err := uvdata.Load(t.Context(), path, all, nil)
		if !errors.Is(err, c.want) || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := uvdata.Load(t.Context(), "no such file", all, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(plain().bytes(), "", "")
	f.Add(withSamples([]int{3, 1, 2, 2}, ones(4)).labelled("SOURCE", 1, 4).labelled("FREQSEL", 1, 1).
		and(twoIFs, threeSources, flagTable(1, [9]int32{3: 2}, [2]float32{}, 0x40), stationTable(nil, station("BR      ", 2))).bytes(), "4", "0-1")
	f.Add(compressed(), "", "")
	uvtest.FuzzFITS(f, uvfits.NewReader)
}
