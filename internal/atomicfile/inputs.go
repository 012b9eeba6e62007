package atomicfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// CheckApart refuses an output that is one of the inputs, by any name, or that
// lies inside one that is a folder, as a Measurement Set is.
func CheckApart(outputs, inputs []string) error {
	for _, output := range outputs {
		for _, input := range inputs {
			if SameFile(input, output) {
				return fmt.Errorf("the output %s would replace the input %s: choose another name", output, input)
			}
			if Inside(input, output) {
				return fmt.Errorf("the output %s would lie inside the input %s: choose another folder", output, input)
			}
		}
	}
	return nil
}

// SameFile reports whether two paths lead to one file that exists.
func SameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// Inside reports whether writing path would make or replace anything under
// folder. It walks the path as the system does, through links and "..".
func Inside(folder, path string) bool {
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd()
		path = here + string(filepath.Separator) + path
	}
	under := func(at string) bool {
		for ; !SameFile(folder, at); at = filepath.Dir(at) {
			if at == filepath.Dir(at) {
				return false
			}
		}
		return true
	}
	volume := filepath.VolumeName(path)
	at := volume + string(filepath.Separator)
	names := strings.Split(filepath.ToSlash(path[len(volume):]), "/")
	for _, name := range names[:len(names)-1] {
		at = filepath.Join(at, name)
		if target, err := filepath.EvalSymlinks(at); err == nil {
			at = target
		} else if under(at) {
			return true
		}
	}
	// A subtable may be a link to somewhere else, so the path as typed counts too.
	return under(at) || under(filepath.Dir(filepath.Clean(path)))
}
