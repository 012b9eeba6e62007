package diffusion

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/visage/visage/diffusion/unet"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/sky"
)

// double is two unequal blobs, of which a fifth of the modes are measured.
func double(noise float64) (truth *sky.Image, data *Gridded) {
	random, grid := rand.New(rand.NewPCG(5, 6)), sky.Grid{Width: 50, Height: 45}
	truth = sky.NewImage(grid)
	data = &Gridded{Mask: sky.NewImage(grid), Image: sky.NewImage(grid), Noise: noise, Peak: 1}
	for i := range truth.Pix {
		x, y := float64(i%grid.Width), float64(i/grid.Width)
		truth.Pix[i] = float32(math.Exp(-((x-16)*(x-16)+(y-27)*(y-27))/6) + 0.3*math.Exp(-((x-31)*(x-31)/30+(y-18)*(y-18)/12)))
		data.Image.Pix[i] = truth.Pix[i] + float32(noise*random.NormFloat64())
		if random.Float64() < 0.05+math.Exp(-math.Hypot(x-25, y-22)/5) { // denser in the middle, as an array is
			data.Mask.Pix[i] = 1
		}
	}
	return truth, data
}

func psnr(a, b *sky.Image) float64 {
	var sum float64
	for i, v := range a.Pix {
		sum += math.Pow(float64(v-b.Pix[i]), 2)
	}
	return -10 * math.Log10(sum/float64(a.Len()))
}

func builtInSampler(steps int) Sampler {
	return Sampler{Prior: &must(LoadPrior(BuiltIn)).Model, Device: cpu.New(), Steps: steps, Schedule: Geometric, Seed: 1}
}

func draw(t *testing.T, s Sampler, data Data, n int) (samples []*sky.Image) {
	t.Helper()
	if err := s.Sample(t.Context(), data, n, func(sample *sky.Image) { samples = append(samples, sample) }); err != nil {
		t.Fatal(err)
	}
	if len(samples) != n {
		t.Fatalf("got %d samples, want %d", len(samples), n)
	}
	return samples
}

func TestThePriorFillsInWhatIsNotMeasured(t *testing.T) {
	trained := builtInSampler(40)
	untrained := trained
	untrained.Prior = unet.NewModel(trained.Prior.Architecture, 1)
	for _, eta := range []float64{0, 1} {
		truth, data := double(0.003)
		data.Eta = eta
		if with, without := psnr(draw(t, trained, data, 1)[0], truth), psnr(draw(t, untrained, data, 1)[0], truth); !(with > 50 && without < with-15) {
			t.Errorf("η = %g: %.1f dB with the prior, and %.1f dB untrained", eta, with, without)
		}
	}
}

func TestSamplesFollowTheUnitOfFlux(t *testing.T) {
	_, data := double(0.01)
	want := draw(t, builtInSampler(8), data, 1)[0]
	const unit = 1.0 / (1 << 30)
	data.Image, data.Noise, data.Peak = scaled(data.Image, unit), data.Noise*unit, unit
	if agreement := psnr(scaled(draw(t, builtInSampler(8), data, 1)[0], 1/unit), want); !(agreement > 90) {
		t.Errorf("the samples agree to %.0f dB", agreement)
	}
}

// cramped is a device that holds only so many numbers.
type cramped struct {
	device.Device
	room int
}

func (d *cramped) Alloc(kind device.Kind, n int) (device.Buffer, error) {
	if n > d.room {
		return device.Buffer{}, device.ErrOutOfMemory
	}
	d.room -= n
	return d.Device.Alloc(kind, n)
}

func (d *cramped) Free(b device.Buffer) {
	d.room += b.Len
	d.Device.Free(b)
}

func TestSamplesDependOnTheSeedAndNotOnBatchesOrThreads(t *testing.T) {
	_, data := double(0.01)
	s := builtInSampler(8)
	together := draw(t, s, data, 5)

	// Find the room that one sample takes, and give no more.
	const plenty = 1 << 40
	d := &cramped{Device: cpu.New(), room: plenty}
	c := must(newChains(d, s.Prior, must(data.problem()), 1))
	needed := plenty - d.room
	c.Free()
	d.room, s.Device = needed, d
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	for i, alone := range draw(t, s, data, 5) {
		if same, other := psnr(alone, together[i]), psnr(alone, together[(i+1)%5]); !(same > 80 && other < 60) {
			t.Errorf("sample %d agrees with itself to %.0f dB, and with the next to %.0f dB", i, same, other)
		}
	}
	if d.room != needed {
		t.Errorf("%d numbers were not freed", needed-d.room)
	}

	d.room = needed - 1
	if err := s.Sample(t.Context(), data, 2, nil); !errors.Is(err, device.ErrOutOfMemory) || !strings.Contains(err.Error(), "smaller size") {
		t.Errorf("with too little memory: %v", err)
	}
}

func TestSamplingStopsWithTheContext(t *testing.T) {
	_, data := double(0.01)
	ctx, cancel := context.WithCancel(t.Context())
	s, steps := builtInSampler(1000), 0
	s.Progress = func(string, int, int) {
		steps++
		cancel()
	}
	if err := s.Sample(ctx, data, 1, nil); !errors.Is(err, context.Canceled) || steps != 1 {
		t.Errorf("%v after %d steps", err, steps)
	}
}

func TestBuiltInPriorFitsItsBudgetAndCarriesItsCredit(t *testing.T) {
	if notes := must(LoadPrior("")).Notes["training"]; len(builtIn) > 15e6 || !strings.Contains(notes, "non-commercial") {
		t.Errorf("%d bytes, with the record %s", len(builtIn), notes)
	}
}

func ExampleSampler_Sample() {
	truth, data := double(0.003) // an image, and a fifth of its Fourier modes with noise
	prior, err := LoadPrior(BuiltIn)
	if err != nil {
		panic(err)
	}
	sampler := Sampler{Prior: &prior.Model, Device: must(OpenDevice("cpu", "")), Steps: 30, Schedule: Geometric}
	err = sampler.Sample(context.Background(), data, 1, func(sample *sky.Image) {
		fmt.Printf("peak %.1f, truly %.1f\n", sample.At(16, 27), truth.At(16, 27))
	})
	fmt.Println(err)
	// Output:
	// peak 1.0, truly 1.0
	// <nil>
}

func TestIncompleteDataAreRefused(t *testing.T) {
	for _, data := range []Data{&Gridded{}, &Visibilities{}} {
		if err := builtInSampler(4).Sample(t.Context(), data, 1, nil); err == nil {
			t.Errorf("an empty %T is sampled", data)
		}
	}
}
