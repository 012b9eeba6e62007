//go:build !amd64

package cpu

import "github.com/visage/visage/internal/simd"

var levels = map[simd.Level]kernels{simd.Portable: portable}
