package uvtable_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/internal/uvtest"
	"github.com/visage/visage/uvdata/uvtable"
)

// At this frequency a metre is 1000 wavelengths.
const millimetre = uvdata.SpeedOfLight * 1000

var told = uvdata.Options{Frequency: millimetre}

func load(t *testing.T, text string, options uvdata.Options) (*uvdata.Set, error) {
	t.Helper()
	return uvdata.Load(t.Context(), fitstest.Save(t, []byte(text)), uvdata.Selection{Options: options}, nil)
}

func mustLoad(t *testing.T, text string, options uvdata.Options) *uvdata.Set {
	t.Helper()
	set, err := load(t, text, options)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// samples lists u and v in wavelengths, the value and the weight of each usable sample.
func samples(set *uvdata.Set) (text string) {
	for _, band := range set.Bands {
		for i, row := range band.Rows {
			perMetre, vis := band.Freq[0]/uvdata.SpeedOfLight, band.Vis[i]
			text += fmt.Sprintf("(%.1f %.1f %.3f %.3f %.3f)", row.U*perMetre, row.V*perMetre, real(vis), imag(vis), band.Weight[i])
		}
	}
	return text
}

const (
	clean = "u[m],v[m],Re,Im,weight\n1.5,-2,3,4,4\n5,6,-0.6,0.8,0.25\n"
	rows  = "1.5 -2 3 4 4\n5 6 -0.6 0.8 0.25\n"
	want  = "(1500.0 -2000.0 3.000 4.000 4.000)(5000.0 6000.0 -0.600 0.800 0.250)"
)

func forms() map[string]string {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(",", "\t"))
	return map[string]string{
		"commas": clean, "semicolons": with(",", ";"), "tabs": with(",", "\t"), "spaces": with(",", "  \t "), "padded": with(",", " , "),
		"decimal commas": with(",", ";", ".", ","), "decimal commas and spaces": with(",", " ", ".", ","),
		"CRLF": with("\n", "\r\n"), "CR": with("\n", "\r"), "no last line end": strings.TrimSpace(clean),
		"BOM": "\ufeff" + clean, "UTF-16": utf16, "gzip": string(fitstest.Gzip([]byte(clean))),
		"title":                  "AS 209, band 6, 2017\n\nu and v are as observed\n" + clean,
		"comments":               "# u, v and so on\n% made in 2020\n" + with("4\n", "4 # odd\n# 1,2,3,4,5\n"),
		"prose under the header": with("weight\n", "weight\n# u and v are projected, Re and Im are averaged\n"),
		"no-break spaces":        "# u\u00a0[m]\u00a0v\u00a0[m] Re Im weight\n" + rows,
		"blank rows":             "\n,,,,\n" + with("\n", "\n,,,,\n \n"),
		"capitals":               strings.ToUpper(clean),
		"quotes":                 strings.TrimSuffix(`"`+with(",", `","`, "\n", "\"\n\""), `"`),
		"empty columns":          "," + with("\n", ",,\n,"),
		"joined to itself":       with("4\n", "4\nu[m],v[m],Re,Im,weight\n"),
		"ruled":                  "| u[m] | v[m] | Re | Im | weight |\n|---|---|---|---|---|\n| 1.5 | -2 | 3 | 4 | 4 |\n| 5 | 6 | -0.6 | 0.8 | 0.25 |\n",
		"odd numbers":            with("1.5", "+15D-1", "-2", "−2"),
		"row of units":           "u,v,Re,Im,weight\nkm,km,Jy,Jy,\n0.0015,-0.002,3,4,4\n0.005,0.006,-0.6,0.8,0.25\n",
		"any order":              "Weight;note;IMAG;v_m;Real;u_m\n4;a b;4;-2;3;1.5\n0.25;;0.8;6;-0.6;5\n",
		"sigma in mJy":           "u (kλ),v (kλ),re (mJy),im (mJy),sigma\n1.5,-2,3000,4000,500\n5,6,-600,800,2000\n",
		"radians":                "u[m] v[m] amp phase[rad] err\n1.5 -2 5 0.927295 0.5\n5 6 1 2.214297 2\n",
		"plainly degrees":        "u[m] v[m] amp phase wt\n1.5 -2 5 53.1301 4\n5 6 1 126.8699 0.25\n",
		"flags and hands":        "u[m],v[m],re,im,wt,flag,pol\n1.5,-2,3,4,4,0,RR\n1,1,1,1,1,True,LL\n1,1,1,1,1,0,RL\n5,6,-0.6,0.8,0.25,False,LL\n",
		"frank":                  "# Some of AS 209. u [lambda]\tv[lambda]\tRe(V) [Jy]\tIm(V) [Jy]\tweight [Jy^-2]\n1500 -2000 3 4 4\n5e3 6e3 -0.6 0.8 0.25\n",
		"uvplot":                 "# Extracted from a.ms.\n# wavelength[m] = 0.002\n# Columns:\tu[m]\tv[m]\tRe(V)[Jy]\tIm(V)[Jy]\tweight\n3\t-4\t3\t4\t4\t\n10\t12\t-0.6\t0.8\t0.25\n",
		"frequencies":            "u[m] v[m] Re Im weights freq[GHz] spws\n2.5 3 -0.6 0.8 0.25 599.584916 1\n1.5 -2 3 4 4 299.792458 0\n",
		"EHT":                    eht,
		"eht-imaging":            ehtImaging,
	}
}

const eht = `#SRC:M87,DATE(MJD):57854,FREQ:227.0707GHz
#time(UTC),T1,T2,U(lambda),V(lambda),Iamp(Jy),Iphase(d),Isigma(Jy)
06.00,AA,PV,1500,-2000,5,53.1301,0.5
30.00,LM,AA,5000,6000,1,126.8699,2
`

const ehtImaging = `# SRC: Sgr A*
# RA: 17 h 45 m 40.0409 s
# DEC: -0 deg 59 m 31.8820 s
# MJD: 57854.2500 - 57855.2500
# RF: 227.0707 GHz
# BW: 2.0000 GHz
# -----
# Site X(m) Y(m) Z(m) SEFD
# PV 5088967.9 -301681.6 3825015.8 2900.0
# -----
# time (hr) tint T1 T2 U (lambda) V (lambda) RRamp (Jy) RRphase(d) LLamp (Jy) LLphase(d) RLamp (Jy) RLphase(d) RRsigma (Jy) LLsigma (Jy)
06.00 60 AA PV 1500 -2000 4 53.1301 6 53.1301 9 9 0.70711 0.70711
30.00 60 LM AA 5000 6000 nan nan 1 126.8699 9 9 nan 2
`

func TestEveryFormGivesTheSameSamples(t *testing.T) {
	for name, text := range forms() {
		if set, err := load(t, text, told); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := samples(set); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestTheSameFiveColumnsInMetresOrWavelengths(t *testing.T) {
	for _, text := range []string{rows, "# u v Re Im weights\n" + rows, "Table 2\n" + rows} {
		if _, err := load(t, text, told); !errors.Is(err, uvtable.ErrUnstated) || !strings.Contains(err.Error(), "--uv-unit") {
			t.Errorf("without a unit: %v", err)
		}
		if got := samples(mustLoad(t, text, uvdata.Options{Frequency: millimetre, UVUnit: uvdata.Metres})); got != want {
			t.Errorf("in metres: %s", got)
		}
		if got := samples(mustLoad(t, text, uvdata.Options{Frequency: millimetre, UVUnit: uvdata.Wavelengths})); !strings.HasPrefix(got, "(1.5 -2.0 ") {
			t.Errorf("in wavelengths: %s", got)
		}
	}
	for _, text := range []string{clean, "# rest frequency: 230 GHz\n" + clean, "# frequency = 230\n" + clean} {
		if _, err := load(t, text, uvdata.Options{}); !errors.Is(err, uvtable.ErrUnstated) || !strings.Contains(err.Error(), "--frequency") {
			t.Errorf("without a frequency: %v", err)
		}
	}
}

func TestWhatTheTableSaysStands(t *testing.T) {
	elsewhere := sky.Direction{RA: 1, Dec: 1, Frame: "ICRS", Equinox: 2000}
	options := uvdata.Options{Frequency: 1e9, UVUnit: uvdata.Metres, PhaseCentre: &elsewhere}
	for text, want := range map[string]string{
		eht:        "M87 at 57.29578 57.29578: 227.0707 GHz ± 0, AA-PV at 57854.25, LM-AA at 57855.25, [0 0 0], 2 notes",
		ehtImaging: "Sgr A* at 266.41684 -0.99219: 227.0707 GHz ± 1, AA-PV at 57854.25, LM-AA at 57855.25, [5.0889679e+06 -301681.6 3.8250158e+06], 3 notes",
	} {
		set := mustLoad(t, text, options)
		centre, width := set.Spectrum()
		got := fmt.Sprintf("%s at %.5f %.5f: %.4f GHz ± %g", set.Field.Name, set.Field.Centre.RA.In(sky.Degree), set.Field.Centre.Dec.In(sky.Degree), centre/1e9, width/2e9)
		for _, row := range set.Bands[0].Rows {
			got += fmt.Sprintf(", %s-%s at %g", set.Stations[row.Station1].Name, set.Stations[row.Station2].Name, row.Time)
		}
		if got += fmt.Sprintf(", %v, %d notes", set.Site(), len(set.Notes)); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
	if set := mustLoad(t, clean, told); set.Field.Centre.RA != 0 || !strings.Contains(set.Notes[0], "RA = Dec = 0") {
		t.Errorf("without a position: %v, %q", set.Field.Centre, set.Notes)
	}
}

func TestAFrequencyMayBeRepeatedOrOverruled(t *testing.T) {
	for _, text := range []string{
		"# FREQ: 230GHz\n# frequency = 2.3e11 Hz\n" + clean,
		"# FREQ: 100GHz\n# FREQ: 345GHz\nu[m] v[m] re im freq[GHz]\n1 2 3 4 230\n",
	} {
		if got := mustLoad(t, text, uvdata.Options{}).Bands[0].Freq[0]; got != 230e9 {
			t.Errorf("%q is at %g Hz", text, got)
		}
	}
}

func TestFramesAsPeopleStateThem(t *testing.T) {
	const position = "# RA: 10 deg\n# DEC: 20 deg\n"
	for comments, want := range map[string]string{
		position + "# EQUINOX: B1950\n":                      "B1950",
		position + "# Equinox = J2000.0\n":                   "J2000",
		position + "# EPOCH: 1950.0\n":                       "B1950",
		position + "# epoch: 2017.3\n":                       "ICRS",
		position + "# FRAME: fk5 EQUINOX: 1975\n":            "J1975",
		position + "# FRAME: LSRK EQUINOX: 1950\n":           "B1950",
		"# RA (B1950): 00:40:00\n# Dec (B1950): +20:00:00\n": "B1950",
	} {
		centre := mustLoad(t, comments+clean, told).Field.Centre
		if centre.FrameName() != want || centre.Separation(sky.Direction{RA: 10 * sky.Degree, Dec: 20 * sky.Degree}) > sky.Microarcsec {
			t.Errorf("%q gives %+v", comments, centre)
		}
	}
}

func TestUnusableSamplesAreCounted(t *testing.T) {
	set := mustLoad(t, "u[m],v[m],re,im,sigma,t1,t2\n1,,,,,A,B\n1.5,-2,3,4,0.5,A,B\n1,1,nan,1,1,A,B\n1,1,1,inf,1,A,B\n#DIV/0!,NA,1,1,1,A,B\n"+
		"1,1,nan,1,0,A,B\n1,1,1,1,-1,A,B\n0,0,1,1,1,b,B\n5,6,-0.6,0.8,2,B,A\n", told)
	if counts := (uvdata.Counts{Usable: 2, Flagged: 2, NotFinite: 4, Autocorrelations: 1}); samples(set) != want || set.Counts != counts {
		t.Errorf("%s, %+v", samples(set), set.Counts)
	}
	if set := mustLoad(t, "u[m] v[m] w[m] re im\n1 2 3 4 5\n", told); set.Bands[0].Weight[0] != 1 || set.Bands[0].Rows[0].W != 3 {
		t.Errorf("without weights: %+v", set.Bands[0])
	}
}

func TestFieldsAreNeverMixed(t *testing.T) {
	path := fitstest.Save(t, []byte("field u[m] v[m] re im wt\n1 9 9 9 9 9\n0 1.5 -2 3 4 4\n0 5 6 -0.6 0.8 0.25\n"))
	if _, err := uvdata.Load(t.Context(), path, uvdata.Selection{Options: told}, nil); !errors.Is(err, uvdata.ErrSeveralFields) {
		t.Error(err)
	}
	if set, err := uvdata.Load(t.Context(), path, uvdata.Selection{Options: told, Field: "0"}, nil); err != nil || samples(set) != want {
		t.Error(set, err)
	}
}

func TestBadTablesGetClearErrors(t *testing.T) {
	zipped := string(fitstest.Gzip([]byte(clean + strings.Repeat("1,2,3,4,5\n", 1000))))
	for name, c := range map[string]struct {
		text string
		want error
		says string
	}{
		"prose":              {"Meet at 10, 11, 12 or 13 in the room by the stairs\n", uvdata.ErrUnknownFormat, "uv-table"},
		"no rows":            {"u,v,re,im\n", uvdata.ErrNoData, "no row"},
		"all flagged":        {"u[m] v[m] re im wt\n1 2 3 4 0\n", uvdata.ErrNoData, "1 are flagged"},
		"cross-hands":        {"u[m] v[m] RLre RLim\n1 2 3 4\n", uvtable.ErrUnstated, "Stokes I"},
		"six bare columns":   {"1 2 3 4 5 6\n", uvtable.ErrUnstated, "header row"},
		"w or weight":        {"u[m] v[m] re im w\n" + rows, uvtable.ErrUnstated, "rename it weight"},
		"degrees or radians": {"u[m] v[m] amp phase wt\n" + rows, uvtable.ErrUnstated, "phase[deg]"},
		"Hz or GHz":          {"u[m] v[m] re im freq\n" + rows, uvtable.ErrUnstated, "frequency[Hz]"},
		"no frequency":       {"u[m] v[m] re im freq[Hz]\n1 2 3 4 0\n", uvtable.ErrMalformed, "line 2"},
		"feet":               {"u[ft] v[ft] re im wt\n" + rows, uvtable.ErrMalformed, `"u[ft]"`},
		"kelvins":            {"u[m] v[m] re[K] im[K] wt\n" + rows, uvtable.ErrMalformed, `"re[K]"`},
		"twice":              {"u[m] v[m] re im real\n" + rows, uvtable.ErrMalformed, "same quantity"},
		"a name too many":    {"# u[m] v[m] w[m] re im wt\n" + rows, uvtable.ErrMalformed, "line 1"},
		"a name too few":     {"# u[m] v[m] re im\n" + rows, uvtable.ErrMalformed, "line 1"},
		"a typo":             {clean + "\n1,2,3,4o,5\n", uvtable.ErrMalformed, `line 5 has "4o" in column "Im"`},
		"a short first row":  {"u[m] v[m] re im wt\n1 2 3\n" + rows, uvtable.ErrMalformed, "line 2 has 3 of 5 columns"},
		"cut in a row":       {clean + "1,2,3", uvtable.ErrMalformed, "cut short"},
		"thousands":          {"u[m];v[m];re;im\n1,500;2;0.5;1\n", uvtable.ErrMalformed, "thousands"},
		"joined":             {eht + strings.Replace(eht, "227", "229", 1), uvtable.ErrMalformed, "line 5 gives another frequency"},
		"joined in new order": {
			"# u[m] v[m] re im wt\n" + rows + "# v[m] u[m] re im wt\n" + rows, uvtable.ErrMalformed, "line 4 names the columns anew",
		},
		"two frequencies": {"# FREQ: 230GHz\n# FREQ: 345GHz\n" + clean, uvtable.ErrMalformed, "several frequencies"},
		"odd equinox":     {"# RA: 10 deg\n# DEC: 10 deg\n# EQUINOX: of date\n" + clean, uvtable.ErrMalformed, "equinox"},
		"off the sky":     {"# RA: 10 deg\n# DEC: 100 deg\n" + clean, uvtable.ErrMalformed, "no position"},
		"endless line":    {clean + strings.Repeat("1", 2<<20), uvtable.ErrMalformed, "longer than"},
		"cut gzip":        {zipped[:len(zipped)-6], nil, "cut short"},
	} {
		_, err := load(t, c.text, told)
		if err == nil || c.want != nil && !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLongTablesKeepTheirOrderAndLineNumbers(t *testing.T) {
	const count = 16_000
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%40d %20s S%d S%d\r\n", i, "1 1 0", i/1000, i/1000+1)
	}
	// One of these shifts puts the end of a chunk within a CRLF.
	for shift := range 2 {
		const header, chunk = "u[m] v[m] re im t1 t2", 1 << 20
		gap := bytes.IndexByte([]byte(text.String()[chunk-200:]), '\r')
		table := header + strings.Repeat(" ", 200-gap-len(header)-3-shift) + "\r\n" + text.String()
		set := mustLoad(t, table, told)
		for i, row := range set.Bands[0].Rows {
			if row.U != float64(i) || set.Stations[row.Station2].Name != fmt.Sprint("S", i/1000+1) {
				t.Fatalf("row %d is %+v", i, row)
			}
		}
		if _, err := load(t, table+"oops\r\n", told); set.Counts.Usable != count || err == nil || !strings.Contains(err.Error(), fmt.Sprint("line ", count+2)) {
			t.Error(set.Counts, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range forms() {
		f.Add([]byte(text))
	}
	f.Add([]byte(rows))
	f.Fuzz(func(t *testing.T, data []byte) {
		reader, err := uvtable.NewReader(t.Context(), bytes.NewReader(data), uvdata.Options{Frequency: 1e9, UVUnit: uvdata.Metres})
		if err != nil {
			return
		}
		set, err := uvdata.Read(t.Context(), reader, uvdata.Selection{}, nil)
		if err != nil {
			return
		}
		uvtest.CheckSet(t, set)
	})
}
