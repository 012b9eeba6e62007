// Package parts keeps the finished parts of a long job in a folder, for a later
// run or a merge to take up. The folder holds job.json, which says what the parts
// depend on, and the parts in a subfolder named after a digest of that. Several
// programs may work on one job at once, and need no locks.
package parts

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/visage/visage"
	"github.com/visage/visage/internal/atomicfile"
)

// Version is the version of the format of job.json and the parts.
const Version = 1

const (
	format       = "visage parts"
	manifestName = "job.json"
	// ScriptName is the one other file that belongs to the folder.
	ScriptName = "submit.sh"
)

var idPattern = regexp.MustCompile(`^[0-9a-f]{16}$`)

// Facts are all that a job's parts depend on, by a name fit for a message.
type Facts map[string]string

// Manifest is job.json.
type Manifest struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	Program string          `json:"visage"`
	ID      string          `json:"id"`
	Facts   Facts           `json:"facts"`
	Job     json.RawMessage `json:"job"` // the caller's account of how to run the job again
}

// Folder is the parts of one job.
type Folder struct {
	path     string
	manifest Manifest
	resumed  bool
	claim    func() error // writes the manifest, once
}

// ReadManifest returns an error that matches fs.ErrNotExist if the folder holds no job.
func ReadManifest(folder string) (m Manifest, err error) {
	path := filepath.Join(folder, manifestName)
	text, err := os.ReadFile(path)
	switch {
	case err != nil:
		return m, err
	case json.Unmarshal(text, &m) != nil && m.Version <= Version || m.Format != format:
		return m, fmt.Errorf("%s is damaged or is not visage's: remove it, or choose another prefix", path)
	case m.Version > Version:
		return m, fmt.Errorf("%s is of format %d, but this visage reads up to %d: use visage %s or later", path, m.Version, Version, m.Program)
	case !idPattern.MatchString(m.ID):
		return m, fmt.Errorf("%s has a damaged id: remove its folder to start again", path)
	}
	return m, nil
}

// Open writes nothing. If the folder holds a job of other facts, that is an error
// unless replace is set, and then its parts go when the first new one comes.
// A fact that an older release did not record counts as having been its default.
func Open(path string, facts, defaults Facts, job any, replace bool) (*Folder, error) {
	account, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", facts))
	f := &Folder{path: path, manifest: Manifest{format, Version, visage.Version(), fmt.Sprintf("%x", digest[:8]), facts, account}}
	match := func() (found bool, err error) {
		stored, err := ReadManifest(path)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		difference := facts.Difference(stored.Facts, defaults)
		if difference != "" && !replace {
			return false, fmt.Errorf("%s holds parts of another job, in which %s: repeat that job, or give --overwrite to start again", path, difference)
		}
		if difference == "" && f.manifest.ID != stored.ID { // an older release made it
			f.manifest.ID = stored.ID
		}
		return difference == "", nil
	}
	f.claim = sync.OnceValue(func() error {
		if _, err := match(); err != nil { // another program may have come since
			return err
		}
		err := atomicfile.Write(filepath.Join(path, manifestName), true, atomicfile.JSON(f.manifest))
		return errors.Join(err, f.removeParts(f.manifest.ID))
	})
	f.resumed, err = match()
	return f, err
}

// Reopen returns the job that a folder holds, and never rewrites its manifest.
func Reopen(path string, stored Manifest) *Folder {
	return &Folder{path: path, manifest: stored, resumed: true, claim: func() error { return nil }}
}

// Difference describes the first fact that is not as stored, or is empty.
func (facts Facts) Difference(stored, defaults Facts) string {
	before := Facts{}
	maps.Copy(before, defaults)
	maps.Copy(before, stored)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(facts)), slices.Sorted(maps.Keys(stored))) {
		if before[name] != facts[name] {
			return fmt.Sprintf("%s was %q, not %q", name, before[name], facts[name])
		}
	}
	return ""
}

// Path is the folder's own.
func (f *Folder) Path() string { return f.path }

// Resumed reports whether the folder held this job when it was opened.
func (f *Folder) Resumed() bool { return f.resumed }

// Claim makes the folder this job's. Save does so too.
func (f *Folder) Claim() error { return f.claim() }

// Holds reports whether the folder holds this job now.
func (f *Folder) Holds() bool {
	stored, err := ReadManifest(f.path)
	return err == nil && stored.ID == f.manifest.ID
}

// Remove deletes the job, or the one that it replaces, and the folder unless
// something else lies there.
func (f *Folder) Remove() error {
	if _, err := ReadManifest(f.path); err != nil {
		return nil //nolint:nilerr // nothing of ours is there
	}
	err := errors.Join(f.removeParts(""), os.RemoveAll(filepath.Join(f.path, ScriptName)), os.RemoveAll(filepath.Join(f.path, manifestName)))
	_ = os.Remove(f.path)
	return err
}

func (f *Folder) removeParts(except string) (err error) {
	entries, _ := os.ReadDir(f.path)
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && name != except && idPattern.MatchString(name) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(f.path, name)))
		}
	}
	return err
}
