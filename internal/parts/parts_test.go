package parts

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/visage/visage/internal/testenv"
)

func check(tb testing.TB, errs ...error) {
	tb.Helper()
	if err := errors.Join(errs...); err != nil {
		tb.Fatal(err)
	}
}

func TestOnlyTheSameFactsFindTheParts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x-parts")
	first := testenv.Must(Open(path, Facts{"size": "64"}, nil, nil, false))
	if _, err := os.Stat(path); err == nil || first.Resumed() {
		t.Fatal("opening a new job made its folder, or resumed")
	}
	late := testenv.Must(Open(path, Facts{"size": "32"}, nil, nil, false))
	check(t, first.Save("a", 1), first.Save("a", 2))
	if err := late.Save("a", 3); err == nil {
		t.Error("another job that started meanwhile stored a part")
	}
	defaults := Facts{"size": "auto", "newer": "off"}
	for want, facts := range map[string]Facts{
		`size was "64", not "32"`:   {"size": "32", "newer": "off"},
		`newer was "off", not "on"`: {"size": "64", "newer": "on"},
		`size was "64", not ""`:     {"newer": "off"},
	} {
		if _, err := Open(path, facts, defaults, nil, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	var value int
	if later := testenv.Must(Open(path, Facts{"size": "64", "newer": "off"}, defaults, nil, true)); !testenv.Must(later.Load("a", &value)) || value != 1 {
		t.Errorf("a release with one more setting read %d", value)
	}

	other := testenv.Must(Open(path, Facts{"size": "32"}, nil, nil, true))
	if other.Has("a") || !first.Has("a") {
		t.Error("the replacing job sees the old part, or removed it before it had one")
	}
	mine := filepath.Join(path, "notes.txt")
	check(t, other.Save("b", 4), os.WriteFile(mine, nil, 0o600))
	if first.Has("a") {
		t.Error("the replaced job's part is still there")
	}
	if check(t, other.Remove()); len(testenv.Must(os.ReadDir(path))) != 1 {
		t.Error("the user's file should be all that is left")
	}
}

func TestLaterAndForeignManifestsAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"format 2":     `{"format": "visage parts", "version": 2, "facts": []}`,
		"not visage's": `{"name": "mine"}`,
		"damaged id":   `{"format": "visage parts", "version": 1, "id": "../x"}`,
	} {
		path := t.TempDir()
		check(t, os.WriteFile(filepath.Join(path, manifestName), []byte(text), 0o600))
		if _, err := Open(path, nil, nil, nil, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzChangedPartIsNeverLoaded(f *testing.F) {
	folder, want := testenv.Must(Open(f.TempDir(), nil, nil, nil, false)), []float32{1, -2, 3e-9}
	other := testenv.Must(Open(f.TempDir(), Facts{"seed": "2"}, nil, nil, false))
	check(f, folder.Save("a", want), folder.Save("b", []float32{5}), other.Save("a", []float32{5}))
	whole := testenv.Must(os.ReadFile(folder.partPath("a")))
	flipped := slices.Clone(whole)
	flipped[len(whole)-6] ^= 1
	for _, seed := range [][]byte{whole, flipped, whole[:len(whole)-1], nil, testenv.Must(os.ReadFile(folder.partPath("b"))), testenv.Must(os.ReadFile(other.partPath("a")))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		check(t, os.WriteFile(folder.partPath("a"), data, 0o600))
		var got []float32
		found := testenv.Must(folder.Load("a", &got))
		if found != bytes.Equal(data, whole) || found != folder.Has("a") || found && !slices.Equal(got, want) {
			t.Errorf("found %v: %v", found, got)
		}
	})
}

func TestStampFollowsTheData(t *testing.T) {
	set := filepath.Join(t.TempDir(), "obs.ms")
	check(t, os.Mkdir(set, 0o700))
	then := time.Unix(1e9, 0)
	write := func(name, text string, at time.Time) string {
		check(t, os.WriteFile(filepath.Join(set, name), []byte(text), 0o600), os.Chtimes(filepath.Join(set, name), at, at))
		return Stamp(set)
	}
	first := write("table.f0", "data", then)
	if write("table.lock", "reader", time.Now()) != first || os.Symlink(set, set+".link") == nil && Stamp(set+".link") != first {
		t.Error("a reader's lock or a link changes the stamp")
	}
	if write("table.f0", "date", then) == first || write("table.f0", "data", then.Add(time.Second)) == first {
		t.Error("other content or another time leaves the stamp as it was")
	}
}
