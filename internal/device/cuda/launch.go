package cuda

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/visage/visage/internal/device"
)

// kernel is a function of a module, and the size of its blocks.
type kernel struct {
	module      *module
	name        string
	threads     int
	sharedBytes int
}

// generalThreads is the block size of the kernels in gpu.general.
const generalThreads = 256

func (g *gpu) kernel(name string) kernel {
	return kernel{module: g.general, name: name, threads: generalThreads}
}

// call is one launch of a kernel.
type call struct {
	kernel
	blocks    int
	arguments []unsafe.Pointer
}

// launch queues k, or records it. A Buffer is passed as its address, null if it
// is left out. An int or bool fits a parameter of any integer type, since the
// driver reads the low bytes. Anything else is passed as it lies in memory.
func (g *gpu) launch(k kernel, blocks int, arguments ...any) {
	if blocks == 0 {
		return
	}
	c := call{kernel: k, blocks: blocks}
	for _, argument := range arguments {
		switch a := argument.(type) {
		case device.Buffer:
			argument = a.Address
		case int:
			argument = int64(a)
		}
		encoded, err := binary.Append(make([]byte, 0, 8), binary.LittleEndian, argument)
		if err != nil {
			panic(fmt.Sprintf("cuda: %s takes no %T", k.name, argument))
		}
		c.arguments = append(c.arguments, unsafe.Pointer(&encoded[0]))
	}
	if g.recording != nil {
		g.recording.calls = append(g.recording.calls, c)
		return
	}
	g.do(func() error { return g.issue(c) })
}

func (g *gpu) issue(c call) error {
	function, err := g.function(c.kernel)
	if err != nil {
		return err
	}
	err = g.check(g.launchKernel(function, c.blocks, 1, 1, c.threads, 1, 1, c.sharedBytes, g.stream, &c.arguments[0], 0))
	if err != nil {
		return fmt.Errorf("running the GPU kernel %s: %w", c.name, err)
	}
	return nil
}

// program is a list of calls, and the CUDA graph that replays them.
type program struct {
	gpu        *gpu
	calls      []call
	executable uintptr
}

func (g *gpu) Record(body func()) (device.Program, error) {
	p := &program{gpu: g}
	g.recording = p
	defer func() { g.recording = nil }()
	body()
	if g.err != nil {
		return nil, g.err
	}
	if err := g.bound(p.capture); err != nil {
		return nil, err
	}
	g.programs[p] = true
	return p, nil
}

func (p *program) capture() error {
	g := p.gpu
	for _, c := range p.calls { // nothing is loaded while the stream captures
		if _, err := g.function(c.kernel); err != nil {
			return err
		}
	}
	if err := g.check(g.streamBeginCapture(g.stream, captureThreadLocal)); err != nil {
		return err
	}
	var failure error
	for _, c := range p.calls {
		if failure == nil {
			failure = g.issue(c)
		}
	}
	var graph uintptr
	err := g.check(g.streamEndCapture(g.stream, &graph))
	if err == nil {
		defer g.graphDestroy(graph)
	}
	if err = cmp.Or(failure, err); err != nil {
		return err
	}
	return g.check(g.graphInstantiate(&p.executable, graph, 0))
}

func (p *program) Run() {
	g := p.gpu
	if g.recording != nil {
		g.recording.calls = append(g.recording.calls, p.calls...)
		return
	}
	g.do(func() error { return g.check(g.graphLaunch(p.executable, g.stream)) })
}

func (p *program) Free() {
	if g := p.gpu; g.programs[p] {
		delete(g.programs, p)
		g.release(func() status { return g.graphExecDestroy(p.executable) })
		p.executable = 0
	}
}
