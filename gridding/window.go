package gridding

import (
	"math"
	"math/cmplx"
)

// The supports that kernels exist for, in cells.
const (
	minSupport = 3
	maxSupport = 8
)

// window is the Kaiser-Bessel function that spreads a sample over the cells of
// an oversampled grid.
type window struct {
	support      int
	oversampling float64
	beta, peak   float64
}

// newWindow takes its shape from Beatty, Nishimura & Pauly (2005), equation 5.
func newWindow(support int, oversampling float64) window {
	width := float64(support) * (1 - 0.5/oversampling)
	beta := math.Pi * math.Sqrt(width*width-0.8)
	return window{support: support, oversampling: oversampling, beta: beta, peak: besselI0(beta * beta)}
}

// besselI0 returns I₀(x), given x².
func besselI0(square float64) float64 {
	sum, term := 1.0, 1.0
	for k := 1.0; term > 1e-12*sum; k++ {
		term *= square / (4 * k * k)
		sum += term
	}
	return sum
}

// offset is how many cells tap j lies past a sample at t, from −½ to ½.
func (w window) offset(j int, t float64) float64 { return float64(j) - float64(w.support-1)/2 - t }

// at is the window's value at an offset in cells.
func (w window) at(offset float64) float64 {
	x := 2 * offset / float64(w.support)
	return besselI0(w.beta*w.beta*(1-x*x)) / w.peak
}

// correction is the reciprocal of the window's transform, at x cycles per cell.
func (w window) correction(x float64) float64 {
	x *= math.Pi * float64(w.support)
	root := math.Sqrt(w.beta*w.beta - x*x)
	return root * w.peak / (float64(w.support) * math.Sinh(root))
}

// gain is how much more the correction amplifies the image's edge than its centre.
func (w window) gain() float64 { return w.correction(0.5/w.oversampling) / w.correction(0) }

// aliasing bounds a window's rms error at the worst pixel. The exponent is
// Barnett's (2021); the factor is fitted, and a test holds it to the true error.
func aliasing(support int, oversampling float64) float64 {
	guard := 1 - 1/oversampling
	return 1.25 * float64(support+3) * math.Pow(guard, 0.6) * math.Exp(-math.Pi*float64(support)*math.Sqrt(guard))
}

// leastOversampling returns what a support needs to keep aliasing within a
// tolerance, or false if that is too much to be of use.
func leastOversampling(support int, tolerance float64) (float64, bool) {
	const least, most = 1.25, 3
	// Solve for √guard by iteration from above, so as to err on the safe side.
	level, root := math.Log(1.25*float64(support+3)/tolerance), 1.0
	for range 4 {
		root = (level + 1.2*math.Log(root)) / (math.Pi * float64(support))
	}
	if root*root > 1-1.0/most {
		return 0, false
	}
	return max(least, 1/(1-root*root)), true
}

// tapTerms is the number of terms in a tap's polynomial.
const tapTerms = 10

// tapPolynomials returns the coefficients in t, highest first, of the first
// half of the taps. Tap support−1−j at t is tap j at −t.
func (w window) tapPolynomials() []float32 {
	var table []float32
	for j := range (w.support + 1) / 2 {
		table = append(table, w.tapPolynomial(j)...)
	}
	return table
}

func (w window) tapPolynomial(j int) (coefficients []float32) {
	for _, c := range fitPolynomial(tapTerms, func(t float64) complex128 { return complex(w.at(w.offset(j, t)), 0) }) {
		coefficients = append(coefficients, float32(real(c)))
	}
	return coefficients
}

// fitPolynomial interpolates f at the Chebyshev nodes of [−½, ½], and returns
// the coefficients, highest first.
func fitPolynomial(terms int, f func(t float64) complex128) []complex128 {
	nodes, differences := make([]complex128, terms), make([]complex128, terms)
	for i := range nodes {
		t := chebyshevNode(i, terms)
		nodes[i], differences[i] = complex(t, 0), f(t)
	}
	for order := 1; order < terms; order++ {
		for i := terms - 1; i >= order; i-- {
			differences[i] = (differences[i] - differences[i-1]) / (nodes[i] - nodes[i-order])
		}
	}
	// Multiply out Newton's form from the inside.
	coefficients := make([]complex128, terms)
	for degree := range terms {
		i := terms - 1 - degree
		coefficients[degree] = differences[i]
		for k := degree; k > 0; k-- {
			coefficients[k] -= nodes[i] * coefficients[k-1]
		}
	}
	return coefficients
}

// chebyshevNode is the i-th of n in [−½, ½], in rising order.
func chebyshevNode(i, n int) float64 { return -0.5 * math.Cos(math.Pi*(float64(i)+0.5)/float64(n)) }

// turn returns exp(2πi·turns).
func turn(turns float64) complex128 { return cmplx.Rect(1, 2*math.Pi*turns) }
