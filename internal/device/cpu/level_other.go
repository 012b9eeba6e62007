package cpu

import "github.com/visage/visage/internal/simd"

func kernelsFor(simd.Level) kernels { return portable }
