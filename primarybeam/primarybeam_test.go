package primarybeam_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/visage/visage/internal/mosaictest"
	"github.com/visage/visage/primarybeam"
	"github.com/visage/visage/sky"
)

func ExampleNewPattern() {
	beam := primarybeam.NewPattern(primarybeam.ALMA12m, primarybeam.ALMA12m, 230e9)
	fmt.Printf("%.1f″ wide, and %.2f at 10″ from the axis\n", 2*beam.Radius(0.5).In(sky.Arcsec), beam.At(10*sky.Arcsec))
	// Output: 25.8″ wide, and 0.67 at 10″ from the axis
}

func TestALMAIsTheSumOverItsAperture(t *testing.T) {
	dishes := map[float64]primarybeam.Dish{12: primarybeam.ALMA12m, 7: primarybeam.ALMA7m}
	for _, pair := range [][2]float64{{12, 12}, {7, 7}, {12, 7}} {
		pattern := primarybeam.NewPattern(dishes[pair[0]], dishes[pair[1]], 345e9)
		for offset := sky.Angle(0); offset < 0.98*pattern.Radius(0); offset += sky.Arcsec / 3 {
			want := mosaictest.ALMAVoltage(pair[0], 345e9, float64(offset)) * mosaictest.ALMAVoltage(pair[1], 345e9, float64(offset))
			if got := pattern.At(offset); !(math.Abs(got-want) < 1e-4) {
				t.Fatalf("%v m at %v: %g, want %g", pair, offset, got, want)
			}
		}
		if edge := pattern.Radius(0); pattern.At(0.98*edge) > 0.01 || pattern.At(1.001*edge) != 0 {
			t.Errorf("%v m: the lobe ends at %v", pair, edge)
		}
	}
}

// The observatories' rules of thumb: 1.13 λ/D for ALMA, and 42′ or 45′ at 1 GHz for the VLA.
func TestWidthsAreThosePublished(t *testing.T) {
	check := func(dish primarybeam.Dish, hertz, atOneGHz, tolerance float64) {
		pattern := primarybeam.NewPattern(dish, dish, hertz)
		if ratio := 2 * pattern.Radius(0.5).In(sky.Arcmin) * hertz / 1e9 / atOneGHz; !(math.Abs(ratio-1) < tolerance) {
			t.Errorf("%s at %g Hz is %.3f times as wide as it should be", dish, hertz, ratio)
		}
		if edge := pattern.Radius(0); hertz > 0.5e9 && pattern.At(0.98*edge) > 0.06 || edge > 3.2*pattern.Radius(0.5) {
			t.Errorf("%s at %g Hz ends at %v, on %g", dish, hertz, edge, pattern.At(0.98*edge))
		}
	}
	almaWidth := func(diameter float64) float64 { return sky.Angle(1.13 * 0.2998 / diameter).In(sky.Arcmin) }
	check(primarybeam.ALMA12m, 100e9, almaWidth(12), 0.025)
	check(primarybeam.ALMA7m, 700e9, almaWidth(7), 0.025)
	check(primarybeam.Gaussian(57*sky.Arcmin, 1.5e9), 0.9e9, 85.5, 1e-4)
	for hertz := 1e9; hertz < 50e9; hertz *= 1.02 {
		check(primarybeam.EVLA, hertz, 42, 0.04)
		check(primarybeam.VLA, hertz, 44, 0.05)
	}
	for hertz := 230e6; hertz < 480e6; hertz *= 1.02 {
		check(primarybeam.EVLA, hertz, 50, 0.07)
		check(primarybeam.VLA, hertz, 50, 0.07)
	}
}

func TestMeanWeighsItsPatterns(t *testing.T) {
	low, high := primarybeam.NewPattern(primarybeam.EVLA, primarybeam.EVLA, 1e9), primarybeam.NewPattern(primarybeam.EVLA, primarybeam.EVLA, 2e9)
	mean := primarybeam.Mean([]primarybeam.Pattern{high, low}, []float64{1, 3})
	for offset := sky.Angle(0); offset < sky.Degree; offset += sky.Arcmin {
		if got, want := mean.At(offset), (high.At(offset)+3*low.At(offset))/4; !(math.Abs(got-want) < 5e-4) {
			t.Errorf("at %v: %g, want %g", offset, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{" ALMA-7m", "none", "57 arcmin @ 1.5GHz", "1deg@", "0@1GHz", "12m", "1e300deg@1Hz"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		dish, err := primarybeam.Parse(text)
		if err != nil || dish == primarybeam.None {
			return
		}
		pattern := primarybeam.NewPattern(dish, dish, 1e9)
		if again, err := primarybeam.Parse(string(dish)); again != dish || pattern.At(0) != 1 || !(math.Abs(pattern.At(pattern.Radius(0.5))-0.5) < 1e-6) {
			t.Errorf("%q is %q, then %q: %v", text, dish, again, err)
		}
	})
}
