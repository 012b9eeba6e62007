package cuda

import (
	"math"
	"testing"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
)

// relativeError is ‖got − want‖/‖want‖.
func relativeError(got, want []float32) float64 {
	var errors, squares float64
	for i, w := range want {
		errors, squares = errors+math.Pow(float64(got[i]-w), 2), squares+float64(w)*float64(w)
	}
	return math.Sqrt(errors / squares)
}

func TestNetworkAgreesWithCPU(t *testing.T) {
	g := openGPU(t)
	architecture := unet.Architecture{Widths: []int{32, 64, 96, 128}, Blocks: []int{1, 1, 1, 1}}
	shape := device.Shape{Batch: 8, Height: 96, Width: 112}
	if g.name == "emulated GPU" {
		architecture = unet.Architecture{Widths: []int{16, 16}, Blocks: []int{1, 1}}
		shape = device.Shape{Batch: 2, Height: 20, Width: 36}
	}
	model := unet.NewModel(architecture, 1)
	clean, noisy := uniform(shape.Len(), 1), uniform(shape.Len(), 2)
	for i := range clean {
		clean[i] = float32(30 * math.Pow(float64(clean[i]), 8))
		noisy[i] = clean[i] + 2*noisy[i]
	}
	results := func(d device.Device) map[string][]float32 {
		arena := &device.Arena{Device: d}
		defer arena.Free()
		lesson := unet.Lesson{
			Shape: shape, Noisy: arena.From(noisy), Clean: arena.From(clean),
			Weights: arena.From(model.Weights), Gradient: arena.Floats(len(model.Weights)), Loss: arena.Floats(shape.Batch),
		}
		mean, deviation := arena.Floats(shape.Len()), arena.Floats(shape.Len())
		denoise := model.Denoiser(arena, shape, mean, deviation, lesson.Noisy)
		backpropagate, err := architecture.Backpropagation(arena, lesson)
		if err != nil {
			t.Fatal(err)
		}
		program := arena.Record(func() { denoise(); backpropagate() })
		if err := arena.Err(); err != nil {
			t.Fatal(err)
		}
		program.Run()
		return map[string][]float32{
			"mean": download(t, d, mean), "deviation": download(t, d, deviation),
			"loss": download(t, d, lesson.Loss), "gradient": download(t, d, lesson.Gradient),
		}
	}
	got, want := results(g), results(cpu.New())
	for name, tolerance := range map[string]float64{"mean": 1e-3, "deviation": 1e-3, "loss": 1e-3, "gradient": 1e-2} {
		e := relativeError(got[name], want[name])
		if t.Logf("%s: relative error %.2g", name, e); !(e <= tolerance) {
			t.Errorf("%s: want at most %g", name, tolerance)
		}
	}
}
