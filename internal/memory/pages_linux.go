package memory

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages is a hint for all the pages that bytes touch: where it fails,
// small pages serve.
func adviseHugePages(bytes []byte) {
	start := uintptr(unsafe.Pointer(&bytes[0]))
	first, end := start&^(hugePage-1), (start+uintptr(len(bytes))+hugePage-1)&^(hugePage-1)
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, first, end-first, unix.MADV_HUGEPAGE)
}

// dropPages takes the pages that lie wholly in bytes out of the process. Those
// of a file keep their contents, and others become zeros.
func dropPages(bytes []byte) {
	page := os.Getpagesize()
	if head := int(-uintptr(unsafe.Pointer(&bytes[0])) % uintptr(page)); head+page <= len(bytes) {
		_ = unix.Madvise(bytes[head:][:(len(bytes)-head)/page*page], unix.MADV_DONTNEED)
	}
}

// mappedBytes returns how much of the process's resident memory belongs to files.
func mappedBytes() (_ Bytes, known bool) {
	var size, resident, shared Bytes
	text, _ := os.ReadFile("/proc/self/statm")
	_, err := fmt.Sscan(string(text), &size, &resident, &shared)
	return shared * Bytes(os.Getpagesize()), err == nil
}

// allocate reserves disk space for an empty file.
func allocate(file *os.File, size int) error {
	for {
		if err := unix.Fallocate(int(file.Fd()), 0, 0, int64(size)); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// inMemory reports whether a folder's files take memory, not disk.
func inMemory(folder string) bool {
	var system unix.Statfs_t
	return unix.Statfs(folder, &system) == nil && system.Type == unix.TMPFS_MAGIC
}
