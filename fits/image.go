package fits

import (
	"errors"
	"fmt"
	"slices"

	"github.com/visage/visage/sky"
)

// ErrNoImage marks a FITS file that holds something else, such as visibilities.
var ErrNoImage = errors.New("it holds no image")

// Cube is an image or a stack of them.
type Cube struct {
	Meta
	// Planes are in the file's order, turned so that x runs west and y north.
	// Their Cell is zero if the file has no sky coordinates. Blank pixels are NaN.
	Planes []*sky.Image
	// RefX and RefY are the pixel, counted from 0, that lies at Meta.Centre.
	// Other programs do not all put it at (Width/2, Height/2).
	RefX, RefY float64
	// HasComponents says that the file also holds what ReadComponents reads.
	HasComponents bool

	turned     bool // the planes are not as the file stores them
	projection string
	slant      [2]float64
	unplaced   string // why an image with a cell has no equatorial position
	stokes     []int  // of each plane; nil without a Stokes axis
}

// ReadImage reads the first image or cube in a file.
func ReadImage(path string) (*Cube, error) { return readPath(path, (*File).ReadImage) }

func readPath(path string, read func(*File) (*Cube, error)) (*Cube, error) {
	file, err := Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	cube, err := read(file)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return cube, nil
}

// ReadImage reads the file's first image or cube.
func (f *File) ReadImage() (*Cube, error) {
	var cube *Cube
	for hdu, err := range f.HDUs() {
		switch {
		case err != nil:
		case hdu.HasGroups():
			err = fmt.Errorf("%w but visibilities", ErrNoImage)
		case cube == nil && hdu.IsImage():
			cube, err = hdu.readCube(hdu.Axes, hdu.pixelReader())
		case cube == nil && hdu.isTiled():
			cube, err = hdu.readTiledCube()
		case cube != nil && hdu.Text("EXTNAME") == componentTable:
			cube.HasComponents = true
		case cube != nil && cube.Beam.Major == 0 && hdu.Text("EXTNAME") == "BEAMS":
			cube.Beam, err = tableBeam(hdu)
		}
		if err != nil {
			return nil, err
		}
	}
	if cube == nil {
		return nil, ErrNoImage
	}
	return cube, f.Verify()
}

// IsImage reports whether the HDU holds pixels on two axes or more.
func (h *HDU) IsImage() bool {
	return (!h.Has("XTENSION") || h.Text("XTENSION") == "IMAGE") && len(h.Axes) >= 2 && !slices.Contains(h.Axes, 0)
}

// pixelReader returns a function that fills dst with the HDU's next pixels.
func (h *HDU) pixelReader() func(dst []float32) error {
	const piece = 1 << 16 // pixels
	encoding, offset, buffer := h.Encoding(), int64(0), make([]byte, min(h.size, int64(piece*h.Bitpix.Size())))
	return func(dst []float32) error {
		for pixels := range slices.Chunk(dst, piece) {
			raw := buffer[:len(pixels)*encoding.Size()]
			if err := h.ReadData(raw, offset); err != nil {
				return err
			}
			encoding.Decode(pixels, raw)
			offset += int64(len(raw))
		}
		return nil
	}
}

func (h *HDU) readCube(axes []int, next func(dst []float32) error) (*Cube, error) {
	if err := h.CheckNumbers("BSCALE", "BZERO", "CRVAL1", "CRVAL2", "CRPIX1", "CRPIX2", "CDELT1", "CDELT2"); err != nil {
		return nil, err
	}
	cube := &Cube{Meta: h.meta()}
	grid, turn, err := cube.place(&h.Header, axes[0], axes[1])
	if err != nil {
		return nil, err
	}
	for i := range axes[2:] {
		if axis := h.Axis(i + 3); axis.isLongitude() || axis.isLatitude() {
			return nil, fmt.Errorf("%w: its sky axes are not the first two; transpose it", errors.ErrUnsupported)
		}
	}
	planes := product(axes[2:])
	if planes > maxPlanes {
		return nil, fmt.Errorf("%w: it has %d planes, and the limit is %d; split it", errors.ErrUnsupported, planes, maxPlanes)
	}
	cube.turned = turn != orientation{}
	cube.stokes = h.stokesOfPlanes(axes, planes)
	for range planes {
		plane := sky.NewImage(grid)
		if err := next(plane.Pix); err != nil {
			return nil, err
		}
		turn.apply(plane)
		cube.Planes = append(cube.Planes, plane)
	}
	return cube, nil
}
