// Package memory allocates the large arrays of numerical code.
package memory

import "unsafe"

const (
	cacheLine = 64
	hugePage  = 2 << 20
	// largeBytes is the size from which an array's pages are worth a system call.
	largeBytes = 1 << 20
)

// LargeImage is the number of pixels from which saving an image's memory is
// worth the time to touch it again.
const LargeImage = 1 << 20

// Make returns n zero values, which start on a cache line if their size is a
// power of two. A large array asks for huge pages, which are several times
// cheaper to touch first and to walk with long strides.
func Make[T any](n int) []T {
	size := unsafe.Sizeof(*new(T))
	buffer := make([]T, n+cacheLine/int(size)+1)
	skip := int(-uintptr(unsafe.Pointer(&buffer[0])) % cacheLine / size)
	buffer = buffer[skip : skip+n : skip+n]
	if bytes := bytesOf(buffer); len(bytes) >= largeBytes {
		adviseHugePages(bytes)
	}
	return buffer
}

// Discard gives up the contents of an array that holds no pointers, so that the
// system can have its pages without waiting for the garbage collector.
func Discard[T any](values []T) {
	if bytes := bytesOf(values); len(bytes) >= largeBytes {
		dropPages(bytes)
	}
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}
