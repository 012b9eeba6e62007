package device

// Arena gathers what one job allocates on a device, so that it is checked
// once and freed together. After a failure it hands out empty values.
type Arena struct {
	Device Device

	err     error
	release []func()
}

// Err is the first failure.
func (a *Arena) Err() error { return a.err }

// Alloc returns n zeros.
func (a *Arena) Alloc(kind Kind, n int) Buffer {
	b := hold(a, func() (Buffer, error) { return a.Device.Alloc(kind, n) }, a.Device.Free)
	b.Kind, b.Len = kind, n // so that slicing works after a failure too
	return b
}

// Floats returns n zeros of kind Float32.
func (a *Arena) Floats(n int) Buffer { return a.Alloc(Float32, n) }

// From returns a Float32 buffer that holds values.
func (a *Arena) From(values []float32) Buffer {
	b := a.Floats(len(values))
	if a.err == nil {
		a.Device.Upload(b, values)
	}
	return b
}

// Filter prepares a convolution.
func (a *Arena) Filter(s Shape, spectrum Spectrum) Filter {
	return hold(a, func() (Filter, error) { return a.Device.NewFilter(s, spectrum) }, Filter.Free)
}

// Record records body's kernel calls.
func (a *Arena) Record(body func()) Program {
	return hold(a, func() (Program, error) { return a.Device.Record(body) }, Program.Free)
}

// Free releases everything, newest first.
func (a *Arena) Free() {
	for i := len(a.release) - 1; i >= 0; i-- {
		a.release[i]()
	}
	a.release = nil
}

func hold[T any](a *Arena, acquire func() (T, error), release func(T)) T {
	var value T
	if a.err == nil {
		if value, a.err = acquire(); a.err == nil {
			a.release = append(a.release, func() { release(value) })
		}
	}
	return value
}
