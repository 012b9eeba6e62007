// Package memory allocates the large arrays of numerical code.
package memory

import "unsafe"

const (
	cacheLine = 64
	hugePage  = 2 << 20
)

// Make returns n zero values, which start on a cache line if their size is a
// power of two. A large array asks for huge pages, which are several times
// cheaper to touch first and to walk with long strides.
func Make[T any](n int) []T {
	size := unsafe.Sizeof(*new(T))
	buffer := make([]T, n+cacheLine/int(size)+1)
	skip := int(-uintptr(unsafe.Pointer(&buffer[0])) % cacheLine / size)
	buffer = buffer[skip : skip+n : skip+n]
	if bytes := n * int(size); bytes >= 2*hugePage {
		start := unsafe.Pointer(&buffer[0])
		head := int(-uintptr(start) % hugePage)
		adviseHugePages(unsafe.Slice((*byte)(start), bytes)[head:][:(bytes-head)/hugePage*hugePage])
	}
	return buffer
}
