package cuda

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func TestCandidatesCoverInstallations(t *testing.T) {
	const packages = "lib/python3.12/site-packages"
	inPython := []string{".", packages, packages + "/nvidia", packages + "/torch", packages + "/torch/lib"}
	for place, folders := range map[string][]string{
		packages + "/nvidia/cuda_nvrtc/lib": inPython, // CUDA 12
		packages + "/nvidia/cu13/lib":       inPython,
		"lib64":                             {".", "lib64"},
		"bin/x64":                           {"."},
		"Lib/site-packages/torch/lib":       {".", "Lib/site-packages", "Lib/site-packages/torch"},
	} {
		root := filepath.Join(t.TempDir(), "my [env]")
		want := filepath.Join(root, place, "library.so")
		writeFile(t, want, "")
		for _, folder := range folders {
			if got := candidates(filepath.Join(root, folder), "library.so"); !slices.Contains(got, want) {
				t.Errorf("from %s, %s is not among %v", folder, place, got)
			}
		}
	}
}

func TestNoFolderIsNotTheWorkingFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "library.so", "")
	if got := candidates("", "library.so"); got != nil {
		t.Errorf("found %v", got)
	}
}

func TestFindLibraryNamesTheCause(t *testing.T) {
	folder := t.TempDir()
	const name = "libvisage-test.so"
	_, err := findLibrary(folder, name)
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	if err == nil || !strings.Contains(err.Error(), name+" is neither under "+folder) {
		t.Errorf("a missing library gives %v", err)
	}
	broken := filepath.Join(folder, "lib", name)
	writeFile(t, broken, "not a library")
	if _, err := findLibrary(folder, name); err == nil || !strings.Contains(err.Error(), "cannot load "+broken) {
		t.Errorf("a broken library gives %v", err)
	}
}

func TestCacheRebuildsOnlyWhatIsDamaged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "image")
	expect := func(when string, wantBuilt bool) {
		t.Helper()
		built := false
		image, err := cached(path, func() ([]byte, error) {
			built = true
			return []byte("machine code"), nil
		})
		if string(image) != "machine code" || err != nil || built != wantBuilt {
			t.Errorf("%s: got %q and %v, and built is %t", when, image, err, built)
		}
	}
	expect("at first", true)
	expect("again", false)
	if err := os.Truncate(path, 40); err != nil {
		t.Fatal(err)
	}
	expect("cut short", true)
	expect("mended", false)
	path = filepath.Join(path, "under a file")
	expect("with nowhere to write", true)
}
