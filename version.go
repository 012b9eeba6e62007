package visage

import (
	"reflect"
	"runtime/debug"
)

type marker struct{}

// Version is the version of this module that the program was built with.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == reflect.TypeFor[marker]().PkgPath() && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
