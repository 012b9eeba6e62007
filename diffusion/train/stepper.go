package train

import (
	"errors"
	"math"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
)

const (
	beta1, beta2 = 0.9, 0.99
	gradientClip = 0.05 // on the norm of the mean loss's gradient
	// averageSpan is the share of the steps so far that the moving average spans.
	averageSpan = 0.02
)

// A course gives a stepper its batches, and adds their losses to lossSum.
type course interface {
	// teach takes the next step.
	teach() error
	// examine runs the validation batches, and returns their number.
	examine() (int, error)
	close()
}

// stepper holds a run on a device.
type stepper struct {
	device.Arena
	state   *State
	lesson  unet.Lesson
	adam    device.AdamState
	keys    device.Buffer
	rates   device.Buffer  // Adam's Rate and AverageRate
	lossSum device.Buffer  // for each place in the batch, since the last fetch
	fetched int            // the step of that fetch
	addLoss func()         // the passes over the uploaded batch, which add to lossSum
	program device.Program // those, and Adam
}

func newStepper(d device.Device, s *State) (*stepper, error) {
	r := s.Recipe
	t := &stepper{Arena: device.Arena{Device: d}, state: s, fetched: s.Step}
	shape := device.Shape{Batch: r.Batch, Height: r.Crop, Width: r.Crop}
	t.keys, t.rates, t.lossSum = t.Floats(2*r.Batch), t.Floats(2), t.Floats(r.Batch)
	t.adam = device.AdamState{
		Weights: t.From(s.weights), Gradient: t.Floats(len(s.weights)),
		Mean: t.From(s.mean), Square: t.From(s.square), Average: t.From(s.average),
		SquaredNorm: t.Floats(1), Rate: t.rates.Slice(0, 1), AverageRate: t.rates.Slice(1, 2),
	}
	t.lesson = unet.Lesson{
		Shape: shape, Noisy: t.Floats(shape.Len()), Clean: t.Floats(shape.Len()),
		Weights: t.adam.Weights, Gradient: t.adam.Gradient, Loss: t.Floats(r.Batch),
	}
	if r.Conditional {
		t.lesson.Guidance = unet.NewGuidance(&t.Arena, shape)
		t.lesson.Importance, t.lesson.Mean, t.lesson.Deviation = t.Floats(shape.Len()), t.Floats(shape.Len()), t.Floats(shape.Len())
	}
	backpropagate, err := r.architecture().Backpropagation(&t.Arena, t.lesson)
	if err != nil {
		return t, err
	}
	settings := device.AdamSettings{GradientScale: 1 / float32(shape.Len()), Clip: gradientClip, Beta1: beta1, Beta2: beta2, Epsilon: 1e-10}
	t.addLoss = func() {
		d.Noise(t.lesson.Noisy, t.keys)
		d.Combine(t.lesson.Noisy, r.Batch, device.Term{Gain: 1, X: t.lesson.Noisy}, device.Term{Gain: 1, X: t.lesson.Clean})
		backpropagate()
		d.Combine(t.lossSum, 1, device.Term{Gain: 1, X: t.lossSum}, device.Term{Gain: 1, X: t.lesson.Loss})
	}
	if r.Conditional { // its course makes the inputs and keeps the score
		t.addLoss = backpropagate
	}
	t.program = t.Record(func() {
		t.addLoss()
		d.Dot(t.adam.SquaredNorm, t.adam.Gradient, t.adam.Gradient)
		d.Adam(t.adam, settings)
	})
	return t, t.Err()
}

// learn takes a step on the uploaded batch, without waiting for the device.
func (t *stepper) learn() {
	count := float64(t.state.Step + 1)
	unbias := math.Sqrt(1-math.Pow(beta2, count)) / (1 - math.Pow(beta1, count))
	t.Device.Upload(t.rates, []float32{float32(t.state.Recipe.rate(t.state.Step) * unbias), float32(min(1, 1/(averageSpan*count)))})
	t.program.Run()
	t.state.Step++
}

func (t *stepper) upload(b *batch) {
	t.Device.Upload(t.keys, b.keys)
	t.Device.Upload(t.lesson.Clean, b.clean)
}

// fetch brings the state up to date with the device.
func (t *stepper) fetch() error {
	s, d := t.state, t.Device
	err := errors.Join(d.Download(s.weights, t.adam.Weights), d.Download(s.mean, t.adam.Mean),
		d.Download(s.square, t.adam.Square), d.Download(s.average, t.adam.Average))
	if err != nil || s.Step == t.fetched {
		return err
	}
	sum, err := t.takeLoss()
	if err != nil {
		return err
	}
	earlier := t.fetched % s.Recipe.historyInterval() // steps that s.Loss already averages
	s.Loss = (float64(earlier)*s.Loss + sum) / float64(earlier+s.Step-t.fetched)
	t.fetched = s.Step
	return nil
}

// takeLoss empties lossSum, and returns the sum of its batches' mean losses.
func (t *stepper) takeLoss() (float64, error) {
	losses := make([]float32, t.lossSum.Len)
	if err := t.Device.Download(losses, t.lossSum); err != nil {
		return 0, err
	}
	var sum float64
	for _, loss := range losses {
		sum += float64(loss)
	}
	if !(sum <= math.MaxFloat32) {
		return 0, errors.New("training diverged; start again with a lower rate")
	}
	clear(losses)
	t.Device.Upload(t.lossSum, losses)
	return sum / float64(t.lesson.Shape.Len()), nil
}
