package diffusion

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
)

// Measurement is a number found from random draws, beside its closed form.
type Measurement struct {
	Measured float64 `json:"measured"`
	Expected float64 `json:"expected"`
}

// MeanError is the rms of mean/√ᾱₜ − x₀, for the mean of some copies of xₜ.
type MeanError struct {
	Copies  int         `json:"copies"`
	Plain   Measurement `json:"plain"`   // falls as σ/√M
	Clipped Measurement `json:"clipped"` // with each copy clipped to [0, 1]: stops at the bias
}

// Copies is what many draws of the forward process show at one timestep.
type Copies struct {
	Timestep int     `json:"timestep"`
	Sigma    float64 `json:"sigma"`
	// Errors are for 1, 2, 4, ... copies, and last for all.
	Errors []MeanError `json:"errors"`
	// Shrinkage is the least-squares slope of the mean against x₀: √ᾱₜ. The
	// noise leaves it a standard error of ShrinkageError.
	Shrinkage      Measurement `json:"shrinkage"`
	ShrinkageError float64     `json:"shrinkage_error"`
	// ClipBias is what clipping each copy to [0, 1] adds to the mean pixel.
	ClipBias Measurement `json:"clip_bias"`

	First       *sky.Image `json:"-"` // one copy
	Mean        *sky.Image `json:"-"` // of all copies, over √ᾱₜ
	ClippedMean *sky.Image `json:"-"` // the same, of clipped copies
}

// DrawCopies draws xₜ the given number of times from a finite image whose peak
// is 1, and measures their mean. The result depends on the seed, not on the threads.
func DrawCopies(ctx context.Context, clean *sky.Image, t, copies int, seed uint64) (*Copies, error) {
	if t < 1 || t > Timesteps || copies < 1 {
		return nil, fmt.Errorf("cannot draw %d copies at timestep %d; ask for 1 or more, at 1 to %d", copies, t, Timesteps)
	}
	c := &Copies{Timestep: t, Sigma: Sigma(t), First: sky.NewImage(clean.Grid), Mean: sky.NewImage(clean.Grid), ClippedMean: sky.NewImage(clean.Grid)}
	var counts []int
	for count := 1; count < copies; count *= 2 {
		counts = append(counts, count)
	}
	counts = append(counts, copies)
	rows := make([][]squaredErrors, clean.Height)
	parallel.For(clean.Height, func(_, y int) {
		rows[y] = c.drawRow(ctx, clean, y, counts, rand.New(rand.NewPCG(device.Key(seed, t, y), 0)))
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c.measure(clean, counts, rows)
	return c, nil
}

// squaredErrors are sums over pixels, for one number of copies.
type squaredErrors struct{ plain, clipped float64 }

// drawRow fills row y of c's images, and returns its errors at each of counts.
func (c *Copies) drawRow(ctx context.Context, clean *sky.Image, y int, counts []int, random *rand.Rand) []squaredErrors {
	row := &sky.Image{Grid: sky.Grid{Width: clean.Width, Height: 1}, Pix: clean.Row(y)}
	sums, clippedSums := make([]float64, row.Width), make([]float64, row.Width)
	means, clippedMeans := c.Mean.Row(y), c.ClippedMean.Row(y)
	squares := make([]squaredErrors, len(counts))
	drawn := 0
	for i, count := range counts {
		for ; drawn < count; drawn++ {
			if ctx.Err() != nil {
				return nil
			}
			noisy := Diffuse(row, c.Timestep, random).Pix
			if drawn == 0 {
				copy(c.First.Row(y), noisy)
			}
			for x, v := range noisy {
				sums[x] += float64(v)
				clippedSums[x] += float64(min(max(v, 0), 1))
			}
		}
		scale := 1 / (float64(count) * math.Sqrt(AlphaBar(c.Timestep)))
		for x, v := range row.Pix {
			means[x], clippedMeans[x] = float32(scale*sums[x]), float32(scale*clippedSums[x])
			squares[i].plain += square(float64(means[x] - v))
			squares[i].clipped += square(float64(clippedMeans[x] - v))
		}
	}
	return squares
}

// measure sets c's numbers from its images and the rows' errors.
func (c *Copies) measure(clean *sky.Image, counts []int, rows [][]squaredErrors) {
	signal, noise := math.Sqrt(AlphaBar(c.Timestep)), math.Sqrt(1-AlphaBar(c.Timestep))
	pixels := float64(clean.Len())
	var power, overlap, squaredBias, clippedVariance float64
	for i, v := range clean.Pix {
		x := float64(v)
		power, overlap = power+x*x, overlap+x*float64(c.Mean.Pix[i])
		mean, variance := clippedMoments(signal*x, noise)
		squaredBias += square(mean-signal*x) / pixels
		clippedVariance += variance / pixels
		c.ClipBias.Expected += (mean - signal*x) / pixels
		c.ClipBias.Measured += signal * (float64(c.ClippedMean.Pix[i]) - x) / pixels
	}
	c.Shrinkage = Measurement{signal * overlap / power, signal}
	c.ShrinkageError = noise / math.Sqrt(float64(counts[len(counts)-1])*power)
	for i, count := range counts {
		var plain, clipped float64
		for _, row := range rows {
			plain, clipped = plain+row[i].plain, clipped+row[i].clipped
		}
		c.Errors = append(c.Errors, MeanError{
			Copies:  count,
			Plain:   Measurement{math.Sqrt(plain / pixels), c.Sigma / math.Sqrt(float64(count))},
			Clipped: Measurement{math.Sqrt(clipped / pixels), math.Sqrt(squaredBias+clippedVariance/float64(count)) / signal},
		})
	}
}

// clippedMoments are those of a normal variable that is clipped to [0, 1].
func clippedMoments(centre, deviation float64) (mean, variance float64) {
	normal := distuv.UnitNormal
	lo, hi := -centre/deviation, (1-centre)/deviation
	within, above := normal.CDF(hi)-normal.CDF(lo), normal.Survival(hi)
	mean = centre*within + deviation*(normal.Prob(lo)-normal.Prob(hi)) + above
	second := (square(centre)+square(deviation))*within + deviation*(centre*normal.Prob(lo)-(centre+1)*normal.Prob(hi)) + above
	return mean, max(0, second-square(mean))
}

func square(v float64) float64 { return v * v }
