package parts

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A stamp reads this many blocks of this size from each file.
const stampBlocks, stampBlock = 8, 8 << 10

// Stamp tells a file or a folder, such as a Measurement Set, from any other or
// changed one: by the sizes and times of its files, and blocks from all through
// each. Reading them whole would cost each shard as much as its share of the work.
func Stamp(path string) string {
	var size int64
	var changed time.Time
	sum := sha256.New()
	// The slash makes the walk follow a path that is a link to a folder.
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path += string(filepath.Separator)
	}
	err := filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name() == "table.lock" { // casacore writes that even to read
			return err
		}
		info, err := os.Stat(name)
		if err != nil {
			return err
		}
		if size += info.Size(); info.ModTime().After(changed) {
			changed = info.ModTime()
		}
		fmt.Fprintln(sum, info.Size(), info.ModTime().UnixNano())
		if !info.Mode().IsRegular() { // reading a pipe would empty it
			return nil
		}
		return sample(sum, name, info.Size())
	})
	if err != nil {
		return "unreadable"
	}
	return fmt.Sprintf("%d bytes of %s (%x)", size, changed.UTC().Format(time.DateTime), sum.Sum(nil)[:8])
}

func sample(w io.Writer, path string, size int64) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for at := int64(0); at < size; at += max(stampBlock, size/stampBlocks) {
		if _, err := io.Copy(w, io.NewSectionReader(file, at, stampBlock)); err != nil {
			return err
		}
	}
	return nil
}
