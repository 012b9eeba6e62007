package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// staging is a hidden folder, .visage-HOST-PID-RANDOM, beside a group's files.
// A commit moves the earlier files to its subfolder "old", renames "new" to
// "ready", and moves the files of that out. So wherever a kill falls, the folder
// itself says which files make a whole result: those of "ready" if that exists,
// and else those of "old".
type staging struct{ folder, name string }

const (
	stagingPrefix             = ".visage-"
	incoming, ready, outgoing = "new", "ready", "old"

	// abandonedAfter is how long another host's staging must lie untouched to count as dead.
	abandonedAfter = 10 * time.Minute
)

var (
	active sync.Map     // this program's stagings, as keys
	gate   sync.RWMutex // shared by what Abort must not cut short
	rename = os.Rename  // tests make it fail

	thisHost = sync.OnceValue(func() string {
		name, _ := os.Hostname()
		return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name)))
	})
)

func newStaging(folder string) (*staging, error) {
	gate.RLock()
	defer gate.RUnlock()
	s := &staging{folder, fmt.Sprintf("%s%s-%d-%.8s", stagingPrefix, thisHost(), os.Getpid(), rand.Text())}
	if err := os.Mkdir(s.sub(""), 0o777); err != nil {
		return nil, err
	}
	active.Store(s, nil)
	if err := os.Mkdir(s.sub(incoming), 0o777); err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *staging) sub(name string) string { return filepath.Join(s.folder, s.name, name) }

// path is where a subfolder holds the file whose real name is final.
func (s *staging) path(sub, final string) string {
	return filepath.Join(s.sub(sub), filepath.Base(final))
}

func (s *staging) commit(staged, stale []string) error {
	gate.RLock()
	defer gate.RUnlock()
	if len(staged) == 1 && len(stale) == 0 {
		if err := rename(s.path(incoming, staged[0]), staged[0]); err != nil {
			return cannotWrite(staged[0], err)
		}
		return nil
	}
	if err := os.Mkdir(s.sub(outgoing), 0o777); err != nil {
		return cannotWrite(staged[0], err)
	}
	type move struct{ from, to, final string }
	var moves []move
	for _, path := range slices.Concat(staged, stale) {
		if exists(path) {
			moves = append(moves, move{path, s.path(outgoing, path), path})
		}
	}
	moves = append(moves, move{s.sub(incoming), s.sub(ready), staged[0]})
	for _, path := range staged {
		moves = append(moves, move{s.path(ready, path), path, path})
	}
	for i, m := range moves {
		if err := rename(m.from, m.to); err != nil {
			for _, done := range slices.Backward(moves[:i]) {
				if rename(done.to, done.from) != nil {
					break // as after a kill
				}
			}
			return cannotWrite(m.final, err)
		}
	}
	return nil
}

// remove ends any commit that was cut short, and deletes the staging. It
// replaces no file, and keeps the staging if that holds one it cannot put back.
func (s *staging) remove() {
	defer active.Delete(s)
	whole := outgoing
	if exists(s.sub(ready)) {
		whole = ready
	}
	for _, name := range s.list(whole) {
		if final := filepath.Join(s.folder, name); !exists(final) && rename(s.path(whole, name), final) != nil {
			return
		}
	}
	if whole == ready { // without "ready", what is left of "old" would pass for the result
		if os.RemoveAll(s.sub(outgoing)) != nil {
			return
		}
	}
	_ = os.RemoveAll(s.sub(""))
}

func (s *staging) list(sub string) (names []string) {
	entries, _ := os.ReadDir(s.sub(sub))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// recoverFolder removes the stagings of dead programs that hold any of paths, or nothing.
func recoverFolder(folder string, paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), stagingPrefix) {
			continue
		}
		s := &staging{folder, entry.Name()}
		held := slices.Concat(s.list(incoming), s.list(ready), s.list(outgoing))
		wanted := func(path string) bool {
			return filepath.Dir(path) == folder && slices.Contains(held, filepath.Base(path))
		}
		if (len(held) == 0 || slices.ContainsFunc(paths, wanted)) && s.abandoned() {
			s.remove()
		}
	}
}

func (s *staging) abandoned() bool {
	var host string
	var pid int
	if _, err := fmt.Sscanf(s.name, stagingPrefix+"%8s-%d-", &host, &pid); err != nil {
		return false
	}
	if host == thisHost() {
		process, err := os.FindProcess(pid)
		return err != nil || errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
	}
	// A commit's renames take moments, and its files are written without a pause.
	quiet := true
	_ = filepath.WalkDir(s.sub(""), func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		quiet = quiet && err == nil && time.Since(info.ModTime()) > abandonedAfter
		return nil
	})
	return quiet
}

// Abort is for a program that is about to exit in the midst of its work. It
// lets the commits under way finish, removes all that is staged, and blocks
// every later write.
func Abort() {
	gate.Lock()
	for s := range active.Range {
		s.(*staging).remove()
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
