//go:build !windows

package memory

import (
	"errors"
	"os"
)

// createUnnamed returns a file that is deleted when the process lets go of it.
func createUnnamed(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, ".visage-cache-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
