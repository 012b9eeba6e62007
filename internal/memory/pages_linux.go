package memory

import (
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
