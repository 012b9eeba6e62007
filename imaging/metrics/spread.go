package metrics

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// OneSigma is the share of a Gaussian within one deviation of its mean: 68%.
var OneSigma = math.Erf(1 / math.Sqrt2)

// Draws says how a posterior's mean and spread were estimated.
type Draws struct {
	Samples int
	// MeanGiven is true if the mean was computed apart from the samples, and
	// false if it is their average.
	MeanGiven bool
}

// Variance turns the samples' sum of squared distances from the mean into the
// expected squared distance of one more sample, such as the truth.
func (d Draws) Variance(squares float64) float64 {
	n := float64(d.Samples)
	if d.MeanGiven {
		return squares / n
	}
	// The average has an error of its own, and lies closer to its samples than to another.
	return squares * (1 + 1/n) / (n - 1)
}

// Student is the half-width, over the root of Variance, that holds one more
// Gaussian sample with this probability. It is wider than the Gaussian's own,
// since a few samples give the variance only roughly.
func (d Draws) Student(probability float64) float64 {
	freedom := float64(d.Samples - 1)
	if d.MeanGiven {
		freedom++
	}
	return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile((1 + probability) / 2)
}
