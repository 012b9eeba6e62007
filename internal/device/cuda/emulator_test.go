package cuda

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/testenv"
)

// TestOnEmulator needs no GPU: testdata/emulator stands in for the driver and
// runs the kernels' own source. docs/gpu.md shows how to run all tests on it.
func TestOnEmulator(t *testing.T) {
	if runtime.GOOS != "linux" || !cpu.X86.HasAVX2 {
		t.Skip("the emulator needs Linux and AVX2")
	}
	testenv.Program(t, "g++")
	folder := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "sh", "testdata/emulator/build.sh", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Setenv("XDG_CACHE_HOME", folder)
	t.Setenv("VISAGE_CUDA_LIBRARIES", folder)

	for _, c := range []struct{ setting, value, want string }{
		{"EMULATOR_CARDS", "0", "shows no card"},
		{"EMULATOR_MAJOR", "7", "compute capability 7.0"},
		{"EMULATOR_MAJOR", "30", "too old for visage or this card"},
		{"EMULATOR_DRIVER", "11080", "CUDA 11.8"},
		{"EMULATOR_MEMORY", "1000", "out of device memory"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Setenv(c.setting, c.value)
			d, err := Open(folder)
			if d != nil || !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "--device cpu") {
				t.Errorf("got %v", err)
			}
		})
	}
	t.Run("a failure is kept", testFailureIsKept)
	t.Run("filters that do not fit", testFiltersThatDoNotFit)
	t.Run("uploads", TestUploadsQueue)
	t.Run("network", TestNetworkAgreesWithCPU)
	if entries, err := os.ReadDir(filepath.Join(folder, "visage", "cuda")); len(entries) == 0 {
		t.Errorf("nothing is cached (%v)", err)
	}
}

func testFailureIsKept(t *testing.T) {
	d, err := Open(os.Getenv("VISAGE_CUDA_LIBRARIES"))
	if err != nil {
		t.Fatal(err)
	}
	b := (&device.Arena{Device: d}).Floats(4)
	for _, fault := range []string{"1", "0"} {
		t.Setenv("EMULATOR_FAULT", fault)
		d.Combine(b, 1, device.Term{Gain: 1})
		if err := d.Download(make([]float32, 4), b); err == nil || !strings.Contains(err.Error(), "CUDA error 719") {
			t.Errorf("Download gives %v", err)
		}
	}
	if d.Close() == nil {
		t.Error("Close hides the failure")
	}
}

func testFiltersThatDoNotFit(t *testing.T) {
	t.Setenv("EMULATOR_MEMORY", "40000000")
	g := openGPU(t)
	newFilter := func(batch, height, width int) error {
		spectrum := device.Spectrum{Width: width, Height: height, Gain: make([]float32, width*height)}
		_, err := g.NewFilter(device.Shape{Batch: batch, Height: height, Width: width}, spectrum)
		return err
	}
	if err := newFilter(1000, 64, 64); !errors.Is(err, device.ErrOutOfMemory) || len(g.allocations) != 0 {
		t.Errorf("a large batch gives %v, and leaves %d allocations", err, len(g.allocations))
	}
	if err := newFilter(1, 2, 1<<15); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("a long side gives %v", err)
	}
	if err := newFilter(1, 14, 16); err == nil || !strings.Contains(err.Error(), "side of 14") {
		t.Errorf("a factor of 7 gives %v", err)
	}
	if err := newFilter(10, 64, 64); err != nil {
		t.Errorf("a smaller batch gives %v", err)
	}
}
