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

//go:embed weights/conditional.safetensors
var builtInConditional []byte

// LoadPrior reads the prior in a file, or DDRM's built-in one if path is BuiltIn or empty.
func LoadPrior(path string) (*unet.File, error) { return load(path, builtIn) }

// LoadConditional is LoadPrior for UCoS, which has a built-in network of its own.
func LoadConditional(path string) (*unet.File, error) { return load(path, builtInConditional) }

// IsBuiltIn reports whether a path stands for a built-in prior.
func IsBuiltIn(path string) bool { return path == "" || strings.EqualFold(path, BuiltIn) }

func load(path string, builtIn []byte) (*unet.File, error) {
	if IsBuiltIn(path) {
		return unet.Decode(builtIn)
	}
	return unet.ReadFile(path)
}
