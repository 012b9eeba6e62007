//go:build !amd64

package gridding

import "github.com/visage/visage/internal/simd"

var vectorKernels map[simd.Level]*kernels
