// Package cpu runs the diffusion code's kernels on every core of the processor.
package cpu

//go:generate go run ./gen

import (
	"fmt"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/internal/simd"
)

// processor is a device whose calls have finished when they return.
type processor struct {
	kernels
	level     simd.Level
	available int // float32 values that Alloc may still hand out: Go cannot recover from an allocation that fails
	workers   []*worker
	shared    scratch
	recording *program // nil unless Record is running
}

// New returns a device that uses the kernels of simd.Active.
func New() device.Device {
	return &processor{kernels: levels[simd.Active], level: simd.Active, available: int(memory.DefaultBudget() / 4)}
}

func (p *processor) Name() string {
	return fmt.Sprintf("CPU (%s, threads: %d)", p.level, parallel.Workers())
}

// BatchPixels gives each core a few blocks of tiles at the network's coarsest level.
func (p *processor) BatchPixels() int { return parallel.Workers() << 17 }

func (p *processor) Close() error {
	p.workers, p.shared = nil, nil
	return nil
}

func (p *processor) Alloc(kind device.Kind, n int) (device.Buffer, error) {
	if n > p.available {
		return device.Buffer{}, fmt.Errorf("%w: %d MiB wanted, %d MiB left", device.ErrOutOfMemory, n>>18, p.available>>18)
	}
	p.available -= n
	return device.Buffer{Kind: kind, Len: n, Host: memory.Make[float32](n)}, nil
}

func (p *processor) Free(b device.Buffer) { p.available += len(b.Host) }

func (p *processor) Upload(dst device.Buffer, src []float32) { copy(dst.Host, src) }

func (p *processor) Download(dst []float32, src device.Buffer) error {
	copy(dst, src.Host)
	return nil
}

// part returns n values from lo on, or nil of an argument that is left out.
func part(values []float32, lo, n int) []float32 {
	if len(values) == 0 {
		return nil
	}
	return values[lo : lo+n]
}
