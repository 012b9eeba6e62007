package parts

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/visage/visage/internal/atomicfile"
)

// A part is a line that names its job and itself, a value in Go's gob encoding,
// and the CRC-32C of both, big-endian. Gob matches fields by name: a type that
// is stored may gain fields, but must never rename one.

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (f *Folder) partPath(name string) string {
	return filepath.Join(f.path, f.manifest.ID, filepath.FromSlash(name))
}

func (f *Folder) heading(name string) []byte {
	return fmt.Appendf(nil, "visage part 1 %s %s\n", f.manifest.ID, name)
}

// Has reports whether a part is there, without checking it. A name may hold slashes.
func (f *Folder) Has(name string) bool {
	_, err := os.Stat(f.partPath(name))
	return err == nil
}

// Save stores a part, whole or not at all. If it is there already, that one stays.
func (f *Folder) Save(name string, value any) error {
	if err := f.claim(); err != nil {
		return err
	}
	err := atomicfile.Write(f.partPath(name), false, func(w io.Writer) error {
		sum := crc32.New(castagnoli)
		both := io.MultiWriter(w, sum)
		if _, err := both.Write(f.heading(name)); err != nil {
			return err
		}
		if err := gob.NewEncoder(both).Encode(value); err != nil {
			return err
		}
		_, err := w.Write(sum.Sum(nil))
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Load reads a part into what value points to, and reports whether there was
// one. It deletes one that is damaged or another job's, so that it is made again.
func (f *Folder) Load(name string, value any) (bool, error) {
	data, err := os.ReadFile(f.partPath(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	end := len(data) - crc32.Size
	body, ours := bytes.CutPrefix(data[:max(0, end)], f.heading(name))
	if !ours || crc32.Checksum(data[:end], castagnoli) != binary.BigEndian.Uint32(data[end:]) {
		return false, f.Delete(name)
	}
	if err := gob.NewDecoder(bytes.NewReader(body)).Decode(value); err != nil {
		return false, fmt.Errorf("cannot read %s (%w): remove it to make it again", f.partPath(name), err)
	}
	return true, nil
}

// Delete removes a part, or all whose names go on from name with a slash.
func (f *Folder) Delete(name string) error { return os.RemoveAll(f.partPath(name)) }

// Subfolder returns the path of a folder of this job's, for parts that have a
// format of their own. Call Claim before writing there.
func (f *Folder) Subfolder(name string) string { return f.partPath(name) }
