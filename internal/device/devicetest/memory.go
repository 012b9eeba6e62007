package devicetest

import (
	"errors"
	"math"

	"github.com/visage/visage/internal/device"
)

func checkMemory(s *suite) {
	if s.d.Name() == "" || s.d.BatchPixels() <= 0 {
		s.Errorf("Name is %q and BatchPixels %d", s.d.Name(), s.d.BatchPixels())
	}
	for name, kind := range map[string]device.Kind{"Float32": device.Float32, "Feature": device.Feature} {
		s.run(name, func(s *suite) {
			const n = 1001
			used, err := s.d.Alloc(kind, n)
			if err != nil {
				s.Fatal(err)
			}
			s.d.Upload(used, nans(n))
			s.d.Free(used)

			b := s.alloc(kind, n)
			if b.Kind != kind || b.Len != n {
				s.Fatalf("Alloc(%d, %d) has kind %d and length %d", kind, n, b.Kind, b.Len)
			}
			want := make([]float64, n)
			s.expect("fresh memory", b, want, 0, 0)

			values := s.normal(500, 1)
			copy(want[3:], widen(values))
			s.d.Upload(b.Slice(3, 503), values)
			clear(values)
			s.expect("upload to a slice", b, want, 0, 0)
			s.expect("download of a slice", b.Slice(7, 100), want[7:100], 0, 0)
		})
	}
	s.run("bit patterns", func(s *suite) {
		patterns := []uint32{0x7f800001, 0xffc12345, 1, 0x80000000, 0x7f800000, 0xffffffff}
		values := make([]float32, len(patterns))
		for i, bits := range patterns {
			values[i] = math.Float32frombits(bits)
		}
		b := s.alloc(device.Float32, len(values))
		s.d.Upload(b, values)
		for i, v := range s.download(b) {
			if math.Float32bits(v) != patterns[i] {
				s.Errorf("%#x came back as %#x", patterns[i], math.Float32bits(v))
			}
		}
	})
	s.run("too much", func(s *suite) {
		if _, err := s.d.Alloc(device.Float32, math.MaxInt>>16); !errors.Is(err, device.ErrOutOfMemory) {
			s.Errorf("got error %v, want ErrOutOfMemory", err)
		}
		s.expect("memory after the refusal", s.alloc(device.Float32, 4), make([]float64, 4), 0, 0)
	})
}

// checkRecord replays x += gain·step and a dot product, changing gain each time.
func checkRecord(s *suite) {
	const batch, n = 2, 300
	start, step := s.normal(batch*n, 1), s.normal(batch*n, 1)
	x, direction := s.variable(start), s.input(device.Float32, step)
	gain, norm := s.variable([]float32{1, 1}), s.output(device.Float32, batch)
	program, err := s.d.Record(func() {
		s.d.Combine(x, batch, device.Term{Gain: 1, X: x}, device.Term{Gain: 1, Num: gain, X: direction})
		s.d.Dot(norm, x, x)
	})
	if err != nil {
		s.Fatalf("Record: %v", err)
	}
	defer program.Free()
	want := widen(start)
	s.expect("x after Record and before Run", x, want, 0, 0)

	for range 5 { // no Download in between: each run must see the upload before it
		gains := s.normal(batch, 1)
		s.d.Upload(gain, gains)
		program.Run()
		for i := range want {
			want[i] += float64(gains[i/n]) * float64(step[i])
		}
	}
	s.expect("x", x, want, s.tol.Float32, 1, batch, n)
	s.expect("norm", norm, []float64{n * math.Pow(rms(want[:n]), 2), n * math.Pow(rms(want[n:]), 2)}, s.tol.Float32, 0)
}
