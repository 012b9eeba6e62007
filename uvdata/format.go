package uvdata

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// ErrUnknownFormat marks a file that no registered format recognises.
var ErrUnknownFormat = errors.New("it holds no visibilities in a known format")

// Format is a plugin for one kind of file. Import uvdata/all to register them all.
type Format struct {
	Name string
	// Match reports whether the contents of a file or folder look like this
	// format's. It fails only if the file is too damaged to tell.
	Match func(path string) (bool, error)
	// Open is nil for a format that is recognised but not read.
	Open func(ctx context.Context, path string, options Options) (Reader, error)
	// Advice is the way out when Open is nil.
	Advice string
}

var formats []Format

// Register adds a format. Call it from an init function.
func Register(format Format) { formats = append(formats, format) }

// Reader hands out a file's rows in blocks, so that the file need not fit in memory.
type Reader interface {
	Layout() *Layout
	// NewBlock returns an empty block. Each may be used by a goroutine of its own.
	NewBlock() Block
	Close() error
}

// Layout is what a file holds, and where.
type Layout struct {
	Header
	Setups  []Setup
	Spans   []Span // all rows, in pieces of about BlockBytes or less
	InOrder bool   // spans should be read one after another, as in a gzipped file
}

// BlockBytes is the size that readers aim for in a block: it stays in a core's cache.
const BlockBytes = 128 << 10

// Setup is the shape of a row: it has each product in each channel of each window.
type Setup struct {
	Windows  []int     // indices into Header.Windows
	Offsets  []float64 // in Hz, added to each window's frequencies, as by Doppler tracking; may be nil
	Products []Product
}

// Span is a run of rows with one field and one setup.
type Span struct {
	Field, Setup int // indices into Header.Fields and Layout.Setups
	First, Rows  int // in the reader's own numbering
}

// Block holds the rows of one span at a time.
type Block interface {
	// Read loads a span and fills rows, which has span.Rows elements. A station
	// that the header lacks has the index len(Header.Stations) plus its number.
	Read(span Span, rows []Row) error
	// Samples decodes one product of one window, both given as positions in the
	// span's setup, for the given channels: that of row r and channels[c] goes
	// to index r*len(channels)+c. A flagged sample's weight is not positive.
	Samples(window, product int, channels []int, vis []complex64, weight []float32)
}

// Open picks a format by the file's contents, and returns a reader and the
// format's name. Its errors do not repeat the path.
func Open(ctx context.Context, path string, options Options) (Reader, string, error) {
	probe, err := os.Open(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, "", cause.Err
	}
	defer probe.Close()
	var readable []string
	for _, format := range formats {
		switch matches, err := format.Match(path); {
		case err != nil:
			return nil, "", err
		case matches && format.Open == nil:
			return nil, "", worded{errors.ErrUnsupported, fmt.Sprintf("it is %s, from which visage reads no visibilities; %s", format.Name, format.Advice)}
		case matches:
			reader, err := format.Open(ctx, path, options)
			return reader, format.Name, err
		case format.Open != nil:
			readable = append(readable, format.Name)
		}
	}
	if len(readable) == 0 {
		return nil, "", errors.New("no format is registered; import uvdata/all")
	}
	return nil, "", fmt.Errorf("%w; visage reads %s", ErrUnknownFormat, strings.Join(readable, ", "))
}

// worded is an error that matches its kind, but does not repeat that kind's text.
type worded struct {
	kind error
	text string
}

func (w worded) Error() string { return w.text }
func (w worded) Unwrap() error { return w.kind }
