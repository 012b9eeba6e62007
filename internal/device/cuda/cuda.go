// Package cuda runs the diffusion kernels on an NVIDIA GPU.
package cuda

import (
	"errors"
	"fmt"

	"github.com/visage/visage/internal/device"
)

// ErrUnavailable says that there is no usable driver, card or library.
var ErrUnavailable = errors.New("no usable NVIDIA GPU")

// Open returns the first GPU. Its error may wrap ErrUnavailable.
func Open(libraryFolder string) (device.Device, error) {
	return nil, fmt.Errorf("%w: this build has no GPU kernels; use --device cpu", ErrUnavailable)
}
