//go:build unix

package main

import (
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/visage/visage/internal/testenv"
)

var quickClean = slices.Concat(smallGrid, []string{"--method=hogbom", "--overwrite"})

// contents maps each name in a folder, hidden or not, to its bytes.
func contents(t *testing.T, folder string) map[string]string {
	entries, err := os.ReadDir(folder)
	succeed(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		files[entry.Name()] = string(data)
	}
	return files
}

func wantContents(t *testing.T, folder string, want map[string]string) {
	t.Helper()
	if got := contents(t, folder); !maps.Equal(got, want) {
		t.Errorf("%s has changed, and holds %v", folder, slices.Sorted(maps.Keys(got)))
	}
}

func withEarlierResult(t *testing.T) map[string]string {
	inFolderWithGalaxy(t, "g.uvfits")
	succeed(t, execute(t, imageArgs("g.uvfits", "out/a", quickClean, "--niter=5")...))
	return contents(t, "out")
}

// A read that never returns stands for any step that does not look at its context.
func TestSignalEndsARunThatIsStuck(t *testing.T) {
	earlier := withEarlierResult(t)
	succeed(t, syscall.Mkfifo("stuck.yaml", 0o600))
	run := exec.CommandContext(t.Context(), "visage", imageArgs("g.uvfits", "out/a", quickClean, "--config=stuck.yaml")...)
	succeed(t, run.Start())
	pipe, err := os.OpenFile("stuck.yaml", os.O_WRONLY, 0) // returns once visage reads
	succeed(t, err, run.Process.Signal(syscall.SIGTERM))
	defer pipe.Close()
	if err := run.Wait(); run.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("it ended with %v", err)
	}
	wantContents(t, "out", earlier)
}

func TestKillWhileWritingKeepsTheEarlierResult(t *testing.T) {
	earlier := withEarlierResult(t)
	for range 20 {
		run := exec.CommandContext(t.Context(), "visage", imageArgs("g.uvfits", "out/a", quickClean)...)
		succeed(t, run.Start())
		ended := make(chan error, 1)
		go func() { ended <- run.Wait() }()
		staged := func() bool {
			paths, _ := filepath.Glob("out/.visage-*/new/*")
			return paths != nil
		}
		for len(ended) == 0 && !staged() {
			time.Sleep(time.Millisecond)
		}
		_ = run.Process.Kill()
		if <-ended; !staged() { // the kill came too late
			succeed(t, execute(t, imageArgs("g.uvfits", "out/a", quickClean, "--niter=5")...))
			earlier = contents(t, "out")
			continue
		}
		wantFailure(t, execute(t, "image", "g.uvfits", "-o", "out/a"), "give --overwrite") // and clears up
		wantContents(t, "out", earlier)
		return
	}
	t.Fatal("no kill fell while the files were written")
}

// Past its limit on a file's size, a program's writes fail as they do on a full disk.
func TestFailingWritesKeepTheEarlierResult(t *testing.T) {
	earlier := withEarlierResult(t)
	for _, more := range [][]string{{"--checkpoint-after=never"}, {"--channels-out=all"}} {
		args := append([]string{"-c", `ulimit -f 8 && exec visage "$@"`, "sh"}, imageArgs("g.uvfits", "out/a", quickClean, more...)...)
		if out, err := exec.CommandContext(t.Context(), "sh", args...).CombinedOutput(); err == nil || !bytes.Contains(out, []byte("cannot write")) {
			t.Errorf("%v: %v: %s", more, err, out)
		}
		wantContents(t, "out", earlier)
	}
}

func TestFullDiskKeepsTheEarlierResult(t *testing.T) {
	if runtime.GOOS != "linux" || os.Getenv("VISAGE_TEST_ALL") == "" {
		t.Skip("mounting a small disk takes root, as under .ci/run")
	}
	earlier := withEarlierResult(t)
	// The disk has room for the earlier result, and for none, a third or two thirds of another.
	const script = `size=$(du -sk out | cut -f1) && mkdir disk && for thirds in 3 4 5; do
		mount -t tmpfs -o size=$((size * thirds / 3))k none disk && cp out/* disk && ! visage "$@" && cp -r disk left$thirds || exit 1
	done`
	args := append([]string{"--mount", "sh", "-c", script, "sh"}, imageArgs("g.uvfits", "disk/a", quickClean)...)
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "unshare"), args...).CombinedOutput()
	if err != nil || strings.Count(string(out), "no space left on device") != 3 {
		t.Fatalf("%v: %s", err, out)
	}
	for _, folder := range []string{"left3", "left4", "left5"} {
		wantContents(t, folder, earlier)
	}
}
