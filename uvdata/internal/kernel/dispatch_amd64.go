package kernel

import "github.com/visage/visage/internal/simd"

// Triples decodes samples of three big-endian float32, stride bytes apart, and returns how many.
func Triples(raw []byte, stride int, vis []complex64, weight []float32) (done int) {
	const loaded = 16 // bytes for each sample
	done = len(vis) &^ (Step - 1)
	if (done-1)*stride+loaded > len(raw) {
		done -= Step
	}
	if simd.Active < simd.AVX2 || done <= 0 || stride < 0 {
		return 0
	}
	_ = raw[(done-1)*stride+loaded-1]
	triplesAVX2(raw, stride, vis[:done], weight[:done])
	return done
}

// Average replaces the first hand with Stokes I while both hands are usable, and
// with zero while both are flagged. It returns how many samples it did, and how
// many of them were flagged.
func Average(vis []complex64, weight []float32, vis2 []complex64, weight2 []float32) (done, flagged int) {
	n := len(vis) &^ (Step - 1)
	if simd.Active < simd.AVX2 || n == 0 {
		return 0, 0
	}
	return averageAVX2(vis[:n], weight[:n], vis2[:n], weight2[:n])
}
