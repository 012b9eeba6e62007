package robust

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/visage/visage/internal/testenv" // seeds rapid
)

func TestMedianMatchesASort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float32Range(-4, 4), 1, 200).Draw(t, "values")
		want := slices.Sorted(slices.Values(values))[len(values)/2]
		if got := Median(values); got != want {
			t.Fatalf("got %g, want %g", got, want)
		}
	})
}
