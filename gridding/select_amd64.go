package gridding

import "github.com/visage/visage/internal/simd"

var vectorKernels = map[simd.Level]*kernels{
	simd.AVX2: {
		lanes: 8, keyRows: keyRowsAVX2, dropKeys: dropKeysAVX2, load: loadAVX2, aim: aimAVX2, flatKernels: flatAVX2,
		evaluateTaps: evaluateTapsAVX2, evaluateWeights: evaluateWeightsAVX2,
		expand: expandAVX2, contract: contractAVX2, addPlane: addPlaneAVX2, makePlane: makePlaneAVX2,
		correct: correctAVX2, add: addAVX2, copy: copyAVX2,
		spread: [...]windowFunc{minSupport: spread3AVX2, spread4AVX2, spread5AVX2, spread6AVX2, spread7AVX2, spread8AVX2},
		gather: [...]windowFunc{minSupport: gather3AVX2, gather4AVX2, gather5AVX2, gather6AVX2, gather7AVX2, gather8AVX2},
	},
	simd.AVX512: {
		lanes: 16, keyRows: keyRowsAVX2, dropKeys: dropKeysAVX2, load: loadAVX2, aim: aimAVX2, flatKernels: flatAVX2,
		evaluateTaps: evaluateTapsAVX512, evaluateWeights: evaluateWeightsAVX512,
		expand: expandAVX512, contract: contractAVX512, addPlane: addPlaneAVX512, makePlane: makePlaneAVX512,
		correct: correctAVX512, add: addAVX512, copy: copyAVX512,
		spread: [...]windowFunc{minSupport: spread3AVX512, spread4AVX512, spread5AVX512, spread6AVX512, spread7AVX512, spread8AVX512},
		gather: [...]windowFunc{minSupport: gather3AVX512, gather4AVX512, gather5AVX512, gather6AVX512, gather7AVX512, gather8AVX512},
	},
}

var flatAVX2 = &flatKernels{
	flatTaps: flatTapsAVX2, fold: foldAVX2, unfold: unfoldAVX2,
	spreadFlat: [...]flatFunc{minSupport: spreadFlat3AVX2, spreadFlat4AVX2, spreadFlat5AVX2, spreadFlat6AVX2, spreadFlat7AVX2, spreadFlat8AVX2},
	gatherFlat: [...]flatFunc{minSupport: gatherFlat3AVX2, gatherFlat4AVX2, gatherFlat5AVX2, gatherFlat6AVX2, gatherFlat7AVX2, gatherFlat8AVX2},
}
