//go:build !amd64

package kernel

// Triples has no kernel on this processor.
func Triples([]byte, int, []complex64, []float32) (done int) { return 0 }

// Average has no kernel on this processor.
func Average([]complex64, []float32, []complex64, []float32) (done, flagged int) { return 0, 0 }
