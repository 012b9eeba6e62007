package cuda

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// library is a loaded shared library. It stays loaded until the process ends.
type library struct {
	handle uintptr
	path   string
}

// layouts are the places of NVIDIA's libraries under a CUDA toolkit, a conda or
// virtual environment, its site-packages, or the nvidia or torch package there.
var layouts = []string{
	".", "lib64", "lib", "bin", "bin/x64", "Library/bin",
	"cu*/lib", "nvidia/cu*/lib", "lib/python3*/site-packages/nvidia/cu*/lib",
	"torch/lib", "Lib/site-packages/torch/lib",
}

// candidates lists the files under folder that have the given name.
func candidates(folder, name string) []string {
	if folder == "" {
		return nil
	}
	folder, _ = filepath.Abs(folder) // an empty result matches nothing
	roots := []string{folder}
	for _, inside := range []string{folder, filepath.Dir(folder)} {
		if filepath.Base(inside) == "torch" { // its libraries are in the package beside it
			roots = append(roots, filepath.Dir(inside))
		}
	}
	var found []string
	for _, root := range roots {
		for _, layout := range layouts {
			matches, _ := fs.Glob(os.DirFS(root), path.Join(layout, name)) // the patterns are well formed
			for _, match := range matches {
				found = append(found, filepath.Join(root, filepath.FromSlash(match)))
			}
		}
	}
	return found
}

// findLibrary loads the first of names that is under folder, or else the first
// that the system's loader finds, or else the first in the usual CUDA toolkit.
func findLibrary(folder string, names ...string) (library, error) {
	under := func(folder string) (paths []string) {
		for _, name := range names {
			paths = append(paths, candidates(folder, name)...)
		}
		return paths
	}
	var cause error
	for _, path := range append(append(under(folder), names...), under(toolkitFolder())...) {
		handle, err := openLibrary(path)
		if err == nil {
			return library{handle, path}, nil
		}
		if cause == nil && (filepath.IsAbs(path) || errors.Is(err, errors.ErrUnsupported)) {
			cause = fmt.Errorf("cannot load %s (%w)", path, err)
		}
	}
	switch {
	case cause != nil:
		return library{}, cause
	case folder != "":
		return library{}, fmt.Errorf("%s is neither under %s nor on the system's library path", names[0], folder)
	}
	return library{}, fmt.Errorf("%s is not on the system's library path", names[0])
}

// bind points each function variable at the symbol of its name.
func (l library) bind(functions map[string]any) error {
	for name, function := range functions {
		if !bindSymbol(function, l.handle, name) {
			return fmt.Errorf("%s lacks %s", l.path, name)
		}
	}
	return nil
}
