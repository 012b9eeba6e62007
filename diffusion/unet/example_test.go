package unet_test

import (
	"fmt"

	"github.com/visage/visage/diffusion/unet"
)

func ExampleNewModel() {
	model := unet.NewModel(unet.Architecture{Widths: []int{16, 32}, Blocks: []int{1, 1}}, 1)
	fmt.Println(len(model.Weights), "parameters; sides in multiples of", model.Multiple())
	// Output: 36560 parameters; sides in multiples of 4
}
