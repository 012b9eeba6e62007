package cuda

import (
	"errors"
	"os"
	"testing"

	"github.com/visage/visage/internal/device/devicetest"
)

// openGPU skips the test where there is no GPU, unless VISAGE_CUDA_LIBRARIES
// says that there should be one.
func openGPU(tb testing.TB) *gpu {
	tb.Helper()
	folder := os.Getenv("VISAGE_CUDA_LIBRARIES")
	d, err := Open(folder)
	if errors.Is(err, ErrUnavailable) && folder == "" {
		tb.Skip(err)
	}
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := d.Close(); err != nil {
			tb.Error(err)
		}
	})
	return d.(*gpu)
}

func TestConformance(t *testing.T) {
	devicetest.Run(t, openGPU(t), devicetest.Tolerances{Float32: 2e-5, Feature: 2e-3})
}
