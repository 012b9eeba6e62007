// Package atomicfile writes files that appear whole or not at all, alone or
// as a group.
package atomicfile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Check tells, before any work starts, whether the paths could be written.
// Unless overwrite is set, a path that is taken gives an error that matches
// fs.ErrExist. It first clears up after any program that was killed while it
// wrote these paths, and leaves nothing behind itself.
func Check(overwrite bool, paths ...string) error {
	checked := map[string]bool{}
	for _, path := range paths {
		if folder := filepath.Dir(path); !checked[folder] {
			checked[folder] = true
			recoverFolder(folder, paths)
			if err := probe(folder); err != nil {
				return cannotWrite(path, err)
			}
		}
		if err := checkFree(path, overwrite); err != nil {
			return err
		}
	}
	return nil
}

// probe writes in folder or, if that is yet to be made, in its nearest parent.
func probe(folder string) error {
	for folder != filepath.Dir(folder) {
		if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		folder = filepath.Dir(folder)
	}
	s, err := newStaging(folder)
	if err == nil {
		s.remove()
	}
	return err
}

// Write stores what fill writes under path, making its folder if need be.
func Write(path string, overwrite bool, fill func(io.Writer) error) error {
	group := Group{Overwrite: overwrite}
	defer group.Discard()
	if err := group.Stage(path, fill); err != nil {
		return err
	}
	return group.Commit()
}

// File is a path, and what fills it.
type File struct {
	Path string
	Fill func(io.Writer) error
}

// WriteAll fills files of one folder side by side, and commits them as a Group
// that removes the stale ones. Once ctx ends or one file fails, all writes fail.
func WriteAll(ctx context.Context, overwrite bool, files []File, stale ...string) error {
	if err := Check(overwrite, append(Paths(files), stale...)...); err != nil {
		return err
	}
	group := Group{Overwrite: overwrite}
	defer group.Discard()
	writers, writing := errgroup.WithContext(ctx)
	for _, file := range files {
		writers.Go(func() error {
			return group.Stage(file.Path, func(w io.Writer) error { return file.Fill(whileLive{writing, w}) })
		})
	}
	if err := writers.Wait(); err != nil || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), err)
	}
	group.Remove(stale...)
	return group.Commit()
}

// Paths lists those of some files.
func Paths(files []File) (paths []string) {
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

// whileLive is a writer that fails once its context has ended.
type whileLive struct {
	ctx context.Context
	out io.Writer
}

func (w whileLive) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.out.Write(p)
}

// JSON returns what fills a file with a value, indented for people to read.
func JSON(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}

// Group is a set of files of one folder that get their names together, once
// all are on disk. Defer Discard. Stage may be called from several goroutines.
type Group struct {
	Overwrite bool // replace files that exist

	mutex         sync.Mutex
	staging       *staging
	staged, stale []string
}

// Stage stores what fill writes in a hidden folder beside path.
func (g *Group) Stage(path string, fill func(io.Writer) error) error {
	file, err := g.create(path)
	if err != nil {
		return cannotWrite(path, err)
	}
	buffer := bufio.NewWriter(file)
	if err = fill(buffer); err == nil {
		err = buffer.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return cannotWrite(path, err)
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.staged = append(g.staged, path)
	return nil
}

func (g *Group) create(path string) (_ *os.File, err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	folder := filepath.Dir(path)
	if g.staging == nil {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return nil, err
		}
		if g.staging, err = newStaging(folder); err != nil {
			return nil, err
		}
	}
	if folder != g.staging.folder {
		return nil, fmt.Errorf("it must lie in %s, with the files that are written with it", g.staging.folder)
	}
	return os.OpenFile(g.staging.path(incoming, path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// Remove makes Commit remove files of the same folder too, which the staged ones outdate.
func (g *Group) Remove(paths ...string) { g.stale = append(g.stale, paths...) }

// Commit gives the staged files their names, or changes nothing. At no moment
// does the folder show old files of the group beside new ones.
func (g *Group) Commit() error {
	if len(g.staged) == 0 {
		return nil
	}
	for _, path := range slices.Concat(g.staged, g.stale) {
		if err := checkFree(path, g.Overwrite); err != nil {
			return err
		}
	}
	err := g.staging.commit(g.staged, g.stale)
	g.Discard()
	return err
}

// Discard removes the files that were staged and not committed.
func (g *Group) Discard() {
	if g.staging != nil {
		g.staging.remove()
	}
	g.staging, g.staged, g.stale = nil, nil, nil
}

func checkFree(path string, overwrite bool) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return cannotWrite(path, err)
	case !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0:
		return fmt.Errorf("cannot write %s: it is a folder or a device; choose another name", path)
	case !overwrite:
		return fmt.Errorf("%s: %w; choose another name, or give --overwrite", path, fs.ErrExist)
	}
	return nil
}

// cannotWrite names the user's path in place of the temporary one.
func cannotWrite(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	} else if cause, ok := errors.AsType[*os.LinkError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
