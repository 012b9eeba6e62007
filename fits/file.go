// Package fits reads and writes FITS files: headers, images with their sky
// coordinates, binary tables and random groups.
//
// The reader touches only the bytes that it is asked for, and compares each
// size that a header claims with the file's before anything is allocated.
package fits

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"
	"slices"
)

// Errors that mark a file as unreadable. A legal file that uses a feature this
// package lacks gives errors.ErrUnsupported.
var (
	ErrNotFITS   = errors.New("not a FITS file")
	ErrTruncated = errors.New("the file is cut short")
	ErrMalformed = errors.New("malformed FITS")
)

const (
	maxHeaderBlocks = 30_000 // a million cards; long AIPS histories reach a tenth of that
	maxHDUs         = 100_000
	maxPlanes       = 10_000_000
	maxAxes         = 999 // set by the standard
	maxColumns      = 999 // likewise
)

// File is an open FITS file, plain or compressed with gzip.
type File struct {
	source io.ReaderAt
	size   int64 // of the contents; for gzip, an upper bound
	closer io.Closer
	needed int64 // the end of the data of the HDUs met so far
}

// Open opens a file for reading. Its errors do not repeat the path.
func Open(path string) (*File, error) {
	handle, err := os.Open(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, cause.Err
	}
	info, err := handle.Stat()
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	file, err := NewFile(handle, info.Size())
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	file.closer = handle
	return file, nil
}

// NewFile reads the size bytes of source as a FITS file.
func NewFile(source io.ReaderAt, size int64) (*File, error) {
	file := &File{source: source, size: size}
	if file.startsWith("\x1f\x8b") {
		file.source, file.size = &inflater{source: source, size: size}, size*maxInflation
	}
	if !file.startsWith("SIMPLE  =") {
		return nil, ErrNotFITS
	}
	return file, nil
}

// Contains reports whether path is a FITS file in which one of the first few
// HDUs passes a test. It fails if the file is FITS but damaged.
func Contains(path string, few int, test func(*HDU) bool) (bool, error) {
	file, err := Open(path)
	if errors.Is(err, ErrNotFITS) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	for hdu, err := range file.HDUs() {
		if err != nil || test(hdu) {
			return err == nil, err
		}
		if few--; few == 0 {
			break
		}
	}
	return false, nil
}

// Close releases the file.
func (f *File) Close() error {
	if f.closer == nil {
		return nil
	}
	return f.closer.Close()
}

// Compressed reports whether the file is gzipped. Such a file should be read
// in order, since each step back inflates it again from the start.
func (f *File) Compressed() bool {
	_, compressed := f.source.(*inflater)
	return compressed
}

// Verify reads a gzipped file to its end, to check its checksum and its length.
func (f *File) Verify() error {
	if stream, ok := f.source.(*inflater); ok {
		if _, err := stream.ReadAt(make([]byte, 1), f.size); !errors.Is(err, io.EOF) {
			return readError(err)
		}
		if stream.position < f.needed {
			return readError(io.EOF)
		}
	}
	return nil
}

// HDUs yields the header-data units in order, reading each header as it is
// reached. An error ends the sequence.
func (f *File) HDUs() iter.Seq2[*HDU, error] {
	return func(yield func(*HDU, error) bool) {
		offset := int64(0)
		for range maxHDUs {
			hdu, err := f.readHDU(offset)
			if !yield(hdu, err) || err != nil {
				return
			}
			offset = hdu.offset + (hdu.size+blockSize-1)/blockSize*blockSize
			// The standard lets any other bytes follow the last HDU.
			var first [1]byte
			if n, _ := f.source.ReadAt(first[:], offset); n == 0 || first[0] != 'X' {
				return
			}
		}
		yield(nil, fmt.Errorf("%w: more than %d extensions", errors.ErrUnsupported, maxHDUs))
	}
}

func (f *File) startsWith(prefix string) bool {
	start := make([]byte, len(prefix))
	return f.read(start, 0) == nil && string(start) == prefix
}

func (f *File) read(dst []byte, offset int64) error {
	if n, err := f.source.ReadAt(dst, offset); n < len(dst) {
		return readError(err)
	}
	return nil
}

func readError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w; copy or download it again", ErrTruncated)
	}
	if _, corrupt := errors.AsType[flate.CorruptInputError](err); corrupt || errors.Is(err, gzip.ErrChecksum) {
		return fmt.Errorf("%w: its compressed data are damaged; copy or download it again", ErrMalformed)
	}
	return err
}

// HDU is a header and the place of its data.
type HDU struct {
	Header
	Bitpix Bitpix
	Axes   []int // NAXIS1, NAXIS2, …

	file         *File
	offset, size int64 // of the data, without padding
}

// ReadData fills dst with the data that start offset bytes in. It may be
// called from several goroutines.
func (h *HDU) ReadData(dst []byte, offset int64) error {
	if offset < 0 || offset > h.size-int64(len(dst)) {
		return fmt.Errorf("%w: it points outside its data", ErrMalformed)
	}
	return h.file.read(dst, h.offset+offset)
}

func (f *File) readHDU(offset int64) (*HDU, error) {
	hdu := &HDU{Header: Header{values: map[string]string{}}, file: f, offset: offset}
	block := make([]byte, blockSize)
	for range maxHeaderBlocks {
		if err := f.read(block, hdu.offset); err != nil {
			return nil, err
		}
		hdu.offset += blockSize
		for card := range slices.Chunk(block, cardSize) {
			if bytes.HasPrefix(card, []byte("END     ")) {
				return hdu, hdu.measure()
			}
			hdu.add(string(card))
		}
	}
	return nil, fmt.Errorf("%w: a header has no END card", ErrMalformed)
}

// measure works out the shape and size of the data.
func (h *HDU) measure() error {
	h.Bitpix = Bitpix(h.Int("BITPIX", 0))
	if !h.Bitpix.valid() {
		return h.badValue("BITPIX")
	}
	rank := h.Int("NAXIS", -1)
	if rank < 0 || rank > maxAxes {
		return h.badValue("NAXIS")
	}
	// Counted in float64, which cannot overflow and is exact for any real file.
	elements := float64(min(rank, 1))
	for n := 1; n <= rank; n++ {
		length := h.Int(Indexed("NAXIS", n), -1)
		if length < 0 {
			return h.badValue(Indexed("NAXIS", n))
		}
		h.Axes = append(h.Axes, length)
		if !h.HasGroups() || n > 1 {
			elements *= float64(length)
		}
	}
	parameters, groups := h.Int("PCOUNT", 0), h.Int("GCOUNT", 1)
	switch {
	case !h.HasGroups() && !h.Has("XTENSION"):
		parameters, groups = 0, 1
	case parameters < 0:
		return h.badValue("PCOUNT")
	case groups < 0:
		return h.badValue("GCOUNT")
	}
	size := float64(h.Bitpix.Size()) * (elements + float64(parameters)) * float64(groups)
	if math.IsNaN(size) || size > float64(h.file.size-h.offset) {
		return fmt.Errorf("%w: a header announces %.0f bytes of data, more than the file holds; copy or download it again",
			ErrTruncated, size)
	}
	h.size = int64(size)
	h.file.needed = max(h.file.needed, h.offset+h.size)
	return nil
}
