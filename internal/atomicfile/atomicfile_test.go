package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFolder(t *testing.T, folder string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	got := map[string]string{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
		got[entry.Name()] = string(content)
	}
	if !maps.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestOldFileSurvivesAllButASuccessfulOverwrite(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new", "folder")
	path := filepath.Join(folder, "a")
	must(t, Write(path, false, text("old")))
	if err := Write(path, false, text("new")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("writing over a file gave %v", err)
	}
	failure := errors.New("half way")
	if err := Write(path, true, func(w io.Writer) error { return errors.Join(text("ne")(w), failure) }); !errors.Is(err, failure) {
		t.Errorf("a failed write gave %v", err)
	}
	wantFolder(t, folder, map[string]string{"a": "old"})
	must(t, Write(path, true, text("new")))
	wantFolder(t, folder, map[string]string{"a": "new"})
}

func TestGroupAppearsTogetherOrNotAtAll(t *testing.T) {
	folder := t.TempDir()
	a, b := filepath.Join(folder, "a"), filepath.Join(folder, "b")
	for _, overwrite := range []bool{false, true} {
		group := Group{Overwrite: overwrite}
		must(t, errors.Join(group.Stage(a, text("1")), group.Stage(b, text("2"))))
		must(t, os.WriteFile(b, []byte("came meanwhile"), 0o600))
		if err := group.Commit(); (err == nil) != overwrite {
			t.Errorf("overwrite %v: commit gave %v", overwrite, err)
		}
		if group.Discard(); !overwrite {
			wantFolder(t, folder, map[string]string{"b": "came meanwhile"})
		}
	}
	wantFolder(t, folder, map[string]string{"a": "1", "b": "2"})
}

func TestOneFailureStopsTheOtherWriters(t *testing.T) {
	folder, failure := t.TempDir(), errors.New("no pixels")
	endless := func(w io.Writer) (err error) {
		for err == nil {
			_, err = w.Write(nil)
			runtime.Gosched()
		}
		return err
	}
	files := []File{{filepath.Join(folder, "a"), endless}, {filepath.Join(folder, "b"), func(io.Writer) error { return failure }}}
	if err := WriteAll(t.Context(), false, files); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	wantFolder(t, folder, nil)
}

func TestCheckForeseesFailureAndLeavesNothing(t *testing.T) {
	folder := t.TempDir()
	file := filepath.Join(folder, "file")
	must(t, Write(file, false, text("x")))
	must(t, errors.Join(Check(false, filepath.Join(folder, "x", "y", "z")), Check(true, file)))
	for name, err := range map[string]error{
		"taken": Check(false, file), "a folder": Check(true, folder), "under a file": Check(true, filepath.Join(file, "z")),
	} {
		if err == nil {
			t.Errorf("a path that is %s passed", name)
		}
	}
	wantFolder(t, folder, map[string]string{"file": "x"})
}
