package uvfits_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/internal/fitstest"
	"github.com/visage/visage/uvdata"
	"github.com/visage/visage/uvdata/uvfits"
)

// tableForm is a file as FITAB writes it: one row of RR and LL in two channels,
// with a weight of 3 and a scale of 0.5.
func tableForm(form string, samples any, cards ...string) []byte {
	return slices.Concat(fitstest.HDU(fitstest.Primary(8, 777777701, 0)), fitstest.Table("AIPS UV",
		[]string{"UU---SIN:1E", "VV---SIN:1E", "WW---SIN:1E", "BASELINE:1E", "DATE:1E", "WEIGHT:1E", "SCALE:1E", "VISIBILITIES:" + form},
		append([]string{
			"TSCAL1=1D-9", "TZERO5=2460000.5", "TDIM8='(2,2,2,1,1,1)'", "1CTYP8='COMPLEX'", "2CTYP8='STOKES'", "2CRVL8=-1", "2CDLT8=-1",
			"3CTYP8='FREQ'", "3CRVL8=1D9", "3CDLT8=1D6", "3CRPX8=2", "4CTYP8='IF'", "5CTYP8='RA'", "5CRVL8=150", "6CTYP8='DEC'", "6CRVL8=30",
			"OBJECT='TARGET'", "EPOCH=2000",
		}, cards...), []any{[]float32{1000, 0, 0, 258, 0.25, 3, 0.5}, samples}))
}

func compressed(cards ...string) []byte {
	return tableForm("8I", []int16{2, 4, 6, 8, -32767, 0, 10, -12}, cards...)
}

func TestTableForm(t *testing.T) {
	for name, file := range map[string][]byte{
		"compressed": compressed(), "gzip": fitstest.Gzip(compressed()),
		"in full": tableForm("12E", []float32{1, 2, 3, 3, 4, 3, 9, 9, -1, 5, -6, 3}, "TDIM8='(3, 2, 2, 1, 1, 1)'"),
	} {
		set := load(t, fitstest.Save(t, file), all)
		band := set.Bands[0]
		got := fmt.Sprintf("%s %.3f m at %g: %v×%v at %v MHz", set.Field.Name, band.Rows[0].U, band.Rows[0].Time, band.Vis, band.Weight, megahertz(set))
		if got != "TARGET 299.792 m at 60000.25: [(2+3i) (5-6i)]×[6 3] at [999 1000] MHz" || set.Field != plain().load(t, all).Field {
			t.Errorf("%s: %s, %+v", name, got, set.Field)
		}
	}
	for card, want := range map[string]string{"TTYPE7='OTHER'": "SCALE", "TDIM8='(2,2,999999999,1,1,1)'": "shape", "TTYPE8='OTHER'": "VISIBILITIES"} {
		if _, err := uvdata.Load(t.Context(), fitstest.Save(t, compressed(card)), all, nil); !errors.Is(err, uvfits.ErrMalformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", card, err)
		}
	}
}

func TestNotesSayWhatIsNotApplied(t *testing.T) {
	table := func(name string) []byte { return fitstest.Table(name, []string{"TIME:1D"}, nil, []any{0.0}) }
	notes := plain().and(table("AIPS CL"), table("AIPS NX"), table("AIPS CL"), table("AIPS BP"), table("AIPS SN")).load(t, all).Notes
	if len(notes) != 1 || !strings.Contains(notes[0], "(AIPS CL, AIPS BP, AIPS SN) are not applied") {
		t.Errorf("%q", notes)
	}
	lower := withSamples([]int{3, 1, 2, 2}, ones(4)).and(frequencyTable([]float32{1e6, 1e6}, []int32{1, -1}, []float64{0, 100e6}))
	if notes := lower.load(t, all).Notes; len(notes) != 1 || !strings.Contains(notes[0], "read as rising") {
		t.Errorf("%q", notes)
	}
	if notes := plain().and(table("AIPS NX")).load(t, all).Notes; notes != nil {
		t.Errorf("%q", notes)
	}
}
