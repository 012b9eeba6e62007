// Package cpu runs the diffusion code's kernels on every core of the processor.
package cpu

//go:generate go run ./gen

import (
	"fmt"
	"unsafe"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/internal/simd"
)

// processor is a device whose kernels have finished when their call returns.
type processor struct {
	kernels
	level     simd.Level
	available int       // float32 values that Alloc may still hand out
	private   []scratch // one for each worker
	shared    scratch
	sums      []float64 // partial sums, added in order so that results repeat
}

// New returns a device that uses the kernels of simd.Active.
func New() device.Device {
	return &processor{kernels: levels[simd.Active], level: simd.Active, available: memoryBytes() / 4}
}

func (p *processor) Name() string {
	return fmt.Sprintf("CPU (%s, threads: %d)", p.level, parallel.Workers())
}

// BatchPixels gives each core a few blocks of tiles at the network's coarsest level.
func (p *processor) BatchPixels() int { return parallel.Workers() << 17 }

func (p *processor) Close() error {
	p.private, p.shared, p.sums = nil, nil, nil
	return nil
}

type program func()

func (body program) Run() { body() }
func (program) Free()     {}

func (p *processor) Record(body func()) (device.Program, error) { return program(body), nil }

func (p *processor) Alloc(kind device.Kind, n int) (device.Buffer, error) {
	if n > p.available {
		return device.Buffer{}, fmt.Errorf("%w: %d MiB wanted, %d MiB left", device.ErrOutOfMemory, n>>18, p.available>>18)
	}
	p.available -= n
	return device.Buffer{Kind: kind, Len: n, Host: aligned(n)}, nil
}

func (p *processor) Free(b device.Buffer) { p.available += len(b.Host) }

func (p *processor) Upload(dst device.Buffer, src []float32) { copy(dst.Host, src) }

func (p *processor) Download(dst []float32, src device.Buffer) error {
	copy(dst, src.Host)
	return nil
}

// line is the number of float32 values in a cache line, and in the widest vector.
const line = 16

// aligned returns n zeros that start a cache line.
func aligned(n int) []float32 {
	values := make([]float32, n+line)
	skip := int(-uintptr(unsafe.Pointer(&values[0])) / 4 % line)
	return values[skip : skip+n : skip+n]
}

// scratch is memory that grows to the largest need and is then reused.
type scratch []float32

// take returns n numbers of any value, which the next call reuses.
func (s *scratch) take(n int) []float32 {
	if len(*s) < n {
		*s = aligned(n)
	}
	return (*s)[:n]
}

// carve cuts n numbers off the front of space.
func carve(space *[]float32, n int) []float32 {
	front := (*space)[:n:n]
	*space = (*space)[n:]
	return front
}

// spread runs n jobs on all cores, each with size numbers of scratch space.
func (p *processor) spread(n, size int, job func(i int, space []float32)) {
	for len(p.private) < parallel.Workers() {
		p.private = append(p.private, nil)
	}
	parallel.For(n, func(worker, i int) { job(i, p.private[worker].take(size)) })
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// part returns n values from lo on, or nil of an argument that is left out.
func part(values []float32, lo, n int) []float32 {
	if len(values) == 0 {
		return nil
	}
	return values[lo : lo+n]
}
