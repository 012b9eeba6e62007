// Package devicetest checks an implementation of device.Device against direct
// sums and closed forms in float64.
package devicetest

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"testing"

	"github.com/x448/float16"

	"github.com/visage/visage/internal/device"
)

// Tolerances bound |got − want|/(|want| + the typical size of such a result).
type Tolerances struct {
	Float32 float64 // for float32 arithmetic; about 2e-5
	Feature float64 // for convolutions and feature maps; about 2e-3 in float16
}

// Run checks every method of d. A failure is reported and the rest still runs;
// go test -v also shows the worst error of each result that passed.
func Run(t *testing.T, d device.Device, tolerances Tolerances) {
	t.Helper()
	s := &suite{T: t, d: d, tol: tolerances}
	s.run("Memory", checkMemory)
	s.run("Record", checkRecord)
	s.run("Combine", checkCombine)
	s.run("Dot", checkDot)
	s.run("InverseRoot", checkInverseRoot)
	s.run("Paste", checkPaste)
	s.run("Noise", checkNoise)
	s.run("Filter", checkFilter)
	s.run("Features", checkFeatures)
	s.run("Stack", checkStack)
	s.run("Estimate", checkEstimate)
	s.run("Loss", checkLoss)
	s.run("Convolve", checkConvolve)
	s.run("Adjoint", checkAdjoint)
	s.run("WeightGradient", checkWeightGradient)
	s.run("Add", checkAdd)
	s.run("Adam", checkAdam)
}

// suite is one subtest, with random numbers that depend on its name alone.
type suite struct {
	*testing.T
	d      device.Device
	tol    Tolerances
	random *rand.Rand
	margin int // NaNs on each side of a buffer, which expose stray reads and writes
}

// alignedMargin keeps the alignment that Alloc gives.
const alignedMargin = 128

func (s *suite) run(name string, check func(*suite)) {
	s.Run(name, func(t *testing.T) {
		defer func() {
			if cause := recover(); cause != nil {
				t.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		seed := fnv.New64a()
		_, _ = seed.Write([]byte(name))
		check(&suite{T: t, d: s.d, tol: s.tol, random: rand.New(rand.NewPCG(seed.Sum64(), 1)), margin: alignedMargin})
	})
}

// normal draws numbers that float16 holds exactly.
func (s *suite) normal(n int, deviation float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float16.Fromfloat32(float32(deviation * s.random.NormFloat64())).Float32()
	}
	return values
}

func (s *suite) alloc(kind device.Kind, n int) device.Buffer {
	s.Helper()
	b, err := s.d.Alloc(kind, n)
	if err != nil {
		s.Fatalf("Alloc of %d numbers: %v", n, err)
	}
	s.Cleanup(func() { s.d.Free(b) })
	return b
}

func nans(n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(math.NaN())
	}
	return values
}

// guarded puts values on the device, between margins that must stay NaN. A
// constant buffer must also keep its values.
func (s *suite) guarded(kind device.Kind, values []float32, constant bool) device.Buffer {
	s.Helper()
	if values == nil {
		return device.Buffer{}
	}
	lo, hi := s.margin, s.margin+len(values)
	before := nans(hi + lo)
	copy(before[lo:], values)
	whole := s.alloc(kind, len(before))
	s.d.Upload(whole, before)
	s.Cleanup(func() {
		for i, v := range s.download(whole) {
			inside := i >= lo && i < hi
			if (constant || !inside) && v != before[i] && !(isNaN(v) && isNaN(before[i])) {
				s.Errorf("stray write of %g at index %d of a buffer of %d (an input: %t)", v, i-lo, len(values), constant)
				return
			}
		}
	})
	return whole.Slice(lo, hi)
}

func isNaN(v float32) bool { return math.IsNaN(float64(v)) }

// input is a buffer that no kernel may change; nil values leave it out.
func (s *suite) input(kind device.Kind, values []float32) device.Buffer {
	s.Helper()
	return s.guarded(kind, values, true)
}

// variable is a Float32 buffer that is both read and written.
func (s *suite) variable(values []float32) device.Buffer {
	s.Helper()
	return s.guarded(device.Float32, values, false)
}

// output is a buffer of NaNs, all of which a kernel must overwrite.
func (s *suite) output(kind device.Kind, n int) device.Buffer {
	s.Helper()
	return s.guarded(kind, nans(n), false)
}

func (s *suite) download(b device.Buffer) []float32 {
	s.Helper()
	values := make([]float32, b.Len)
	if err := s.d.Download(values, b); err != nil {
		s.Fatalf("Download: %v", err)
	}
	return values
}

// expect compares b with want, whose elements have about the typical size.
// The optional dimensions, outermost first, turn indices into coordinates.
func (s *suite) expect(what string, b device.Buffer, want []float64, tolerance, typical float64, dimensions ...int) {
	s.Helper()
	got := s.download(b)
	var wrong, notNumbers, first, last, worst int
	var worstError float64
	for i, w := range want {
		e := math.Abs(float64(got[i])-w) / (math.Abs(w) + typical + math.SmallestNonzeroFloat32)
		if math.IsNaN(e) {
			notNumbers++
			e = math.Inf(1)
		}
		if e > worstError {
			worst, worstError = i, e
		}
		if e > tolerance {
			if wrong++; wrong == 1 {
				first = i
			}
			last = i
		}
	}
	if wrong == 0 {
		s.Logf("%s: worst error %.2g", what, worstError)
		return
	}
	end := min(first+8, len(want))
	s.Errorf("%s: %d of %d are off by over %g, and %d are NaN (not written, or read out of bounds); dimensions %v\n"+
		"worst at %v: got %g, want %g, error %.2g\nlast at %v\nfirst at %v, and from there on:\n got %.5g\nwant %.5g",
		what, wrong, len(want), tolerance, notNumbers, dimensions,
		coordinates(worst, dimensions), got[worst], want[worst], worstError,
		coordinates(last, dimensions), coordinates(first, dimensions), got[first:end], want[first:end])
}

func coordinates(index int, dimensions []int) []int {
	at := make([]int, max(1, len(dimensions)))
	for i := len(dimensions) - 1; i > 0; i-- {
		at[i], index = index%dimensions[i], index/dimensions[i]
	}
	at[0] = index
	return at
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, v := range values {
		wide[i] = float64(v)
	}
	return wide
}

func rms(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v * v
	}
	return math.Sqrt(sum / float64(len(values)))
}
