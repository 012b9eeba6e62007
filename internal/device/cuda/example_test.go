package cuda_test

import (
	"errors"
	"fmt"

	"github.com/visage/visage/internal/device/cpu"
	"github.com/visage/visage/internal/device/cuda"
)

func ExampleOpen() {
	d, err := cuda.Open("")
	if errors.Is(err, cuda.ErrUnavailable) {
		d = cpu.New()
	}
	defer d.Close()
	fmt.Println(d.BatchPixels() > 0)
	// Output: true
}
