package metrics

import (
	"math"

	"github.com/visage/visage/sky"
)

const ssimWindow = 7 // pixels a side

// moments are sums over pixels of a, b, a² + b² and ab.
type moments struct{ a, b, squares, product float64 }

func (m *moments) add(n moments) {
	m.a, m.b, m.squares, m.product = m.a+n.a, m.b+n.b, m.squares+n.squares, m.product+n.product
}

// SSIM is the structural similarity of Wang et al. (2004), 1 for a perfect
// image, where peak is the range of the truth's values. As in scikit-image, it
// is the mean over all 7 × 7 windows inside the image, with sample variances.
// It is NaN for an image smaller than that.
func SSIM(image, truth *sky.Image, peak float64) float64 {
	mustMatch(image, truth)
	across, down := truth.Width-ssimWindow+1, truth.Height-ssimWindow+1
	if across < 1 || down < 1 {
		return math.NaN()
	}
	const n = ssimWindow * ssimWindow
	c1, c2 := 0.01*0.01*peak*peak, 0.03*0.03*peak*peak
	columns := make([]moments, truth.Width)
	var sum float64
	for top := range down {
		clear(columns)
		for y := top; y < top+ssimWindow; y++ {
			got := image.Row(y)
			for x, want := range truth.Row(y) {
				a, b := float64(got[x]), float64(want)
				columns[x].add(moments{a, b, a*a + b*b, a * b})
			}
		}
		for left := range across {
			var m moments
			for _, column := range columns[left : left+ssimWindow] {
				m.add(column)
			}
			a, b := m.a/n, m.b/n
			variances, covariance := (m.squares-n*(a*a+b*b))/(n-1), (m.product-n*a*b)/(n-1)
			sum += (2*a*b + c1) * (2*covariance + c2) / ((a*a + b*b + c1) * (variances + c2))
		}
	}
	return sum / float64(across*down)
}
