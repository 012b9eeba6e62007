package fits

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"sync"
)

// maxInflation is the most that deflate can expand its input.
const maxInflation = 1032

// inflater gives random access to a gzip stream without holding it in memory.
// Reading on is cheap; stepping back starts again.
type inflater struct {
	source io.ReaderAt
	size   int64

	mutex    sync.Mutex
	stream   *bufio.Reader
	position int64
}

// ReadAt implements io.ReaderAt. Short reads only peek, so that a look at what
// comes next needs no step back.
func (z *inflater) ReadAt(dst []byte, offset int64) (int, error) {
	z.mutex.Lock()
	defer z.mutex.Unlock()
	if z.stream == nil || offset < z.position {
		stream, err := gzip.NewReader(io.NewSectionReader(z.source, 0, z.size))
		if err != nil {
			return 0, err
		}
		z.stream, z.position = bufio.NewReader(stream), 0
	}
	skipped, err := z.stream.Discard(int(offset - z.position))
	z.position += int64(skipped)
	if err != nil {
		return 0, err
	}
	if next, err := z.stream.Peek(len(dst)); !errors.Is(err, bufio.ErrBufferFull) {
		return copy(dst, next), err
	}
	n, err := io.ReadFull(z.stream, dst)
	z.position += int64(n)
	return n, err
}
