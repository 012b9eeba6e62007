package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// archive is one download. It unpacks to a folder of its name.
type archive struct {
	name    string
	zipped  bool
	time    time.Time // of the commit
	members []member
}

type member struct {
	name string
	mode fs.FileMode
	data []byte
}

func (a *archive) add(name, source string, mode fs.FileMode) error {
	data, err := os.ReadFile(source)
	a.members = append(a.members, member{path.Join(a.name, name), mode, data})
	return err
}

// addManual adds the docs, what they link to, and the README's observation.
func (a *archive) addManual(ctx context.Context) error {
	names, err := output(ctx, nil, "git", "ls-files", "README.md", "LICENSE", "CHANGELOG.md", "config.yaml", "docs",
		"diffusion/weights/README.md", "examples/plugin", "testdata/README.md", "testdata/galaxy.*")
	for _, name := range names {
		err = errors.Join(err, a.add(name, name, 0o644))
	}
	return err
}

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|unlicense)`)

// addLicences adds the terms of Go and of each module that the program holds.
func (a *archive) addLicences(ctx context.Context, env []string) error {
	modules, err := output(ctx, env, "go", "list", "-deps", "-f",
		`{{if eq .ImportPath "runtime"}}go {{.Root}}{{else if and .Module (not .Module.Main)}}{{.Module.Path}} {{.Module.Dir}}{{end}}`, "./cmd/visage")
	slices.Sort(modules)
	for _, line := range slices.Compact(modules) {
		module, folder, _ := strings.Cut(line, " ")
		entries, _ := os.ReadDir(folder)
		count := len(a.members)
		for _, entry := range entries {
			if !entry.IsDir() && licenceName.MatchString(entry.Name()) {
				err = errors.Join(err, a.add(path.Join("licences", module, entry.Name()), filepath.Join(folder, entry.Name()), 0o644))
			}
		}
		if len(a.members) == count {
			err = errors.Join(err, fmt.Errorf("%s has no licence file in %s", module, folder))
		}
	}
	return err
}

func (a *archive) fileName() string {
	if a.zipped {
		return a.name + ".zip"
	}
	return a.name + ".tar.gz"
}

func (a *archive) write(w io.Writer) error {
	if a.zipped {
		return a.writeZip(w)
	}
	compressed := gzip.NewWriter(w)
	out := tar.NewWriter(compressed)
	for _, m := range a.members {
		if err := out.WriteHeader(&tar.Header{Name: m.name, Mode: int64(m.mode), Size: int64(len(m.data)), ModTime: a.time}); err != nil {
			return err
		}
		if _, err := out.Write(m.data); err != nil {
			return err
		}
	}
	return errors.Join(out.Close(), compressed.Close())
}

func (a *archive) writeZip(w io.Writer) error {
	out := zip.NewWriter(w)
	for _, m := range a.members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate, Modified: a.time}
		header.SetMode(m.mode)
		file, err := out.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(m.data); err != nil {
			return err
		}
	}
	return out.Close()
}
