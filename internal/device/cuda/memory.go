package cuda

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/x448/float16"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/ints"
)

const (
	stagingBytes = 16 << 20 // in each half
	maxFloat16   = 65504
)

// staging is page-locked memory that uploads pass through, so that they join
// the stream without waiting for it. One half fills while the other drains.
type staging struct {
	memory     []byte
	drained    [2]uintptr // events
	half, used int
}

func (g *gpu) openStaging() error {
	s := &g.staging
	var first *byte
	if err := g.check(g.memAllocHost(&first, 2*stagingBytes)); err != nil {
		return err
	}
	s.memory = unsafe.Slice(first, 2*stagingBytes)
	return g.check(g.eventCreate(&s.drained[0], eventSleepsWithoutTiming), g.eventCreate(&s.drained[1], eventSleepsWithoutTiming))
}

func (g *gpu) closeStaging() {
	if g.staging.memory == nil {
		return
	}
	for _, event := range g.staging.drained {
		g.release(func() status { return g.eventDestroy(event) })
	}
	g.release(func() status { return g.memFreeHost(&g.staging.memory[0]) })
}

func bytesOf[T any](values []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(element)))
}

func (g *gpu) Alloc(kind device.Kind, n int) (device.Buffer, error) {
	b := device.Buffer{Kind: kind, Len: n, Itemsize: 4}
	if kind == device.Feature {
		b.Itemsize = 2
	}
	if g.err != nil || n == 0 {
		return b, g.err
	}
	err := device.ErrOutOfMemory
	if n > 0 && n <= math.MaxInt/b.Itemsize {
		err = g.bound(func() error { return g.check(g.memAlloc(&b.Address, n*b.Itemsize)) })
	}
	if err != nil {
		return device.Buffer{}, fmt.Errorf("taking %.0f MiB on the %s: %w", float64(n)*float64(b.Itemsize)/(1<<20), g.name, err)
	}
	g.allocations[b.Address] = true
	g.do(func() error { return g.check(g.memsetAsync(b.Address, 0, n*b.Itemsize, g.stream)) })
	return b, g.err
}

func (g *gpu) Free(b device.Buffer) { g.free(b.Address) }

func (g *gpu) free(address uint64) {
	if g.allocations[address] {
		delete(g.allocations, address)
		g.release(func() status { return g.memFree(address) })
	}
}

func (g *gpu) Upload(dst device.Buffer, src []float32) {
	src = src[:min(len(src), dst.Len)]
	if dst.Kind == device.Float32 {
		g.upload(dst.Address, bytesOf(src))
		return
	}
	rounded := make([]float16.Float16, len(src))
	for i, v := range src {
		rounded[i] = float16.Fromfloat32(max(-maxFloat16, min(v, maxFloat16)))
	}
	g.upload(dst.Address, bytesOf(rounded))
}

func (g *gpu) upload(address uint64, data []byte) {
	g.do(func() error {
		for s := &g.staging; len(data) > 0; {
			if s.used == stagingBytes {
				if err := g.check(g.eventRecord(s.drained[s.half], g.stream), g.eventSynchronize(s.drained[1-s.half])); err != nil {
					return err
				}
				s.half, s.used = 1-s.half, 0
			}
			free := s.memory[s.half*stagingBytes:][s.used:stagingBytes]
			n := copy(free, data)
			if err := g.check(g.memcpyHtoDAsync(address, &free[0], n, g.stream)); err != nil {
				return err
			}
			const alignment = 256
			s.used += ints.RoundUp(n, alignment)
			address, data = address+uint64(n), data[n:]
		}
		return nil
	})
}

func (g *gpu) Download(dst []float32, src device.Buffer) error {
	dst = dst[:min(len(dst), src.Len)]
	if src.Kind == device.Float32 {
		return g.download(bytesOf(dst), src.Address)
	}
	rounded := make([]float16.Float16, len(dst))
	err := g.download(bytesOf(rounded), src.Address)
	for i, v := range rounded {
		dst[i] = v.Float32()
	}
	return err
}

func (g *gpu) download(data []byte, address uint64) error {
	g.do(func() error {
		if len(data) == 0 {
			return g.check(g.streamSynchronize(g.stream))
		}
		return g.check(g.memcpyDtoHAsync(&data[0], address, len(data), g.stream), g.streamSynchronize(g.stream))
	})
	return g.err
}
