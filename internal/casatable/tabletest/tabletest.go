// Package tabletest loads and damages archived casacore tables for tests.
package tabletest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Load returns the files of one folder in a gzipped tar archive.
func Load(tb testing.TB, archive, folder string) fstest.MapFS {
	tb.Helper()
	file, err := os.Open(archive)
	check(tb, err)
	defer file.Close()
	inflated, err := gzip.NewReader(file)
	check(tb, err)
	files, entries := fstest.MapFS{}, tar.NewReader(inflated)
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		check(tb, err)
		if name, ok := strings.CutPrefix(path.Clean(entry.Name), folder+"/"); ok && entry.Typeflag == tar.TypeReg {
			files[name] = &fstest.MapFile{Data: make([]byte, entry.Size)}
			_, err = io.ReadFull(entries, files[name].Data)
			check(tb, err)
		}
	}
}

// Save writes files to a temporary folder, and returns its path.
func Save(tb testing.TB, files fstest.MapFS) string {
	tb.Helper()
	folder := tb.TempDir()
	check(tb, os.CopyFS(folder, files))
	return folder
}

// Unpack saves the folder NAME of the archive NAME.tar.gz, and returns its path.
func Unpack(tb testing.TB, archive string) string {
	tb.Helper()
	return Save(tb, Load(tb, archive, strings.TrimSuffix(path.Base(archive), ".tar.gz")))
}

// With returns a copy of files in which one has other contents.
func With(files fstest.MapFS, name string, data []byte) fstest.MapFS {
	files = maps.Clone(files)
	files[name] = &fstest.MapFile{Data: data}
	return files
}

// Edit returns a copy of files that is changed as a fuzzer's bytes say. Each four
// pick a file, an offset in it, and the byte to put there; 0xcc cuts the file off.
func Edit(files fstest.MapFS, edits []byte) fstest.MapFS {
	names := slices.Sorted(maps.Keys(files))
	for edits = edits[:min(len(edits), 64)]; len(edits) >= 4; edits = edits[4:] {
		name := names[int(edits[0])%len(names)]
		data := bytes.Clone(files[name].Data)
		if len(data) == 0 {
			continue
		}
		if offset := (int(edits[1])<<8 | int(edits[2])) % len(data); edits[3] == 0xcc {
			data = data[:offset]
		} else {
			data[offset] = edits[3]
		}
		files = With(files, name, data)
	}
	return files
}
