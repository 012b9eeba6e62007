package sky_test

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/visage/visage/sky"
)

func ExampleParseAngle() {
	cell, _ := sky.ParseAngle("350mas")
	fmt.Println(cell, "× 256 =", 256*cell)
	// Output: 0.35 arcsec × 256 = 89.6 arcsec
}

func ExampleParseBeam() {
	beam, _ := sky.ParseBeam("0.488mas, 261uas, -25.8deg")
	fmt.Println(beam)
	// Output: 0.488 × 0.261 mas at -25.8°
}

func near(got, want float64) bool { return math.Abs(got-want) <= 1e-12*math.Abs(want) }

func TestAnglesAsPeopleTypeThem(t *testing.T) {
	const arcsec = 4.84813681109536e-6 // radians
	for text, want := range map[string]float64{
		"1arcsec": arcsec, "  1 ARCSEC  ": arcsec, "1asec": arcsec, `1"`: arcsec, "1″": arcsec, "+1.''": arcsec,
		"1'": 60 * arcsec, ".5amin": 30 * arcsec, "1°": 3600 * arcsec, "−2deg": -7200 * arcsec, "1e3mas": arcsec,
		"2uas": 2e-6 * arcsec, "2\u00b5as": 2e-6 * arcsec, "2\u03bcas": 2e-6 * arcsec, "0.25rad": 0.25, "0": 0,
	} {
		if got, err := sky.ParseAngle(text); err != nil || !near(float64(got), want) {
			t.Errorf("%q gave %g, %v; want %g", text, float64(got), err, want)
		}
	}
	for _, text := range []string{"", "1", "mas", "0,5mas", "1e999deg", "NaNdeg", "1Jy", "1 mas mas"} {
		if got, err := sky.ParseAngle(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestFluxesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]float64{"2Jy": 2, "1.5 mjy": 1.5e-3, "30µJy/beam": 3e-5, "1MJY / BEAM": 1e-3, "0": 0} {
		if got, err := sky.ParseFlux(text); err != nil || !near(float64(got), want) {
			t.Errorf("%q gave %v, %v; want %g", text, got, err, want)
		}
	}
	for _, text := range []string{"0.001", "1MJy", "1Jy/pixel", "1K"} {
		if got, err := sky.ParseFlux(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestQuantitiesPrintInUnitsThatSuitThem(t *testing.T) {
	for want, value := range map[string]fmt.Stringer{
		"2 uas": 2 * sky.Microarcsec, "0.1 mas": 100 * sky.Microarcsec, "50 mas": sky.Arcsec / 20, "0.1 arcsec": sky.Arcsec / 10,
		"5 arcmin": 5 * sky.Arcmin, "-1.5 deg": -90 * sky.Arcmin, "33.7 Jy": sky.Flux(33.7), "416 mJy": sky.Flux(0.416),
		"0 Jy": sky.Flux(0), "1.42041 GHz": sky.Frequency(1420405752),
	} {
		if value.String() != want {
			t.Errorf("got %s, want %s", value, want)
		}
	}
}

func TestQuantitiesSurviveTheirText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := math.Pow(10, rapid.Float64Range(-15, 12).Draw(t, "exponent"))
		angleText, _ := sky.Angle(want).MarshalText()
		fluxText, _ := sky.Flux(-want).MarshalText()
		frequencyText, _ := sky.Frequency(want).MarshalText()
		angle, _ := sky.ParseAngle(string(angleText))
		flux, _ := sky.ParseFlux(string(fluxText))
		frequency, _ := sky.ParseFrequency(string(frequencyText))
		if !near(float64(angle), want) || !near(float64(flux), -want) || !near(float64(frequency), want) {
			t.Errorf("%g became %s, %s and %s", want, angleText, fluxText, frequencyText)
		}
	})
}

func FuzzParseBeam(f *testing.F) {
	f.Add("1.2arcsec,0.8″,30deg")
	f.Add("2e1 µas")
	f.Fuzz(func(t *testing.T, text string) {
		beam, err := sky.ParseBeam(text)
		if sum := float64(beam.Major + beam.PA/2); err == nil && (beam.Minor <= 0 || beam.Major < beam.Minor || math.IsNaN(sum)) {
			t.Errorf("%q gave %v", text, beam)
		}
	})
}

func ExampleDirection_String() {
	fmt.Println(sky.Direction{RA: 187.70593075 * sky.Degree, Dec: 12.39112331 * sky.Degree, Frame: "ICRS"})
	fmt.Println(sky.Direction{RA: -1e-9 * sky.Degree, Dec: -0.5 * sky.Degree, Frame: "FK4", Equinox: 1950})
	// Output:
	// 12h30m49.4234s +12°23′28.044″ ICRS
	// 00h00m00.0000s -00°30′00.000″ B1950
}
