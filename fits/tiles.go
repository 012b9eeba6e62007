package fits

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/internal/memory"
)

// tiledImage is an image that fpack or astropy has compressed: a table with a
// row for each tile (FITS Standard 4.0, section 10).
type tiledImage struct {
	*Table
	axes, tile []int
	encoding   Encoding
	data       []byte // the rows and the heap
}

func (h *HDU) isTiled() bool { return h.IsTable() && h.Bool("ZIMAGE") && h.Int("ZNAXIS", 0) >= 2 }

func (h *HDU) readTiledCube() (*Cube, error) {
	image, err := h.tiledImage()
	if err != nil {
		return nil, err
	}
	pixels, err := image.decode()
	if err != nil {
		return nil, err
	}
	return h.readCube(image.axes, func(dst []float32) error {
		pixels = pixels[copy(dst, pixels):]
		return nil
	})
}

func (h *HDU) tiledImage() (*tiledImage, error) {
	table, err := h.Table()
	if err != nil {
		return nil, err
	}
	if method := h.Text("ZCMPTYPE"); method != "RICE_1" && method != "RICE_ONE" {
		return nil, fmt.Errorf("%w: its tiles are compressed with %s; unpack it with funpack", errors.ErrUnsupported, method)
	}
	t := &tiledImage{Table: table, encoding: h.encoding(Bitpix(h.Int("ZBITPIX", 0)))}
	if !t.encoding.valid() {
		return nil, h.badValue("ZBITPIX")
	}
	pixels, tiles := 1.0, 1.0
	for n := 1; n <= h.Int("ZNAXIS", 0); n++ {
		length, usual := h.Int(Indexed("ZNAXIS", n), 0), 1
		if n == 1 {
			usual = length
		}
		tile := h.Int(Indexed("ZTILE", n), usual)
		if length < 1 || tile < 1 {
			return nil, h.badValue(Indexed("ZNAXIS", n))
		}
		t.axes, t.tile = append(t.axes, length), append(t.tile, tile)
		pixels, tiles = pixels*float64(length), tiles*math.Ceil(float64(length)/float64(tile))
	}
	if tiles != float64(t.Rows) || pixels > float64(h.size)*maxInflation/4 {
		return nil, fmt.Errorf("%w: its tiles cannot fill the image that it announces", ErrMalformed)
	}
	t.data = make([]byte, h.size)
	return t, h.ReadData(t.data, 0)
}

func product(lengths []int) int {
	total := 1
	for _, length := range lengths {
		total *= length
	}
	return total
}

func (t *tiledImage) decode() ([]float32, error) {
	pixels, shape := make([]float32, product(t.axes)), make([]int, len(t.axes))
	var values []float64
	for r := range t.Rows {
		corner, stride, rest := 0, 1, r
		for n, length := range t.axes {
			across := ints.CeilDiv(length, t.tile[n])
			start := rest % across * t.tile[n]
			shape[n] = min(t.tile[n], length-start)
			corner, stride, rest = corner+start*stride, stride*length, rest/across
		}
		values = memory.Resized(values, product(shape))
		if err := t.decodeTile(values, r); err != nil {
			return nil, err
		}
		for i, value := range values {
			place, stride := corner, 1
			for n, length := range shape {
				place, stride, i = place+i%length*stride, stride*t.axes[n], i/length
			}
			pixels[place] = float32(t.encoding.Physical(value))
		}
	}
	return pixels, nil
}

// heap returns the bytes that a column of a row points to, or none.
func (t *tiledImage) heap(row []byte, name string) []byte {
	column := t.Column(name)
	if column == nil || column.pointer == 0 {
		return nil
	}
	length := column.pointer.Value(row[column.offset:])
	start := column.pointer.Value(row[column.offset+column.pointer.Size():]) + float64(t.Int("THEAP", t.Rows*t.RowSize))
	if length < 0 || start < 0 || start+length > float64(len(t.data)) {
		return nil
	}
	return t.data[int(start):][:int(length)]
}

func (t *tiledImage) option(name string, usual int) int {
	for n := 1; t.Has(Indexed("ZNAME", n)); n++ {
		if t.Text(Indexed("ZNAME", n)) == name {
			return t.Int(Indexed("ZVAL", n), usual)
		}
	}
	return usual
}

func (t *tiledImage) decodeTile(values []float64, r int) error {
	row := t.data[r*t.RowSize:][:t.RowSize]
	// Floats that could not be quantised are gzipped instead.
	if zipped := t.heap(row, "GZIP_COMPRESSED_DATA"); len(zipped) > 0 {
		raw := make([]byte, len(values)*t.encoding.Size())
		stream, err := gzip.NewReader(bytes.NewReader(zipped))
		if err == nil {
			_, err = io.ReadFull(stream, raw)
		}
		for i := range values {
			values[i] = t.encoding.Value(raw[i*t.encoding.Size():])
		}
		return readError(err)
	}
	if err := decodeRice(values, t.heap(row, "COMPRESSED_DATA"), t.option("BYTEPIX", 4), t.option("BLOCKSIZE", 32)); err != nil {
		return err
	}
	t.dequantise(values, row, r)
	return nil
}

const ditherCount = 10_000

// dithers is the standard's fixed sequence of numbers in [0, 1).
var dithers = sync.OnceValue(func() []float32 {
	const multiplier, modulus = 16807, 1<<31 - 1
	sequence, state := make([]float32, ditherCount), int64(1)
	for i := range sequence {
		state = state * multiplier % modulus
		sequence[i] = float32(float64(state) / modulus)
	}
	return sequence
})

// dequantise turns the integers of tile r back into the values that they stand for.
func (t *tiledImage) dequantise(values []float64, row []byte, r int) {
	const exactZero = -2147483646
	number := func(name string, usual float64) float64 { return t.Column(name).Float(row, 0, t.Float(name, usual)) }
	scale, zero, blank := number("ZSCALE", 1), number("ZZERO", 0), number("ZBLANK", math.NaN())
	method, sequence := t.Text("ZQUANTIZ"), dithers()
	dithered := t.encoding.Bitpix < 0 && strings.HasPrefix(method, "SUBTRACTIVE_DITHER")
	seed, next := r+max(1, t.Int("ZDITHER0", 1))-1, ditherCount
	for i, value := range values {
		if next == ditherCount {
			next, seed = int(sequence[seed%ditherCount]*500), seed+1
		}
		switch {
		case value == blank:
			values[i] = math.NaN()
		case value == exactZero && method == "SUBTRACTIVE_DITHER_2":
			values[i] = 0
		case dithered:
			values[i] = (value-float64(sequence[next])+0.5)*scale + zero
		default:
			values[i] = value*scale + zero
		}
		next++
	}
}
