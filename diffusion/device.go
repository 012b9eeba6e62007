package diffusion

import (
	"errors"
	"fmt"

	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/internal/device/cuda"
)

// Device is the hardware that samples or trains. Its Name method describes it,
// and Close releases it; the other methods are internal.
type Device = device.Device

// ErrOutOfMemory says that even one image does not fit on the device.
var ErrOutOfMemory = device.ErrOutOfMemory

// OpenDevice opens "cpu", "cuda", or for "auto" a GPU if there is one and
// otherwise the CPU. NVIDIA's libraries are sought in the folder libraries or,
// if that is empty, on the loader's path.
func OpenDevice(name, libraries string) (Device, error) {
	switch name {
	case "cpu":
		return cpu.New(), nil
	case "cuda", "auto":
		d, err := cuda.Open(libraries)
		if name == "auto" && errors.Is(err, cuda.ErrUnavailable) {
			return cpu.New(), nil
		}
		return d, err
	}
	return nil, fmt.Errorf("the device %q is unknown; use auto, cpu or cuda", name)
}
