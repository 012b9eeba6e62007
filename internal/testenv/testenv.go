// Package testenv finds what tests need beyond Go: the shared data and other
// programs. A test skips where one is missing, except in CI, where it fails.
// Importing it also seeds the property tests.
package testenv

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	_ "pgregory.net/rapid" // defines the flag that init sets

	"github.com/visage/visage/internal/simd"
)

// Property tests are repeatable unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "1") }

// Must returns a value, or panics with its error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Shared returns the path of a file under the folder "shared" beside the checkout.
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	_, source, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(source), "..", "..", "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		missing(tb, path)
	}
	return path
}

// EachLevel runs test once with each family of kernels that the processor allows.
func EachLevel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	defer func(level simd.Level) { simd.Active = level }(simd.Active)
	for _, level := range simd.Levels() {
		simd.Active = level
		t.Run(level.String(), test)
	}
}

// missing ends the test. .ci/run sets VISAGE_TEST_ALL.
func missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("VISAGE_TEST_ALL") != "" {
		tb.Fatalf("%s is missing", what)
	}
	tb.Skipf("%s is missing", what)
}
