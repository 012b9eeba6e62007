// Package cuda runs the diffusion kernels on an NVIDIA GPU, without cgo.
//
// It loads the driver and the NVRTC compiler at run time. The kernels are the
// CUDA sources in kernels/, compiled for each layer and transform length and
// kept in the user's cache folder.
package cuda

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/visage/visage/internal/device"
)

// ErrUnavailable says that there is no usable driver, card or library.
var ErrUnavailable = errors.New("no usable NVIDIA GPU")

const (
	oldestCapability = 80    // the first with cp.async and 16×8×16 matrix products
	oldestVersion    = 12010 // CUDA 12.1, the first that saturates float16

	scratchBytes   = 32 << 20 // for partial sums
	maxBatchPixels = 1 << 24
	bytesPerPixel  = 1024 // several times what sampling needs, so that a batch leaves room
)

// gpu is a card with one stream of work.
type gpu struct {
	*driver
	compiler *compiler

	name            string
	ordinal         int32
	memoryBytes     uint64
	multiprocessors int
	sharedBytes     int // the most shared memory that a block may have

	context, stream uintptr
	scratch         uint64
	staging         staging
	general         *module // the kernels that are the same for all layers and sizes
	modules         map[string]*module
	allocations     map[uint64]bool
	programs        map[*program]bool
	recording       *program

	err error // the first failure
}

// Open returns the first GPU that the driver shows. The libraries are looked
// for in libraryFolder, which may be empty, and then where the system keeps
// them. The error wraps ErrUnavailable.
func Open(libraryFolder string) (device.Device, error) {
	g := &gpu{modules: map[string]*module{}, allocations: map[uint64]bool{}, programs: map[*program]bool{}}
	err := g.findCard(libraryFolder)
	if err == nil {
		if err = g.start(); err != nil {
			_ = g.Close() // err is the cause
			err = fmt.Errorf("%w; check the card with nvidia-smi", err)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w, or use --device cpu", ErrUnavailable, err)
	}
	return g, nil
}

func (g *gpu) findCard(libraryFolder string) (err error) {
	if g.driver, err = loadDriver(libraryFolder); err != nil {
		return err
	}
	var version int32
	name := make([]byte, 256)
	err = g.check(g.init(0), g.driverGetVersion(&version), g.deviceGet(&g.ordinal, 0),
		g.deviceGetName(&name[0], int32(len(name)), g.ordinal), g.deviceTotalMem(&g.memoryBytes, g.ordinal))
	if err != nil {
		return fmt.Errorf("the driver shows no card (%w); check nvidia-smi and CUDA_VISIBLE_DEVICES", err)
	}
	g.name = cString(name)
	attribute := func(id int32) int {
		var value int32
		err = errors.Join(err, g.check(g.deviceGetAttribute(&value, id, g.ordinal)))
		return int(value)
	}
	capability := 10*attribute(attributeMajor) + attribute(attributeMinor)
	g.multiprocessors, g.sharedBytes = attribute(attributeMultiprocessors), attribute(attributeSharedBytes)
	switch {
	case err != nil:
		return err
	case capability < oldestCapability:
		return fmt.Errorf("the %s has compute capability %d.%d; use a card with 8.0 or later", g.name, capability/10, capability%10)
	case version < 12000:
		return fmt.Errorf("the driver is for CUDA %d.%d; install one for CUDA 12 or later", version/1000, version%1000/10)
	}
	g.compiler, err = loadCompiler(libraryFolder, int(version/1000), capability)
	return err
}

func (g *gpu) start() error {
	g.general = g.module(nil, "weights.cu", "algebra.cu", "pixels.cu")
	if err := g.check(g.primaryCtxRetain(&g.context, g.ordinal)); err != nil {
		return err
	}
	g.do(func() error {
		return g.check(g.streamCreate(&g.stream, streamNonBlocking), g.memAlloc(&g.scratch, scratchBytes))
	})
	g.do(g.openStaging)
	g.do(func() error { return g.load(g.general) })
	return g.err
}

// bound calls work on a thread that has the card's context.
func (g *gpu) bound(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if g.context == 0 {
		return errors.New("the GPU is closed")
	}
	if err := g.check(g.ctxSetCurrent(g.context)); err != nil {
		return err
	}
	return work()
}

// do calls work unless something has failed, and keeps its failure.
func (g *gpu) do(work func() error) {
	if g.err == nil {
		g.err = g.bound(work)
	}
}

// release waits for the stream and calls free, even after a failure.
func (g *gpu) release(free func() status) {
	err := g.bound(func() error { return g.check(g.streamSynchronize(g.stream), free()) })
	if g.err == nil {
		g.err = err
	}
}

func (g *gpu) Name() string { return g.name }

func (g *gpu) BatchPixels() int { return int(min(maxBatchPixels, g.memoryBytes/bytesPerPixel)) }

func (g *gpu) Close() error {
	for _, m := range g.modules {
		<-m.compiled
	}
	if g.context == 0 {
		return nil
	}
	for p := range g.programs {
		p.Free()
	}
	for address := range g.allocations {
		g.free(address)
	}
	for _, m := range g.modules {
		if m.handle != 0 {
			g.release(func() status { return g.moduleUnload(m.handle) })
		}
	}
	g.closeStaging()
	g.release(func() status { return g.memFree(g.scratch) })
	g.release(func() status { return g.streamDestroy(g.stream) })
	g.context = 0
	return errors.Join(g.err, g.check(g.primaryCtxRelease(g.ordinal)))
}
