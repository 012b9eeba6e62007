package memory

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"github.com/edsrzf/mmap-go"
)

// A Cache holds arrays in files that are mapped into memory, so that the system
// moves them to and from the disk. The files have no names, and so vanish with
// the process however it ends. A nil Cache stands for the heap.
type Cache struct {
	folder string
	stop   func()
	arrays map[*byte]mapping // by first byte; nil once closed
}

type mapping struct {
	mmap.MMap
	file *os.File
}

// caches guards the open caches and their arrays.
var caches = struct {
	sync.RWMutex
	open map[*Cache]bool
}{open: map[*Cache]bool{}}

// NewCache returns a cache in a folder, or in the system's temporary one for "".
// On Linux about window bytes of it at most count as the process's memory.
func NewCache(folder string, window Bytes) (*Cache, error) {
	if folder == "" {
		if folder = os.TempDir(); inMemory(folder) {
			folder = "/var/tmp"
		}
	}
	if inMemory(folder) {
		return nil, fmt.Errorf("cannot cache the data in %s, which is itself in memory: give --temp-dir on a disk, or more --memory", folder)
	}
	done := make(chan struct{})
	c := &Cache{folder: folder, arrays: map[*byte]mapping{}, stop: sync.OnceFunc(func() { close(done) })}
	caches.Lock()
	defer caches.Unlock()
	caches.open[c] = true
	if base, known := mappedBytes(); known {
		go c.shed(base, window, done)
	}
	return c, nil
}

// shed takes the arrays' pages out of the process whenever they exceed the
// window. Without it they would stay until the system ran short, and a scheduler
// that goes by resident memory would kill the job.
func (c *Cache) shed(base, window Bytes, done <-chan struct{}) {
	ticker := time.NewTicker(4 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		if mapped, _ := mappedBytes(); mapped > base+window {
			caches.RLock()
			for _, array := range c.arrays {
				dropPages(array.MMap)
			}
			caches.RUnlock()
			mapped, _ = mappedBytes()
			base = min(mapped, base+window/16) // follow files that the program maps, but not a busy core
		}
	}
}

// CacheOf returns the cache that holds some values, or nil.
func CacheOf[T any](values []T) *Cache {
	at := uintptr(unsafe.Pointer(unsafe.SliceData(values)))
	caches.RLock()
	defer caches.RUnlock()
	for c := range caches.open {
		for first, array := range c.arrays {
			if at-uintptr(unsafe.Pointer(first)) < uintptr(len(array.MMap)) {
				return c
			}
		}
	}
	return nil
}

// MakeIn is [Make] in a cache. T must hold no pointers. The values last until
// [Free] or [Cache.Close], whatever refers to them.
func MakeIn[T any](c *Cache, n int) ([]T, error) {
	if c == nil || n == 0 {
		return Make[T](n), nil
	}
	size := n * int(unsafe.Sizeof(*new(T)))
	array, err := mapFile(c.folder, size)
	if err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return nil, fmt.Errorf("the data do not fit in memory, and %v more of them cannot be cached in %s: %w; give another --temp-dir, or more --memory",
			Bytes(size), c.folder, err)
	}
	caches.Lock()
	defer caches.Unlock()
	if c.arrays == nil {
		array.release()
		return nil, errors.New("the data's cache is closed")
	}
	c.arrays[&array.MMap[0]] = array
	return unsafe.Slice((*T)(unsafe.Pointer(&array.MMap[0])), n), nil
}

// mapFile takes all of the disk space at once, since a write to a mapping
// cannot report a full disk.
func mapFile(folder string, size int) (m mapping, err error) {
	if m.file, err = createUnnamed(folder); err != nil {
		return m, err
	}
	if err = allocate(m.file, size); errors.Is(err, errors.ErrUnsupported) {
		_, err = io.CopyBuffer(struct{ io.Writer }{m.file}, io.LimitReader(zeros{}, int64(size)), make([]byte, largeBytes))
	}
	if err == nil {
		m.MMap, err = mmap.MapRegion(m.file, size, mmap.RDWR, 0, 0)
	}
	if err != nil || runtime.GOOS != "windows" { // elsewhere, the mapping keeps the file
		_ = m.file.Close()
	}
	return m, err
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// release cannot lose anything that is still wanted, so it ignores errors.
func (m mapping) release() {
	_ = m.Unmap()
	_ = m.file.Close()
}

// Free gives back the disk space of what [MakeIn] returned.
func Free[T any](c *Cache, values []T) {
	if c == nil {
		return
	}
	first := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	caches.Lock()
	array, ok := c.arrays[first]
	delete(c.arrays, first)
	caches.Unlock()
	if ok {
		array.release()
	}
}

// MakeFor is [MakeIn] for values that are freed once their owner is garbage.
func MakeFor[T, O any](owner *O, c *Cache, n int) ([]T, error) {
	values, err := MakeIn[T](c, n)
	if c != nil && err == nil {
		runtime.AddCleanup(owner, func(values []T) { Free(c, values) }, values)
	}
	return values, err
}

// Close frees all of the cache's arrays.
func (c *Cache) Close() {
	if c == nil {
		return
	}
	c.stop()
	caches.Lock()
	defer caches.Unlock()
	for _, array := range c.arrays {
		array.release()
	}
	c.arrays = nil
	delete(caches.open, c)
}
