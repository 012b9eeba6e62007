package diffusion

import (
	_ "embed"
	"strings"

	"github.com/visage/visage/diffusion/unet"
)

// BuiltIn names the prior that is inside visage. weights/README.md has its
// credit and terms of use.
const BuiltIn = "built-in"

//go:embed weights/prior.safetensors
var builtIn []byte

// LoadPrior reads the prior in a file, or the built-in one if path is BuiltIn or empty.
func LoadPrior(path string) (*unet.File, error) {
	if path == "" || strings.EqualFold(path, BuiltIn) {
		return unet.Decode(builtIn)
	}
	return unet.ReadFile(path)
}
