package diffusion

import (
	"context"
	"math"

	"github.com/visage/visage/internal/device"
)

const (
	// An estimate has settled once a round moves it by less than this share of its deviation.
	settled = 0.1
	// momentum is the share of a round's move that is added before the next,
	// from the round numbered firstPushed on.
	momentum, firstPushed = 0.8, 2
	// leak is how many deviations each round takes off the estimate, before its stages.
	leak = 1.2
	// An estimate is taken to have up to roundsLeft moves like its last one to go, but
	// no more than mostLeft times its deviation.
	roundsLeft, mostLeft = 5, 1
)

// settle takes rounds of stages, one in each mirror, until the estimate stops
// moving or there is no room for another before stage number limit. It leaves
// in drift about how far the estimate would still go.
//
// Emission that the coverage hardly sees creeps into place, by about the same
// move in each round, so the rounds have Nesterov's momentum. Smooth emission
// that it does not see at all could grow without end, so they also leak: the
// data bring back only what they hold.
func (e *search) settle(ctx context.Context, limit int, drift device.Buffer) error {
	last, velocity, sums := e.batch(), e.batch(), scalars{e.Floats(3)}
	if err := e.Err(); err != nil {
		return err
	}
	before := 1.0 // the last round's move
	for round := 0; e.stage+mirrors <= limit; round++ {
		e.combine(drift, term{Gain: 1, X: e.Mean})
		e.leaking = e.stage > 0
		if err := e.run(ctx, e.stage+mirrors, math.MaxInt); err != nil {
			return err
		}
		e.combine(drift, term{Gain: 1, X: e.Mean}, term{Gain: -1, X: drift})
		e.combine(velocity, term{Gain: 1, X: e.Mean}, term{Gain: -1, X: last})
		e.combine(last, term{Gain: 1, X: e.Mean})
		e.Device.Dot(sums.at(0), drift, drift)
		e.Device.Dot(sums.at(1), e.Deviation, e.Deviation)
		e.Device.Dot(sums.at(2), drift, velocity)
		var found [3]float32
		if err := e.Device.Download(found[:], sums.Buffer); err != nil {
			return err
		}
		moved, onward := math.Sqrt(float64(found[0])/max(float64(found[1]), math.SmallestNonzeroFloat32)), found[2] > 0
		left := min(roundsLeft, mostLeft/moved)
		if e.start != nil { // a short search has little momentum, so its moves shrink geometrically
			left = min(left, moved/max(before-moved, math.SmallestNonzeroFloat32))
		}
		e.combine(drift, term{Gain: float32(left), X: drift})
		before = moved
		if moved <= settled {
			return nil
		}
		if round >= firstPushed && onward && e.stage+mirrors <= limit {
			e.combine(e.Mean, term{Gain: 1, X: e.Mean}, term{Gain: momentum, X: velocity})
		}
	}
	return nil
}
