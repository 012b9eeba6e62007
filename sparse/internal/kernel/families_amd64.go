package kernel

import "github.com/visage/visage/internal/simd"

func init() {
	families[simd.AVX2] = family{splineAVX2, addScaledAVX2, clampAVX2, descendAVX2}
	families[simd.AVX512] = family{splineAVX512, addScaledAVX512, clampAVX512, descendAVX512}
}
