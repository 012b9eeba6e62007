package cuda

import (
	"testing"

	"github.com/visage/visage/internal/device"
)

// OpenForTest serves the tests that import package diffusion, which imports this one.
func OpenForTest(tb testing.TB) device.Device {
	tb.Helper()
	return openGPU(tb)
}
