//go:build amd64 || arm64

package cuda

import (
	"fmt"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

const (
	driverName   = "libcuda.so.1"
	builtinsName = "libnvrtc-builtins.so.%d.%d"
)

func compilerName(major int) string { return fmt.Sprint("libnvrtc.so.", major) }

func toolkitFolder() string { return "/usr/local/cuda" }

func openLibrary(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func bindSymbol(function any, handle uintptr, name string) bool {
	address, err := purego.Dlsym(handle, name)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err == nil
}

func goString(text *byte) string { return unix.BytePtrToString(text) }
