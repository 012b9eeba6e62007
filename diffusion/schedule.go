package diffusion

import (
	"fmt"
	"math"
)

// Schedule is the spacing of a sampler's noise levels.
type Schedule string

const (
	// Geometric levels fall by a constant factor, so each decade of brightness
	// gets as many steps.
	Geometric Schedule = "geometric"
	// Cosine levels are those of evenly spaced timesteps of the forward
	// process, whose σ is the tangent of an angle that grows with t.
	Cosine Schedule = "cosine"
)

// Levels returns n ≥ 2 noise levels that fall from first to last. For Cosine,
// first is the unit of the forward process's σ.
func (s Schedule) Levels(first, last float64, n int) ([]float64, error) {
	if n < 2 {
		return nil, fmt.Errorf("a schedule cannot have %d levels; ask for 2 or more", n)
	}
	levels := make([]float64, n)
	for i := range levels {
		share := float64(i) / float64(n-1)
		switch s {
		case Geometric:
			levels[i] = first * math.Pow(last/first, share)
		case Cosine:
			levels[i] = first * math.Tan((1-share)*math.Pi/4+share*math.Atan(last/first))
		default:
			return nil, fmt.Errorf("the schedule %q is unknown; use %s or %s", s, Geometric, Cosine)
		}
	}
	return levels, nil
}
