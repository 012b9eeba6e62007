package cuda

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
)

//go:embed kernels
var kernels embed.FS

// defines are the macros that specialise a kernel's source.
type defines map[string]any

// module is compiled source. Compilation runs in the background, so the
// modules of a recorded program compile side by side.
type module struct {
	compiled chan struct{} // closed once image or err is set
	image    []byte
	err      error

	handle    uintptr
	functions map[string]uintptr
}

// module returns the module made of the given macros and files in kernels/.
func (g *gpu) module(macros defines, files ...string) *module {
	key := fmt.Sprint(macros, files)
	if m := g.modules[key]; m != nil {
		return m
	}
	m := &module{compiled: make(chan struct{}), functions: map[string]uintptr{}}
	g.modules[key] = m
	go func() {
		defer close(m.compiled)
		var text string
		if text, m.err = source(macros, files); m.err == nil {
			m.image, m.err = g.compiler.image(text)
		}
	}()
	return m
}

func source(macros defines, files []string) (string, error) {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(macros)) {
		fmt.Fprintln(&text, "#define", name, macros[name])
	}
	for _, file := range append([]string{"instructions.cuh", "common.cuh"}, files...) {
		content, err := kernels.ReadFile("kernels/" + file)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&text, "#line 1 %q\n%s", file, content)
	}
	return text.String(), nil
}

// load puts m on the card, unless it is there.
func (g *gpu) load(m *module) error {
	<-m.compiled
	if m.err != nil || m.handle != 0 {
		return m.err
	}
	return g.check(g.moduleLoadData(&m.handle, &m.image[0]))
}

// function returns the handle of k, loading it if need be.
func (g *gpu) function(k kernel) (uintptr, error) {
	if function := k.module.functions[k.name]; function != 0 {
		return function, nil
	}
	var function uintptr
	err := g.load(k.module)
	if err == nil {
		err = g.check(g.moduleGetFunction(&function, k.module.handle, k.name),
			g.funcSetAttribute(function, functionMaxDynamicShared, int32(k.sharedBytes)))
	}
	if err != nil {
		return 0, fmt.Errorf("loading the GPU kernel %s: %w", k.name, err)
	}
	k.module.functions[k.name] = function
	return function, nil
}
