package main

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"

	"github.com/visage/visage/uvdata"
)

// A RAWVIS file has its magic and a frequency in Hz, then rows of u, v and w in
// metres, Re, Im and weight. All numbers are little-endian float64.
const (
	magic      = "RAWVIS01"
	headerSize = len(magic) + 8
	rowSize    = 6 * 8
)

func init() {
	uvdata.Register(uvdata.Format{Name: "RAWVIS", Match: match, Open: open})
}

func match(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	start := make([]byte, len(magic))
	_, err = io.ReadFull(file, start) // a folder or a short file is no error, just no match
	return err == nil && string(start) == magic, nil
}

type reader struct {
	*os.File
	layout uvdata.Layout
}

func open(_ context.Context, path string, _ uvdata.Options) (uvdata.Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := &reader{File: file}
	if err := r.describe(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

// describe says what the file holds, and cuts its rows into spans that cores read side by side.
func (r *reader) describe() error {
	info, err := r.Stat()
	if err != nil {
		return err
	}
	header, size := make([]byte, headerSize), int(info.Size())-headerSize
	if _, err := r.ReadAt(header, 0); err != nil || size%rowSize != 0 {
		return errors.New("it is cut short; copy it again")
	}
	frequency := number(header, 1)
	if !(frequency > 0) {
		return errors.New("its frequency is not above zero")
	}
	r.layout.Fields = []uvdata.Field{{Name: "raw"}}
	r.layout.Windows = []uvdata.Window{{Freq: []float64{frequency}}}
	r.layout.Setups = []uvdata.Setup{{Windows: []int{0}, Products: []uvdata.Product{uvdata.StokesI}}}
	const spanRows = uvdata.BlockBytes / rowSize
	for first := 0; first < size/rowSize; first += spanRows {
		r.layout.Spans = append(r.layout.Spans, uvdata.Span{First: first, Rows: min(spanRows, size/rowSize-first)})
	}
	return nil
}

func number(raw []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:]))
}

func (r *reader) Layout() *uvdata.Layout { return &r.layout }
func (r *reader) NewBlock() uvdata.Block { return &block{r.File, make([]byte, uvdata.BlockBytes)} }

type block struct {
	file *os.File
	raw  []byte
}

func (b *block) Read(span uvdata.Span, rows []uvdata.Row) error {
	_, err := b.file.ReadAt(b.raw[:span.Rows*rowSize], int64(headerSize+span.First*rowSize))
	for i := range rows {
		row := b.raw[i*rowSize:]
		// A row's stations must differ, or it counts as an autocorrelation.
		rows[i] = uvdata.Row{U: number(row, 0), V: number(row, 1), W: number(row, 2), Station2: 1}
	}
	return err
}

// Samples has no choice to make: there is one window, one product and one channel.
func (b *block) Samples(_, _ int, _ []int, vis []complex64, weight []float32) {
	for i := range vis {
		row := b.raw[i*rowSize:]
		vis[i], weight[i] = complex64(complex(number(row, 3), number(row, 4))), float32(number(row, 5))
	}
}
