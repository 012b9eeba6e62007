package fft

import "github.com/visage/visage/internal/simd"

var vectorKernels = map[simd.Level]*kernels{
	simd.AVX2: {
		lanes:    8,
		forward:  [...]passFunc{2: forward2AVX2, forward3AVX2, forward4AVX2, forward5AVX2},
		inverse:  [...]passFunc{2: inverse2AVX2, inverse3AVX2, inverse4AVX2, inverse5AVX2},
		multiply: multiplyAVX2, copyVectors: copyVectorsAVX2, copyElements: copyElementsAVX2, transpose: transposeAVX2,
		split: splitAVX2, join: joinAVX2, realParts: realPartsAVX2,
	},
	simd.AVX512: {
		lanes:    16,
		forward:  [...]passFunc{2: forward2AVX512, forward3AVX512, forward4AVX512, forward5AVX512},
		inverse:  [...]passFunc{2: inverse2AVX512, inverse3AVX512, inverse4AVX512, inverse5AVX512},
		multiply: multiplyAVX512, copyVectors: copyVectorsAVX512, copyElements: copyElementsAVX512, transpose: transposeAVX2,
		split: splitAVX512, join: joinAVX512, realParts: realPartsAVX512,
	},
}
