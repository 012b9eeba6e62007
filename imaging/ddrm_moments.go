package imaging

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// moments keeps each pixel's mean and spread over samples, by Welford's method.
type moments struct {
	grid          sky.Grid
	n             float64
	mean, squares []float64
}

func newMoments(grid sky.Grid) *moments {
	return &moments{grid: grid, mean: make([]float64, grid.Len()), squares: make([]float64, grid.Len())}
}

func (m *moments) add(sample *sky.Image) {
	m.n++
	share := 1 / m.n
	parallel.Chunks(len(m.mean), 1<<15, func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			off := float64(sample.Pix[i]) - m.mean[i]
			m.mean[i] += off * share
			m.squares[i] += off * off * (1 - share)
		}
	})
}

func (m *moments) average() *sky.Image {
	image := sky.NewImage(m.grid)
	for i, v := range m.mean {
		image.Pix[i] = float32(v)
	}
	return image
}

// errorMap is the half-width about the mean that holds one more Gaussian
// sample 68% of the time. It exceeds the samples' deviation, since two or more
// of them give the mean and the deviation only roughly.
func (m *moments) errorMap() *sky.Image {
	student := distuv.StudentsT{Sigma: 1, Nu: m.n - 1}.Quantile(distuv.UnitNormal.CDF(1))
	scale := student * math.Sqrt((1+1/m.n)/(m.n-1))
	image := sky.NewImage(m.grid)
	for i, v := range m.squares {
		image.Pix[i] = float32(scale * math.Sqrt(v))
	}
	return image
}
