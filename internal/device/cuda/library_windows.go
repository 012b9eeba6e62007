//go:build amd64 || arm64

package cuda

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/windows"
)

const (
	driverName   = "nvcuda.dll"
	builtinsName = "nvrtc-builtins64_%d%d.dll"
)

func compilerName(major int) string { return fmt.Sprintf("nvrtc64_%d0_0.dll", major) }

func toolkitFolder() string { return os.Getenv("CUDA_PATH") }

// openLibrary never searches the working folder, which may hold anyone's files.
func openLibrary(path string) (uintptr, error) {
	flags := uintptr(windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if filepath.IsAbs(path) {
		flags |= windows.LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR
	}
	handle, err := windows.LoadLibraryEx(path, 0, flags)
	return uintptr(handle), err
}

func bindSymbol(function any, handle uintptr, name string) bool {
	address, err := windows.GetProcAddress(windows.Handle(handle), name)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err == nil
}

func goString(text *byte) string { return windows.BytePtrToString(text) }
