package harness

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
)

// Folder is a temporary one, through which a peer gets and returns arrays: a
// file for each, of bare little-endian numbers.
type Folder string

// Arrays are slices of numbers, by the names of their files.
type Arrays map[string]any

// NewFolder makes a folder that holds some arrays.
func NewFolder(arrays Arrays) (Folder, error) {
	path, err := os.MkdirTemp("", "visage-bench")
	if err != nil {
		return "", err
	}
	for name, array := range arrays {
		data, err := binary.Append(nil, binary.LittleEndian, array)
		if err := errors.Join(err, os.WriteFile(filepath.Join(path, name), data, 0o600)); err != nil {
			return "", errors.Join(err, os.RemoveAll(path))
		}
	}
	return Folder(path), nil
}

// Read fills arrays from the folder.
func (f Folder) Read(arrays Arrays) error {
	for name, array := range arrays {
		data, err := os.ReadFile(filepath.Join(string(f), name))
		if err != nil {
			return err
		}
		if _, err := binary.Decode(data, binary.LittleEndian, array); err != nil {
			return err
		}
	}
	return nil
}

// Remove deletes the folder, if it can.
func (f Folder) Remove() { _ = os.RemoveAll(string(f)) }
