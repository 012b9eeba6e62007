// Package ms reads Measurement Sets, with no CASA
// installed. Importing it registers the format with uvdata.
package ms

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/visage/visage/internal/casatable"
	"github.com/visage/visage/uvdata"
)

func init() {
	uvdata.Register(uvdata.Format{
		Name:  "Measurement Set",
		Match: func(path string) (bool, error) { return casatable.IsTable(os.DirFS(path), "."), nil },
		Open: func(ctx context.Context, path string, options uvdata.Options) (uvdata.Reader, error) {
			return NewReader(ctx, os.DirFS(path), options)
		},
	})
	uvdata.Register(uvdata.Format{Name: "a tar archive", Match: isTar, Advice: "unpack it with tar -xf, and give the Measurement Set's folder"})
}

// ErrMalformed marks a Measurement Set that is cut short or contradicts itself.
var ErrMalformed = casatable.ErrDamaged

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s; write it again with CASA's split", ErrMalformed, fmt.Sprintf(format, args...))
}

func isTar(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	const start = 1 << 20
	var content io.Reader = io.NewSectionReader(file, 0, start)
	if inflated, err := gzip.NewReader(io.NewSectionReader(file, 0, start)); err == nil {
		content = io.LimitReader(inflated, start)
	}
	_, err = tar.NewReader(content).Next()
	return err == nil, nil
}

type reader struct {
	*casatable.Table
	layout uvdata.Layout
	runs   [][]run // of each span; a span's First is its index here

	dataName                      string
	antenna1, antenna2, uvw, time *casatable.Column
	data, flag, flagRow, weight   *casatable.Column
	weightSpectrum                *casatable.Column // may be nil
}

// NewReader opens the Measurement Set at the root of a file system, whose files
// must be io.ReaderAts. Of the options it uses Column.
func NewReader(ctx context.Context, folder fs.FS, options uvdata.Options) (uvdata.Reader, error) {
	table, err := casatable.Open(folder, ".")
	if err != nil {
		return nil, withAdvice(err, "")
	}
	r := &reader{Table: table}
	if err = r.openColumns(options.Column); err == nil {
		err = r.index(ctx, folder)
	}
	if err != nil {
		return nil, errors.Join(withAdvice(err, r.dataName), table.Close())
	}
	return r, nil
}

func (r *reader) Layout() *uvdata.Layout { return &r.layout }

func (r *reader) note(format string, args ...any) {
	r.layout.Notes = append(r.layout.Notes, fmt.Sprintf(format, args...))
}

func (r *reader) openColumns(wanted string) (err error) {
	if !r.Has("UVW") || !r.Has("DATA_DESC_ID") {
		return fmt.Errorf("%w: it is a CASA table but no Measurement Set; give the folder that holds ANTENNA and FIELD, "+
			"or write a CASA image as FITS with exportfits", errors.ErrUnsupported)
	}
	if r.dataName, err = r.pickData(wanted); err != nil {
		return err
	}
	open := func(name string) (column *casatable.Column) {
		if err == nil {
			column, err = r.Column(name)
		}
		return column
	}
	r.data, r.flag, r.flagRow, r.weight = open(r.dataName), open("FLAG"), open("FLAG_ROW"), open("WEIGHT")
	r.antenna1, r.antenna2, r.uvw, r.time = open("ANTENNA1"), open("ANTENNA2"), open("UVW"), open("TIME")
	if r.Has("WEIGHT_SPECTRUM") {
		r.weightSpectrum = open("WEIGHT_SPECTRUM")
	}
	if err == nil && !casatable.Is[complex64](r.data) {
		return fmt.Errorf("%w: column %s does not hold single-precision complex values; choose another with --column", errors.ErrUnsupported, r.dataName)
	}
	return err
}

// pickData returns the name of the column of visibilities. As in CASA,
// "corrected" and "model" stand for CORRECTED_DATA and MODEL_DATA.
func (r *reader) pickData(wanted string) (string, error) {
	wanted, names := strings.TrimSpace(wanted), r.Columns()
	candidates := []string{wanted, wanted + "_DATA"}
	if wanted == "" {
		candidates = []string{"CORRECTED_DATA", "DATA"}
	}
	for _, candidate := range candidates {
		i := slices.Index(names, candidate)
		if i < 0 {
			i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, candidate) })
		}
		switch {
		case i < 0:
			continue
		case wanted == "" && candidate != "DATA" && r.Has("DATA"):
			r.note("read %s; --column DATA reads the data from before calibration", names[i])
		case names[i] != "DATA" || wanted != "":
			r.note("read %s", printable(names[i]))
		}
		return names[i], nil
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.Contains(name, "DATA") || name == "DATA_DESC_ID" || name == "FLOAT_DATA"
	})
	if len(names) == 0 {
		return "", fmt.Errorf("%w: it has no DATA column, as single-dish data have none", uvdata.ErrNoData)
	}
	return "", fmt.Errorf("it has no column %q; choose with --column among %s", candidates[0], printable(strings.Join(names, ", ")))
}

// withAdvice adds the way to convert a form of table that is not read. DP3
// copies only one column of data, which it names DATA.
func withAdvice(err error, data string) error {
	form, ok := errors.AsType[*casatable.UnsupportedError](err)
	if !ok {
		return err
	}
	const split = `CASA's split(vis="IN.ms", outputvis="OUT.ms", datacolumn="all", keepmms=False)`
	dp3 := "DP3 msin=IN.ms msin.datacolumn=" + printable(data) + " msout=OUT.ms steps=[]"
	what, advice := "which visage does not read", "copy it with "+split
	switch form.Form {
	case "RefTable":
		what = "a reference table, which only points to rows of another"
		advice += `, or with taql "select from IN.ms giving OUT.ms as plain"`
	case "ConcatTable":
		what = "a multi-MS, which only points to its parts"
		advice = "give the Measurement Sets in its SUBMSS folder as inputs, or " + advice
	case "DyscoStMan":
		what, advice = "Dysco compression, which visage does not read", "decompress it with "+dp3
	case "LofarStMan":
		what, advice = "LOFAR's raw correlator format", "copy it with "+dp3
	}
	return fmt.Errorf("%w, %s; %s", err, what, advice)
}
