package unet

import (
	"bytes"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/internal/testenv"
)

var small = Architecture{Widths: []int{16, 32, 16}, Blocks: []int{1, 2, 1}}

// scene returns blobs of several brightnesses, without and with unit noise.
func scene(s device.Shape) (clean, noisy []float32) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range s.Len() {
		x, y, n := float64(i%s.Width-6), float64(i/s.Width%s.Height-9), float64(i/s.Width/s.Height)
		v := (2 + 6*n) * math.Exp(-(x*x+y*y)/20)
		clean, noisy = append(clean, float32(v)), append(noisy, float32(v+random.NormFloat64()))
	}
	return clean, noisy
}

func download(t *testing.T, d device.Device, b device.Buffer) []float32 {
	t.Helper()
	values := make([]float32, b.Len)
	if err := d.Download(values, b); err != nil {
		t.Fatal(err)
	}
	return values
}

// guidance is a different image for each guide, and a base that is not z.
func guidance(arena *device.Arena, z []float32) (g Guidance) {
	shifted := func(n int) device.Buffer { return arena.From(slices.Concat(z[n:], z[:n])) }
	for i := range g.Guides {
		g.Guides[i] = shifted(7 * i)
	}
	g.Base = shifted(1)
	return g
}

func denoise(t *testing.T, d device.Device, m *Model, s device.Shape, z []float32) (mean, deviation []float32) {
	t.Helper()
	arena := &device.Arena{Device: d}
	defer arena.Free()
	meanBuffer, deviationBuffer := arena.Floats(s.Len()), arena.Floats(s.Len())
	run := m.Estimator(arena, s, meanBuffer, deviationBuffer, arena.From(z), guidance(arena, z))
	if err := arena.Err(); err != nil {
		t.Fatal(err)
	}
	run()
	return download(t, d, meanBuffer), download(t, d, deviationBuffer)
}

func gradient(t *testing.T, d device.Device, m *Model, s device.Shape, clean, noisy []float32) []float32 {
	t.Helper()
	arena := &device.Arena{Device: d}
	defer arena.Free()
	lesson := Lesson{
		Shape: s, Noisy: arena.From(noisy), Clean: arena.From(clean),
		Weights: arena.From(m.Weights), Gradient: arena.Floats(len(m.Weights)), Loss: arena.Floats(s.Batch),
		Guidance: guidance(arena, noisy), Mean: arena.Floats(s.Len()), Deviation: arena.Floats(s.Len()),
	}
	run, err := m.Backpropagation(arena, lesson)
	if err != nil || arena.Err() != nil {
		t.Fatal(err, arena.Err())
	}
	run()
	run() // gradients must not pile up
	return download(t, d, lesson.Gradient)
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	checkGradients(t, small)
	conditional := small
	conditional.Conditional = true
	checkGradients(t, conditional)
}

func checkGradients(t *testing.T, a Architecture) {
	testenv.EachLevel(t, func(t *testing.T) {
		d, m, s := cpu.New(), NewModel(a, 3), device.Shape{Batch: 2, Height: 16, Width: 24}
		clean, noisy := scene(s)
		analytic := gradient(t, d, m, s, clean, noisy)

		// The deviation learns the present errors, which it takes as constants.
		present, _ := denoise(t, d, m, s, noisy)
		objective := func(weights []float32) (sum float64) {
			mean, deviation := denoise(t, d, &Model{Architecture: a, Weights: weights}, s, noisy)
			for i := range mean {
				if e := math.Abs(float64(mean[i] - clean[i])); e <= 4 {
					sum += e * e
				} else {
					sum += 8*e - 16
				}
				target, p := min(1, math.Pow(float64(present[i]-clean[i]), 2)/4), math.Pow(float64(deviation[i]), 2)/4
				sum -= target*math.Log(p) + (1-target)*math.Log(1-p)
			}
			return sum
		}

		for _, l := range a.layers() {
			for part, span := range map[string][2]int{"weights": {l.offset, l.offset + l.Weights()}, "bias": {l.offset + l.Weights(), l.end()}} {
				var norm float64
				for _, g := range analytic[span[0]:span[1]] {
					norm = math.Hypot(norm, float64(g))
				}
				// Along the gradient, the slope is the gradient's norm.
				const h = 0.005
				along := func(step float64) float64 {
					weights := slices.Clone(m.Weights)
					for i := span[0]; i < span[1]; i++ {
						weights[i] += float32(step * float64(analytic[i]) / norm)
					}
					return objective(weights)
				}
				if slope := (along(h) - along(-h)) / (2 * h); !(math.Abs(slope/norm-1) < 0.02) {
					t.Errorf("%s %s: slope %g, gradient %g", l.name, part, slope, norm)
				}
			}
		}
	})
}

func TestImagesOfABatchAreIndependent(t *testing.T) {
	d, m, s := cpu.New(), NewModel(small, 3), device.Shape{Batch: 3, Height: 24, Width: 16}
	_, noisy := scene(s)
	together, _ := denoise(t, d, m, s, noisy)
	n := s.Height * s.Width
	alone, _ := denoise(t, d, m, device.Shape{Batch: 1, Height: s.Height, Width: s.Width}, noisy[n:2*n])
	for i, v := range alone {
		if math.Abs(float64(v-together[n+i])) > 1e-4 {
			t.Fatalf("pixel %d is %g alone and %g in a batch", i, v, together[n+i])
		}
	}
}

func encoded(tb testing.TB, f *File) []byte {
	tb.Helper()
	var out bytes.Buffer
	if err := f.Write(&out); err != nil {
		tb.Fatal(err)
	}
	return out.Bytes()
}

func tinyFile() *File {
	tiny := Architecture{Widths: []int{16}, Blocks: []int{1}}
	return &File{Model: *NewModel(tiny, 1), Notes: map[string]string{"a": "b"}, State: map[string][]float32{"mean": NewModel(tiny, 2).Weights}}
}

func TestFileRoundTrip(t *testing.T) {
	want := tinyFile()
	got, err := Decode(encoded(t, want))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("the file changed on its way through; error %v", err)
	}
}

func TestDecodeNamesTheFault(t *testing.T) {
	good := encoded(t, tinyFile())
	swap := func(from, to string) []byte { return bytes.Replace(good, []byte(from), []byte(to), 1) }
	broken := tinyFile()
	broken.Weights[5] = float32(math.NaN())
	for want, data := range map[string][]byte{
		"not a whole safetensors": good[:len(good)-1],
		"not a visage prior":      swap("visage-prior", "other-format"),
		"upgrade visage":          swap(`"version":"1"`, `"version":"9"`),
		"multiples of 16":         swap(`[16],\"blocks`, `[17],\"blocks`),
		"smaller than":            swap(`[16],\"blocks`, `[96],\"blocks`),
		"tensor input.bias":       swap("input.bias", "input.bees"),
		"not finite":              encoded(t, broken),
	} {
		if _, err := Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f, tinyFile()))
	f.Add([]byte("\x02\x00\x00\x00\x00\x00\x00\x00{}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := Decode(data); err == nil && len(file.Weights) != file.Parameters() {
			t.Fatalf("%d weights for %d parameters", len(file.Weights), file.Parameters())
		}
	})
}
