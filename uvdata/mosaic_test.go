package uvdata_test

import (
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/internal/mosaictest"
	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

func smallMosaic(sources ...mosaictest.Source) mosaictest.Observation {
	o := mosaictest.ALMA(sources...)
	o.Diameters, o.Times = o.Diameters[:5], 2
	return o
}

func TestFieldListsPickAMosaic(t *testing.T) {
	o := smallMosaic()
	o.Pointings = append(o.Pointings, mosaictest.Offset{East: 7200})
	file := o.Observe()
	file.Layout().Fields[7].Name = "J1229+0203"
	for list, want := range map[string][]int{
		"cloud*": {0, 1, 2, 3, 4, 5, 6}, "0-2": {0, 1, 2}, "5~6, Cloud_1,5": {1, 5, 6}, "7": {7}, "j1229+0203": {7},
	} {
		set, err := uvdata.Read(t.Context(), file, uvdata.Selection{Mosaic: true, Field: list}, nil)
		if err != nil {
			t.Fatal(list, err)
		}
		var got []int
		for _, pointing := range set.Pointings() {
			got = append(got, pointing.ID)
		}
		if !slices.Equal(got, want) || set.Counts.Usable != 60*len(want) || len(want) > 1 && set.Field.Name != "Cloud" {
			t.Errorf("%q gives %s, fields %v, and %+v", list, set.Field.Name, got, set.Counts)
		}
		if len(want) == 7 && set.Field.Centre.Separation(o.Centre) > sky.Milliarcsec {
			t.Errorf("the middle is %v", set.Field.Centre)
		}
	}
	for want, selection := range map[string]uvdata.Selection{
		"beams of Cloud_0 at":           {Mosaic: true},
		`no field "9"`:                  {Mosaic: true, Field: "1,9"},
		"choose an ID with --field":     {Field: "0-2"},
		"--primary-beam takes alma-12m": {Mosaic: true, Field: "0-2", PrimaryBeam: primarybeam.None},
		"do not meet":                   {Mosaic: true, Field: "0-2", PrimaryBeam: primarybeam.Gaussian(sky.Arcsec, 230e9)},
		"nor EAST,NORTH":                {Field: "0", Shift: "north"},
		"beyond the horizon":            {Field: "0", Shift: "10,80"},
	} {
		if _, err := uvdata.Read(t.Context(), file, selection, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	file.Layout().Telescope = "NOEMA"
	if _, err := uvdata.Read(t.Context(), file, uvdata.Selection{Mosaic: true, Field: "0-2"}, nil); !errors.Is(err, uvdata.ErrUnknownDish) || !errors.Is(err, uvdata.ErrSeveralFields) {
		t.Error(err)
	}
}

// Data shifted by degrees must be those of an array that tracked the new centre.
func TestShiftGivesTheVisibilitiesOfTheNewCentre(t *testing.T) {
	for _, freq := range [][]float64{{1e9, 1.1e9, 1.2e9, 1.3e9}, {1.3e9, 1.25e9, 1e9}} {
		o, to := smallMosaic(mosaictest.Source{Offset: mosaictest.Offset{East: 900, North: 5000}, Jy: 1}), mosaictest.Offset{East: 9000, North: -3600}
		o.Freq, o.Voltage, o.Pointings = freq, func(_, _, _ float64) float64 { return 1 }, []mosaictest.Offset{to}
		want, err := uvdata.Read(t.Context(), o.Observe(), uvdata.Selection{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		o.Pointings[0] = mosaictest.Offset{}
		old, _ := want.Field.Centre.In(sky.Direction{Frame: "FK4", Equinox: 1950})
		for _, shift := range []string{"150arcmin,-3600arcsec", `9000" -60'`, want.Field.Centre.String(), old.String()} {
			got, err := uvdata.Read(t.Context(), o.Observe(), uvdata.Selection{Shift: shift}, nil)
			if err != nil {
				t.Fatal(err)
			}
			band := got.Bands[0]
			if got.Field.Centre.Separation(want.Field.Centre) > 2*sky.Milliarcsec || band.Pointing.Centre.Separation(o.Centre) > sky.Microarcsec {
				t.Errorf("%s: the centre is %v, and the pointing %v", shift, got.Field.Centre, band.Pointing.Centre)
			}
			for i, v := range band.Vis {
				a, b := band.Rows[i/len(freq)], want.Bands[0].Rows[i/len(freq)]
				if !(cmplx.Abs(complex128(v-want.Bands[0].Vis[i])) < 1e-4 && math.Abs(a.U-b.U)+math.Abs(a.V-b.V)+math.Abs(a.W-b.W) < 1e-5) {
					t.Fatalf("%s: sample %d is %v at %v, want %v at %v", shift, i, v, a, want.Bands[0].Vis[i], b)
				}
			}
		}
	}
}

func TestDishesFollowTheTelescopeTheDiameterAndTheName(t *testing.T) {
	far := func(metres float64) []uvdata.Station {
		return []uvdata.Station{{Diameter: 25, Position: [3]float64{6e6}}, {Diameter: 25, Position: [3]float64{6e6, metres}}}
	}
	both := []primarybeam.Dish{primarybeam.ALMA12m, primarybeam.ALMA7m}
	for _, c := range []struct {
		telescope string
		stations  []uvdata.Station
		want      []primarybeam.Dish
	}{
		{"alma", []uvdata.Station{{Diameter: 12}, {Diameter: 7}}, both},
		{"ALMA", []uvdata.Station{{Name: "DV02"}, {Name: "CM03", Diameter: 25}}, both},
		{"ALMA", far(200), both[:1]}, {"ALMA", far(40), nil}, {"ALMA", far(5e6), nil}, {"ACA", far(40), both[1:]},
		{"EVLA", far(3e4), []primarybeam.Dish{primarybeam.EVLA}}, {"VLBA", far(3e4), nil}, {"VLA", nil, nil},
	} {
		if got := (&uvdata.Header{Telescope: c.telescope, Stations: c.stations}).DishKinds(); !slices.Equal(got, c.want) {
			t.Errorf("%s %v: got %v, want %v", c.telescope, c.stations, got, c.want)
		}
	}
}

func FuzzFieldAndShift(f *testing.F) {
	f.Add("0-3,cloud_5", "1arcsec,-2mas")
	f.Add("*", "23h59m59s -63.00.01 B1950")
	f.Add(",", "1e9arcmin 0")
	file := smallMosaic(mosaictest.Source{Jy: 1}).Observe()
	f.Fuzz(func(t *testing.T, field, shift string) {
		set, err := uvdata.Read(t.Context(), file, uvdata.Selection{Mosaic: true, Field: field, Shift: shift}, nil)
		if err == nil && (set.Counts.Usable != 60*len(set.Pointings()) || !(cmplx.Abs(complex128(set.Bands[0].Vis[0])) < 1.01) || math.IsNaN(set.Bands[0].Rows[0].U)) {
			t.Errorf("%q and %q give %+v at %v", field, shift, set.Counts, set.Field.Centre)
		}
	})
}
