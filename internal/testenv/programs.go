package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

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

// Run returns what another program prints, and ends the test if it fails.
func Run(tb testing.TB, program string, args ...string) []byte {
	tb.Helper()
	var complaints bytes.Buffer
	command := exec.CommandContext(tb.Context(), program, args...)
	command.Stderr = &complaints
	out, err := command.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s%s", program, err, out, &complaints)
	}
	return out
}

// DS9 runs a Tcl script in DS9, on a screen of its own, and returns what it prints.
func DS9(t *testing.T, script string) []byte {
	t.Helper()
	xvfb, ds9, home := Program(t, "xvfb-run"), Program(t, "ds9"), t.TempDir()
	t.Setenv("HOME", home)
	for name, text := range map[string]string{
		// These preferences keep DS9 from serving or calling other programs.
		".ds9.prf":   "set ::pds9(xpa) 0\nset ::pds9(samp) 0\n",
		"script.tcl": "if {$::pds9(xpa) || $::pds9(samp) || [catch {" + script + "}]} {puts stderr $::errorInfo; exit 1}\nexit 0\n",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// DS9 reports trouble in a dialogue, and would wait there for ever.
	return Run(t, xvfb, "-a", "-s", "-screen 0 1280x1024x24", "timeout", "150", ds9, "-source", filepath.Join(home, "script.tcl"))
}
