package imaging

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
)

// planeVersion is that of a plane's file: the plane as a gob, and then the
// pixels of each layer as little-endian float32.
const planeVersion = 1

// plane is a finished plane of a cube. It has no layers if it has no data.
type plane struct {
	Version, Index int
	Grid           sky.Grid
	Beam           sky.Beam // restores its images
	Summary        PlaneSummary
	Warnings       []string
	Layers         []planeLayer

	images []*sky.Image // of the layers, until they are saved
	path   string       // once they are
}

// planeLayer is one image of a plane. Its beam is zero unless it is in Jy/beam.
type planeLayer struct {
	Product string
	Beam    sky.Beam
}

// PlanePath is where ImagePlanes saves a plane.
func PlanePath(folder string, index int) string {
	return filepath.Join(folder, fmt.Sprintf("plane-%06d", index))
}

func (p *plane) add(product string, image *sky.Image, beam sky.Beam) {
	p.Layers, p.images = append(p.Layers, planeLayer{product, beam}), append(p.images, image)
}

func (p *plane) find(product string) int {
	return slices.IndexFunc(p.Layers, func(l planeLayer) bool { return l.Product == product })
}

const pixelsPerWrite = 1 << 16

func (p *plane) save(folder string) error {
	return atomicfile.Write(PlanePath(folder, p.Index), true, func(w io.Writer) error {
		if err := gob.NewEncoder(w).Encode(p); err != nil {
			return err
		}
		buffer := make([]byte, 4*pixelsPerWrite)
		for _, image := range p.images {
			for pixels := range slices.Chunk(image.Pix, pixelsPerWrite) {
				size, err := binary.Encode(buffer, binary.LittleEndian, pixels)
				if err == nil {
					_, err = w.Write(buffer[:size])
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// openPlane reads all of a plane but its pixels, and checks that it is this cube's.
func (c *Cube) openPlane(folder string, index int) (*plane, error) {
	p := &plane{path: PlanePath(folder, index)}
	file, err := os.Open(p.path)
	if err != nil {
		return nil, fmt.Errorf("%s is missing: %w", c.planeName(index), err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var header bytes.Buffer
	reader := bufio.NewReader(io.TeeReader(file, &header))
	err = gob.NewDecoder(reader).Decode(p)
	switch {
	case err == nil && p.Version > planeVersion:
		return nil, fmt.Errorf("%s was written by a later release of visage", p.path)
	case err != nil || info.Size() != int64(header.Len()-reader.Buffered())+p.bytes(len(p.Layers)):
		return nil, fmt.Errorf("%s is damaged; remove it, and make that plane again", p.path)
	case p.Index != index || p.Grid != c.Grid:
		return nil, fmt.Errorf("%s is a plane of another cube; remove it, and make that plane again", p.path)
	}
	return p, nil
}

func (p *plane) bytes(layers int) int64 { return 4 * int64(layers) * int64(p.Grid.Len()) }

// read fills image with a layer, or with blanks if that is negative.
func (p *plane) read(image *sky.Image, layer int) error {
	if layer < 0 {
		blank(image)
		return nil
	}
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(-p.bytes(len(p.Layers)-layer), io.SeekEnd); err != nil {
		return err
	}
	buffer := make([]byte, 4*min(pixelsPerWrite, image.Len()))
	for pixels := range slices.Chunk(image.Pix, pixelsPerWrite) {
		if _, err := io.ReadFull(file, buffer[:4*len(pixels)]); err != nil {
			return fmt.Errorf("%s: %w", p.path, err)
		}
		if _, err := binary.Decode(buffer, binary.LittleEndian, pixels); err != nil {
			return err
		}
	}
	return nil
}
