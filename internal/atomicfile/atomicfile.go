// Package atomicfile writes files that appear whole or not at all, alone or
// as a group.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Check tells, before any work starts, whether the paths could be written. It
// leaves nothing behind. Unless overwrite is set, a path that is taken gives
// an error that matches fs.ErrExist.
func Check(overwrite bool, paths ...string) error {
	for _, path := range paths {
		if err := checkFree(path, overwrite); err != nil {
			return err
		}
		folder := filepath.Dir(path)
		for folder != filepath.Dir(folder) {
			if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			folder = filepath.Dir(folder)
		}
		probe, err := createTemporary(folder)
		if err != nil {
			return cannotWrite(path, err)
		}
		if err := errors.Join(probe.Close(), os.Remove(probe.Name())); err != nil {
			return cannotWrite(path, err)
		}
	}
	return nil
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

// Group is a set of files that get their names together, once all are on disk.
// Defer Discard. Stage may be called from several goroutines.
type Group struct {
	Overwrite bool // replace files that exist

	mutex  sync.Mutex
	staged []stagedFile
}

type stagedFile struct{ temporary, path string }

// Stage stores what fill writes in a hidden file beside path.
func (g *Group) Stage(path string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return cannotWrite(path, err)
	}
	file, err := createTemporary(filepath.Dir(path))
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
	g.staged = append(g.staged, stagedFile{file.Name(), path})
	return nil
}

// Commit gives the staged files their names, in the order of staging. It
// checks every name before it takes the first.
func (g *Group) Commit() error {
	for _, file := range g.staged {
		if err := checkFree(file.path, g.Overwrite); err != nil {
			return err
		}
	}
	for ; len(g.staged) > 0; g.staged = g.staged[1:] {
		if err := os.Rename(g.staged[0].temporary, g.staged[0].path); err != nil {
			return cannotWrite(g.staged[0].path, err)
		}
	}
	return nil
}

// Discard removes the files that were staged and not committed.
func (g *Group) Discard() {
	for _, file := range g.staged {
		_ = os.Remove(file.temporary)
	}
	g.staged = nil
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

// createTemporary differs from os.CreateTemp in that the umask sets the mode.
func createTemporary(folder string) (*os.File, error) {
	name := filepath.Join(folder, ".visage-"+rand.Text())
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// cannotWrite names the user's path in place of the temporary one.
func cannotWrite(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
