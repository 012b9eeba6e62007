package memory

import (
	"slices"
	"testing"
	"unsafe"
)

func TestMakeGivesAlignedZeros(t *testing.T) {
	for _, n := range []int{1, 3, 17, 1000, 1<<20 + 5} {
		x := Make[float32](n)
		if len(x) != n || cap(x) != n || uintptr(unsafe.Pointer(&x[0]))%cacheLine != 0 || slices.Max(x) != 0 {
			t.Errorf("Make(%d) has length %d and capacity %d, at %p", n, len(x), cap(x), x)
		}
	}
	if x := Make[complex64](0); len(x) != 0 {
		t.Errorf("Make(0) has length %d", len(x))
	}
}
