// Package uvtable reads and writes visibilities as text: the EHT's csv and txt,
// the tables of eht-imaging, frank, galario and uvplot, and any table with a
// header row. Importing it registers the format with uvdata.
package uvtable

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/visage/visage/uvdata"
)

func init() {
	uvdata.Register(uvdata.Format{Name: "uv-table", Match: match, Open: open})
}

var (
	// ErrMalformed marks a table whose lines do not make sense as visibilities.
	ErrMalformed = errors.New("malformed uv-table")
	// ErrUnstated marks a table that does not say something that cannot be guessed.
	ErrUnstated = errors.New("the table does not say")
)

// chunkBytes is how much text a core parses at a time. No line may be longer,
// and the first row must start within the first chunk.
const chunkBytes = 1 << 20

func match(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	chunks, err := newChunks(file)
	if err != nil {
		return false, nil //nolint:nilerr // a folder, or a gzip stream of nothing that can be told
	}
	// A stream that fails later on is still a table, and Open says what is wrong with it.
	chunks.Scan()
	return splitHead(chunks.Bytes()).isTable(), nil
}

func open(ctx context.Context, path string, options uvdata.Options) (uvdata.Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return NewReader(ctx, file, options)
}

// NewReader reads a whole table, which may be gzipped, into memory. The options
// supply what it does not say; what it does say stands.
func NewReader(ctx context.Context, source io.Reader, options uvdata.Options) (uvdata.Reader, error) {
	chunks, err := newChunks(source)
	if err != nil {
		return nil, readError(err)
	}
	if chunks.Scan(); chunks.Err() != nil {
		return nil, readError(chunks.Err())
	}
	head := splitHead(chunks.Bytes())
	schema, err := head.schema(options)
	if err != nil {
		return nil, err
	}
	r := newReader(schema, head.skipped)
	if err := r.readRows(ctx, head.body, chunks); err != nil {
		return nil, err
	}
	return r, r.finish(options)
}

// newChunks returns a scanner of runs of whole lines, in UTF-8.
func newChunks(source io.Reader) (*bufio.Scanner, error) {
	buffered := bufio.NewReader(source)
	source = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if source, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	chunks := bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(transform.Nop)))
	chunks.Buffer(make([]byte, chunkBytes), chunkBytes)
	chunks.Split(func(text []byte, atEnd bool) (int, []byte, error) {
		end := len(text)
		if !atEnd && end == chunkBytes {
			// The last byte is left for later, since it may be the first half of a CRLF.
			if end = bytes.LastIndexAny(text[:end-1], "\r\n") + 1; bytes.HasPrefix(text[max(0, end-1):], []byte("\r\n")) {
				end++
			}
		} else if !atEnd {
			end = 0
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, text[:end], nil
	})
	return chunks, nil
}

func readError(err error) error {
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%w: a line is longer than %d bytes", ErrMalformed, chunkBytes)
	}
	return fmt.Errorf("it is cut short or damaged (%w); copy or download it again", err)
}
