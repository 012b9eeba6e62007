package kernel

import "github.com/visage/visage/internal/simd"

func init() {
	families[simd.AVX2] = family{subtractAVX2, searchAVX2, combineAVX2}
	families[simd.AVX512] = family{subtractAVX512, searchAVX512, combineAVX512}
}
