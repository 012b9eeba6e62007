package condition

import "github.com/visage/visage/internal/device"

const (
	// Stiffest bounds S²H, beyond which float32's errors make H indefinite.
	Stiffest = 1e5
	// iterations of conjugate gradients; the next step takes up what they leave.
	iterations = 8
)

type term = device.Term

// Solver moves a batch of images towards the data. With S a diagonal, the move
// (H + S⁻²)⁻¹ρ is S·U, where (SHS + 1)U = Sρ.
type Solver struct {
	U          device.Buffer
	Iterations int

	device                    device.Device
	batch                     int
	residual, direction, bent device.Buffer

	// A number for each item.
	norms     [2]device.Buffer // of the residual, before and after an iteration
	curvature device.Buffer
}

// NewSolver allocates a solver for batches of shape s.
func NewSolver(a *device.Arena, s device.Shape) *Solver {
	return &Solver{
		device: a.Device, batch: s.Batch, Iterations: iterations,
		U: a.Floats(s.Len()), residual: a.Floats(s.Len()), direction: a.Floats(s.Len()), bent: a.Floats(s.Len()),
		norms: [2]device.Buffer{a.Floats(s.Batch), a.Floats(s.Batch)}, curvature: a.Floats(s.Batch),
	}
}

// Solve finds U by conjugate gradients, given H, S and the misfit ρ, which may be U.
func (s *Solver) Solve(normal device.Filter, spread, misfit device.Buffer) {
	d, before, after := s.device, s.norms[0], s.norms[1]
	d.Combine(s.residual, s.batch, term{Gain: 1, X: misfit, Y: spread})
	d.Combine(s.direction, s.batch, term{Gain: 1, X: s.residual})
	d.Dot(before, s.residual, s.residual)
	for i := range s.Iterations {
		normal.Apply(s.bent, s.direction, spread, s.direction)
		d.Dot(s.curvature, s.direction, s.bent)
		advance := []term{{Gain: 1, Num: before, Den: s.curvature, X: s.direction}, {Gain: 1, X: s.U}}
		d.Combine(s.U, s.batch, advance[:min(i+1, 2)]...) // U starts from zero
		if i == s.Iterations-1 {
			return
		}
		d.Combine(s.residual, s.batch, term{Gain: 1, X: s.residual}, term{Gain: -1, Num: before, Den: s.curvature, X: s.bent})
		d.Dot(after, s.residual, s.residual)
		d.Combine(s.direction, s.batch, term{Gain: 1, X: s.residual}, term{Gain: 1, Num: after, Den: before, X: s.direction})
		before, after = after, before
	}
}
