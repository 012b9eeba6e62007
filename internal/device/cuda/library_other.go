//go:build !((linux || windows) && (amd64 || arm64))

package cuda

import (
	"errors"
	"fmt"
	"runtime"
)

// NVIDIA has no CUDA for this system, so no library ever opens.

const (
	driverName   = "the CUDA driver"
	builtinsName = "NVRTC %d.%d"
)

func compilerName(major int) string { return fmt.Sprint("NVRTC ", major) }

func toolkitFolder() string { return "" }

func openLibrary(string) (uintptr, error) {
	return 0, fmt.Errorf("%w on %s/%s", errors.ErrUnsupported, runtime.GOOS, runtime.GOARCH)
}

func bindSymbol(any, uintptr, string) bool { return false }

func goString(*byte) string { return "" }
