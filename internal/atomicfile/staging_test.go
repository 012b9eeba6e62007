package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	before = map[string]string{"a": "old", "b": "old", "stale": "old"}
	after  = map[string]string{"a": "new", "b": "new", "c": "new"}
)

// Three files go aside, one rename marks the turn, and three files come in.
const renames = 7

func folderWithOldResult(t *testing.T) string {
	folder := t.TempDir()
	for name, content := range before {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	return folder
}

// replace commits the new result, and calls fault in place of rename number n.
func replace(t *testing.T, folder string, n int, fault func() error) error {
	defer func() { rename = os.Rename }()
	rename = func(from, to string) error {
		if n--; n == -1 {
			return fault()
		}
		return os.Rename(from, to)
	}
	group := Group{Overwrite: true}
	defer group.Discard()
	for name, content := range after {
		must(t, group.Stage(filepath.Join(folder, name), text(content)))
	}
	group.Remove(filepath.Join(folder, "stale"))
	return group.Commit()
}

func TestFailureAtAnyRenameKeepsTheOldResult(t *testing.T) {
	failure := errors.New("no space")
	for n := range renames + 1 {
		folder := folderWithOldResult(t)
		err := replace(t, folder, n, func() error { return failure })
		if n == renames {
			must(t, err)
			wantFolder(t, folder, after)
		} else if wantFolder(t, folder, before); !errors.Is(err, failure) {
			t.Errorf("rename %d: %v", n, err)
		}
	}
}

func TestKillAtAnyRenameMixesNothingAndIsMended(t *testing.T) {
	if folder := os.Getenv("KILL_IN"); folder != "" {
		n, _ := strconv.Atoi(os.Getenv("KILL_AT"))
		_ = replace(t, folder, n, func() error { os.Exit(9); return nil })
	}
	for n := range renames {
		folder := folderWithOldResult(t)
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "KILL_IN="+folder, fmt.Sprint("KILL_AT=", n))
		if err := child.Run(); child.ProcessState.ExitCode() != 9 {
			t.Fatalf("rename %d: the writer ended with %v", n, err)
		}
		want := before
		if n > len(before) {
			want = after
		}
		for _, name := range []string{"a", "b", "c", "stale"} {
			if content, err := os.ReadFile(filepath.Join(folder, name)); err == nil && string(content) != want[name] {
				t.Errorf("rename %d: %s holds %q", n, name, content)
			}
		}
		must(t, Check(true, filepath.Join(folder, "a"), filepath.Join(folder, "b"), filepath.Join(folder, "c")))
		wantFolder(t, folder, want)
	}
}

func TestCheckSparesLiveWritersAndOtherResults(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "a")
	var live Group
	must(t, live.Stage(path, text("live")))
	must(t, Check(false, path))
	must(t, live.Commit())

	elsewhere := &staging{folder, stagingPrefix + strings.Repeat("x", 8) + "-1-RANDOM"}
	must(t, os.MkdirAll(elsewhere.sub(incoming), 0o777))
	must(t, os.WriteFile(elsewhere.path(incoming, path), nil, 0o600))
	must(t, Check(true, path))
	for _, name := range []string{"", incoming, incoming + "/a"} {
		must(t, os.Chtimes(elsewhere.sub(name), time.Time{}, time.Now().Add(-2*abandonedAfter)))
	}
	must(t, Check(true, filepath.Join(folder, "b")))
	if !exists(elsewhere.path(incoming, path)) {
		t.Error("another host's file is gone, though it was recent or not asked for")
	}
	must(t, Check(true, path))
	wantFolder(t, folder, map[string]string{"a": "live"})
}
