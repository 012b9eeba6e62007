package clean

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/visage/visage/sky"
)

const (
	lobeLevel     = 0.35
	lobeRays      = 72 // over half a turn, since a PSF is symmetric
	samplesPerRay = 16
	fitSteps      = 8
	lanczosRadius = 4
)

// lobeSample is a value of the PSF, east and north of its peak in cells.
type lobeSample struct{ east, north, value, area float64 }

// FitBeam fits a Gaussian to a PSF's main lobe above 0.35. The PSF must peak at
// 1 on its centre pixel. The lobe is interpolated, so the fit does not depend
// on the cell. An axis along which the PSF never falls is as long as the image.
func FitBeam(psf *sky.Image) sky.Beam {
	lobe := mainLobe(psf)
	// The Gaussian is exp(−(a·east² + 2b·east·north + c·north²)). Each step is
	// one of Gauss-Newton, the first from the logarithm of the values.
	form := mat.NewVecDense(3, nil)
	terms, target := mat.NewDense(len(lobe), 3, nil), mat.NewVecDense(len(lobe), nil)
	for step := range fitSteps {
		for i, s := range lobe {
			powers := [3]float64{s.east * s.east, 2 * s.east * s.north, s.north * s.north}
			exponent := -math.Log(s.value)
			if step > 0 {
				exponent = form.AtVec(0)*powers[0] + form.AtVec(1)*powers[1] + form.AtVec(2)*powers[2]
			}
			fitted := math.Exp(-exponent)
			weight := fitted * math.Sqrt(s.area)
			for k, power := range powers {
				terms.Set(i, k, weight*power)
			}
			target.SetVec(i, weight*(exponent+1-s.value/fitted))
		}
		if form.SolveVec(terms, target) != nil {
			break
		}
	}
	a, b, c := form.AtVec(0), form.AtVec(1), form.AtVec(2)
	mean, spread := (a+c)/2, math.Hypot((a-c)/2, b)
	width := func(curvature float64) sky.Angle {
		cells := min(math.Sqrt(4*math.Ln2/max(0, curvature)), float64(max(psf.Width, psf.Height)))
		return sky.Angle(cells) * psf.Cell
	}
	return sky.Beam{Major: width(mean - spread), Minor: width(mean + spread), PA: sky.Angle(math.Atan2(-2*b, a-c) / 2)}
}

// mainLobe samples rays from the peak, each until the PSF is below lobeLevel
// or rises to a sidelobe.
func mainLobe(psf *sky.Image) []lobeSample {
	var lobe []lobeSample
	limit := max(1, float64(min(psf.Width, psf.Height)/2-lanczosRadius))
	for ray := range lobeRays {
		east, north := math.Sincos(math.Pi * float64(ray) / lobeRays)
		at := func(r float64) float64 { return interpolate(psf, -r*east, r*north) }
		edge, lowest := 0.2, 1.0
		for ; edge < limit; edge *= 1.1 {
			value := at(edge * 1.1)
			if value < lobeLevel {
				above := at(edge)
				edge *= 1 + 0.1*max(0, above-lobeLevel)/(max(above, lobeLevel)-value)
				break
			}
			if value > lowest+0.02 { // more than the ripple of interpolation
				break
			}
			lowest = min(lowest, value)
		}
		for i := range samplesPerRay {
			r := edge * (float64(i) + 0.5) / samplesPerRay
			lobe = append(lobe, lobeSample{r * east, r * north, max(lobeLevel/2, at(r)), r * edge})
		}
	}
	return lobe
}

// interpolate returns an image's value (dx, dy) pixels from its centre.
func interpolate(m *sky.Image, dx, dy float64) (value float64) {
	left, across := lanczos(float64(m.Width/2) + dx)
	top, down := lanczos(float64(m.Height/2) + dy)
	for y := max(0, top); y < min(m.Height, top+len(down)); y++ {
		for x := max(0, left); x < min(m.Width, left+len(across)); x++ {
			value += down[y-top] * across[x-left] * float64(m.At(x, y))
		}
	}
	return value
}

// lanczos returns weights, with a sum of 1, for the pixels from first on.
func lanczos(position float64) (first int, weights [2 * lanczosRadius]float64) {
	first = int(math.Floor(position)) - lanczosRadius + 1
	var total float64
	for i := range weights {
		weights[i] = 1
		if z := math.Pi * (position - float64(first+i)); z != 0 {
			weights[i] = lanczosRadius * math.Sin(z) * math.Sin(z/lanczosRadius) / (z * z)
		}
		total += weights[i]
	}
	for i := range weights {
		weights[i] /= total
	}
	return first, weights
}
