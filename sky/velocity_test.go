package sky_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
	"pgregory.net/rapid"

	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/sky"
)

// erfaVelocities prints dates, each with the VLA's barycentric velocity by the IAU's routines, and then the Sun's in the LSRK by astropy.
const erfaVelocities = `
import erfa, numpy as np
from astropy.coordinates import ICRS, LSRK, CartesianDifferential as D, CartesianRepresentation as R
from astropy import units as u
for mjd in np.linspace(44000, 66000, 60):
    site = erfa.c2t06a(2400000.5, mjd, 2400000.5, mjd, 0, 0).T @ np.cross([0, 0, 7.292115e-5], [-1601185, -5041977, 3554876])
    print(mjd, *(erfa.epv00(2400000.5, mjd + 69 / 86400)[1]["v"] * erfa.DAU / 86400 + site))
print(*ICRS(R([1, 1, 1] * u.pc, differentials=D([0, 0, 0] * u.m / u.s))).transform_to(LSRK()).velocity.d_xyz.to_value("m/s"))
`

func TestFrameVelocitiesAgreeWithERFA(t *testing.T) {
	printed := bytes.NewReader(testenv.Run(t, testenv.Python(t, "astropy"), "-c", erfaVelocities))
	for i := range 61 {
		var mjd float64
		var want r3.Vec
		frame, sign := sky.LSRK, -1.0
		if i < 60 {
			frame, sign = sky.Topocentric, 1
			_, _ = fmt.Fscan(printed, &mjd)
		}
		_, err := fmt.Fscan(printed, &want.X, &want.Y, &want.Z)
		got, _ := sky.FrameVelocity(frame, mjd, [3]float64{-1601185, -5041977, 3554876})
		if miss := r3.Norm(r3.Sub(r3.Scale(sign, got), want)); err != nil || miss > 6 {
			t.Errorf("%s at %g: %v, want %v, %.1f m/s away (%v)", frame, mjd, got, want, miss, err)
		}
	}
}

func TestTheCommonBeamEnclosesEachAndWastesNothing(t *testing.T) {
	cross := sky.CommonBeam(sky.Beam{Major: 3, Minor: 1, PA: 0.5}, sky.Beam{Major: 2, Minor: 1, PA: 0.5 - math.Pi/2})
	if math.Abs(float64(cross.Major-3))+math.Abs(float64(cross.Minor-2))+math.Abs(float64(cross.PA-0.5)) > 1e-9 {
		t.Errorf("crossed beams give %#v", cross)
	}
	rapid.Check(t, func(t *rapid.T) {
		beams := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) sky.Beam {
			minor := sky.Angle(rapid.Float64Range(1, 2).Draw(t, "minor")) * sky.Milliarcsec
			return sky.Beam{Major: minor * sky.Angle(rapid.Float64Range(1, 5).Draw(t, "ratio")), Minor: minor, PA: sky.Angle(rapid.Float64Range(-2, 2).Draw(t, "pa"))}
		}), 1, 6).Draw(t, "beams")
		radius := func(b sky.Beam, angle float64) float64 {
			sin, cos := math.Sincos(angle - float64(b.PA))
			return 1 / math.Hypot(cos/float64(b.Major), sin/float64(b.Minor))
		}
		common, closest := sky.CommonBeam(beams...), 0.0
		for _, beam := range beams {
			for angle := 0.0; angle < math.Pi; angle += 0.005 {
				closest = max(closest, radius(beam, angle)/radius(common, angle))
			}
		}
		if !(closest > 0.999 && closest < 1+1e-5) {
			t.Fatalf("the beams reach %g of %v", closest, common)
		}
	})
}
