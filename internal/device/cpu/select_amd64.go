package cpu

import "github.com/visage/visage/internal/simd"

var levels = map[simd.Level]kernels{
	simd.Portable: portable,
	simd.AVX2: {
		lanes:    8,
		multiply: multiplyAVX2, finish: finishAVX2,
		transformInput: transformInputAVX2, transformWeights: transformWeightsAVX2, transformOutput: transformOutputAVX2,
		adjointOutput: adjointOutputAVX2, adjointWeights: adjointWeightsAVX2,
		add: addAVX2, combine: combineAVX2, dot: dotAVX2, noise: noiseAVX2, blur: blurAVX2,
		scale: scaleAVX2, inverseRoot: inverseRootAVX2, compress: compressAVX2,
		features: featuresAVX2, estimate: estimateAVX2, loss: lossAVX2, adam: adamAVX2,
	},
	simd.AVX512: {
		lanes:    16,
		multiply: multiplyAVX512, finish: finishAVX512,
		transformInput: transformInputAVX512, transformWeights: transformWeightsAVX512, transformOutput: transformOutputAVX512,
		adjointOutput: adjointOutputAVX512, adjointWeights: adjointWeightsAVX512,
		add: addAVX512, combine: combineAVX512, dot: dotAVX512, noise: noiseAVX512, blur: blurAVX512,
		scale: scaleAVX512, inverseRoot: inverseRootAVX512, compress: compressAVX512,
		features: featuresAVX512, estimate: estimateAVX512, loss: lossAVX512, adam: adamAVX512,
	},
}
