package metrics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Calibration tests error bars against the truth. Its values come in groups,
// such as the pixels of one image, whose errors need not be independent.
type Calibration struct {
	draws  Draws
	groups [][]Estimate
	// Ranks counts the values by how many of the samples lie below the truth. A
	// true posterior makes it flat, a narrow one a U, and a biased one a slope.
	Ranks []int
}

// NewCalibration prepares for values that each come from such draws.
func NewCalibration(d Draws) *Calibration {
	return &Calibration{draws: d, Ranks: make([]int, d.Samples+1)}
}

// Estimate is a value with its error bar, beside the truth.
type Estimate struct {
	Miss  float64 // the value minus the truth
	Error float64 // the half-width that should hold the truth 68% of the time
	Rank  int     // the number of samples below the truth
}

// Add takes one group, which may be empty. VarianceRatio sums over groups, so
// their units should make them alike, as the noise does.
func (c *Calibration) Add(group ...Estimate) {
	if len(group) > 0 {
		c.groups = append(c.groups, slices.Clone(group))
	}
	for _, e := range group {
		c.Ranks[e.Rank]++
	}
}

// Count is the number of values.
func (c *Calibration) Count() (n int) {
	for _, group := range c.groups {
		n += len(group)
	}
	return n
}

// Coverage is the share of the truths that lie in the interval of this
// probability. For OneSigma that is ± the error; others follow from Student's t.
func (c *Calibration) Coverage(probability float64) (share, standardError float64) {
	widen := c.draws.Student(probability) / c.draws.Student(OneSigma)
	return c.ratio(func(e Estimate) (held, all float64) {
		if math.Abs(e.Miss) <= widen*e.Error {
			held = 1
		}
		return held, 1
	})
}

// VarianceRatio is the sum of the squared misses over that of their predicted
// variances. It is 1 for a true posterior of any shape, and 4 for errors of half the size.
func (c *Calibration) VarianceRatio() (ratio, standardError float64) {
	student := c.draws.Student(OneSigma)
	return c.ratio(func(e Estimate) (squared, predicted float64) {
		return e.Miss * e.Miss, e.Error * e.Error / (student * student)
	})
}

// ratio divides two sums over all values. Its error comes from the scatter
// among the groups, and is NaN for fewer than two.
func (c *Calibration) ratio(terms func(Estimate) (above, below float64)) (ratio, standardError float64) {
	above, below := make([]float64, len(c.groups)), make([]float64, len(c.groups))
	for i, group := range c.groups {
		for _, e := range group {
			a, b := terms(e)
			above[i], below[i] = above[i]+a, below[i]+b
		}
	}
	total, n := floats.Sum(below), float64(len(c.groups))
	ratio = floats.Sum(above) / total
	if n < 2 {
		return ratio, math.NaN()
	}
	floats.AddScaled(above, -ratio, below)
	return ratio, floats.Norm(above, 2) * math.Sqrt(n/(n-1)) / total
}
