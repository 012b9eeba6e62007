package memory

import "golang.org/x/sys/unix"

// adviseHugePages is a hint: where it fails, small pages serve.
func adviseHugePages(pages []byte) { _ = unix.Madvise(pages, unix.MADV_HUGEPAGE) }
