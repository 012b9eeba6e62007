//go:build unix

package memory

import "golang.org/x/sys/unix"

// reserve returns at least size bytes, and the call that frees them.
func reserve(size int) (bytes []byte, release func()) {
	bytes, err := unix.Mmap(-1, 0, max(size, regionBytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil { // as under ulimit -v
		return reserveOnHeap(size)
	}
	adviseHugePages(bytes)
	return bytes, func() { _ = unix.Munmap(bytes) }
}
