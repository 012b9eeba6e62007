//go:build !unix

package memory

func reserve(size int) (bytes []byte, release func()) { return reserveOnHeap(size) }
