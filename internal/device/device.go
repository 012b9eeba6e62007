// Package device is the boundary between the diffusion code, which is written
// once, and the kernels under it, which run on a CPU or a GPU.
package device

import "errors"

// ErrOutOfMemory says that an allocation did not fit. A smaller batch may.
var ErrOutOfMemory = errors.New("out of device memory")

// Device runs kernels in the order they are called, perhaps after the call has
// returned. A kernel's failure is kept, and Download returns it. One goroutine
// uses a Device at a time.
type Device interface {
	Memory
	Layers
	Algebra

	// Name describes the hardware.
	Name() string
	// BatchPixels is how many image pixels a batch should hold to keep the device busy.
	BatchPixels() int
	// Record prepares the kernel calls that body makes for running many times.
	// The body may be called once or on every run, so it must always make the
	// same calls, and none of Memory's: what varies goes through buffers.
	Record(body func()) (Program, error)
	// Close releases the device and all that is still allocated on it.
	Close() error
}

// Program is a recorded sequence of kernel calls.
type Program interface {
	Run()
	Free()
}

// Memory moves numbers to and from a device.
type Memory interface {
	// Alloc returns n zeros. Its error may wrap ErrOutOfMemory.
	Alloc(kind Kind, n int) (Buffer, error)
	// Free releases a whole buffer that Alloc returned.
	Free(b Buffer)
	// Upload copies src, which the caller may change at once, to dst. Bit
	// patterns reach a Float32 buffer unchanged.
	Upload(dst Buffer, src []float32)
	// Download waits for the kernels called so far, and copies src to dst.
	Download(dst []float32, src Buffer) error
}

// Kind is the type of a buffer's elements.
type Kind int

const (
	// Float32 holds images, parameters and scalars.
	Float32 Kind = iota
	// Feature holds the network's feature maps and their gradients: float32
	// on a CPU, float16 on a GPU.
	Feature
)

// Buffer is a run of numbers in a device's memory. The zero Buffer stands for
// an argument that is left out.
type Buffer struct {
	Kind Kind
	Len  int

	Host     []float32 // the numbers, on a CPU
	Address  uint64    // of the first number, on a GPU
	Itemsize int       // in bytes, on a GPU
}

// Slice returns the elements [lo, hi) of b, sharing its memory.
func (b Buffer) Slice(lo, hi int) Buffer {
	if lo < 0 || hi < lo || hi > b.Len {
		panic("device: slice out of range")
	}
	if b.Host != nil {
		b.Host = b.Host[lo:hi:hi]
	}
	b.Address += uint64(lo * b.Itemsize)
	b.Len = hi - lo
	return b
}

// Shape is the size of a batch of images or feature maps. Pixel (x, y) of item
// n has index (n*Height+y)*Width+x; a feature map's channels come innermost.
type Shape struct{ Batch, Height, Width int }

// Len is the number of pixels in the batch.
func (s Shape) Len() int { return s.Batch * s.Height * s.Width }
