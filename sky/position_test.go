package sky

import (
	"math"
	"testing"
)

func TestPositionsAsPeopleTypeThem(t *testing.T) {
	for text, frame := range map[string]string{
		"12h30m00s,-00d30m36s": "ICRS", "12:30:00.0 −0:30:36 J2000": "J2000", "b1950 12 30 00 -00 30 36": "B1950",
		"187.5,-0.51": "ICRS", "187.5deg, -0.51d": "ICRS", "12H30M,-000.30.36.0": "ICRS", "12h30m00.0000s -00°30′36.000″ ICRS": "ICRS",
	} {
		d, err := ParseDirection(text)
		if err != nil || math.Abs(d.RA.In(Degree)-187.5) > 1e-12 || math.Abs(d.Dec.In(Degree)+0.51) > 1e-12 || d.FrameName() != frame {
			t.Errorf("%q: %v, %v", text, d, err)
		}
	}
	for _, text := range []string{"", "12", "12,91", "25:00:00,0", "12:61:00,0", "1,2,3", "galactic 1 2", "nan,0"} {
		if d, err := ParseDirection(text); err == nil {
			t.Errorf("%q was read as %v", text, d)
		}
	}
}

// The values are astropy's, for FK5 (187.7°, 12.4°).
func TestFramesAgreeWithAstropy(t *testing.T) {
	start := Direction{187.7 * Degree, 12.4 * Degree, "FK5", 2000}
	for name, want := range map[string][2]float64{
		"icrs": {187.6999949178, 12.4000017643}, "fk4": {187.0672948548, 12.6760687512}, "galactic": {283.7471245373, 74.4978915891},
	} {
		frame, _ := NamedFrame(name)
		frame.RA, frame.Dec = Angle(want[0])*Degree, Angle(want[1])*Degree
		there, _ := start.In(frame)
		back, _ := frame.In(start)
		if miss := max(there.Separation(frame), back.Separation(start)); miss > 0.1*Milliarcsec {
			t.Errorf("%s is off by %v", name, miss)
		}
	}
	if _, err := start.In(Direction{Frame: "FK5", Equinox: 1975}); err == nil {
		t.Error("another equinox was converted")
	}
}

func FuzzParseDirection(f *testing.F) {
	f.Add("12h30m49.4s,+12.23.28.0 J2000")
	f.Add("1:2:3 -4deg")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDirection(text)
		if err != nil {
			return
		}
		if again, err := ParseDirection(d.String()); err != nil || !(again.Separation(d) < 2*Milliarcsec) {
			t.Errorf("%v comes back as %v, %v", d, again, err)
		}
	})
}
