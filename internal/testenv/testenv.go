// Package testenv finds what tests need beyond Go: the shared data and other
// programs. A test skips where one is missing, except in CI, where it fails.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/visage/visage/internal/simd"
)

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

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(tb, name)
	}
	return path
}

// Python returns the system's Python, once it has imported the given modules.
func Python(tb testing.TB, modules ...string) string {
	tb.Helper()
	python := Program(tb, "/usr/bin/python3")
	for _, module := range modules {
		if exec.CommandContext(tb.Context(), python, "-c", "import "+module).Run() != nil {
			missing(tb, "the Python module "+module)
		}
	}
	return python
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
