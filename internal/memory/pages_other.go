//go:build !linux

package memory

import (
	"errors"
	"os"
)

func adviseHugePages([]byte) {}

func dropPages([]byte) {}

func mappedBytes() (_ Bytes, known bool) { return 0, false }

func allocate(*os.File, int) error { return errors.ErrUnsupported }

func inMemory(string) bool { return false }
