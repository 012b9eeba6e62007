package kernel_test

import (
	"encoding/binary"
	"testing"

	"github.com/visage/visage/internal/simd"
	"github.com/visage/visage/internal/testenv"
	"github.com/visage/visage/uvdata/internal/kernel"
)

func TestTriplesStayWithinTheirSlices(t *testing.T) {
	values := make([]float32, 200)
	for i := range values {
		values[i] = float32(i) + 0.123
	}
	raw, _ := binary.Append(nil, binary.BigEndian, values)
	testenv.EachLevel(t, func(t *testing.T) {
		for _, stride := range []int{3, 6, 12} {
			for n := 1; n < 14; n++ {
				vis, weight := make([]complex64, n+1), make([]float32, n+1)
				done := kernel.Triples(raw[:4*((n-1)*stride+3)], 4*stride, vis[:n], weight[:n])
				if vis[done] != 0 || weight[done] != 0 || simd.Active > simd.Portable && done < n-kernel.Step {
					t.Fatal(stride, n, done, vis, weight)
				}
				for i := range done {
					if want := values[i*stride:]; vis[i] != complex(want[0], want[1]) || weight[i] != want[2] {
						t.Fatal(stride, n, vis, weight)
					}
				}
			}
		}
	})
}
