package casatable_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/visage/visage/internal/casatable"
	"github.com/visage/visage/internal/casatable/tabletest"
	"github.com/visage/visage/internal/testenv"
)

const fixtures = "testdata/tables.tar.gz"

// dump writes the values of some rows, asking for at most step rows at once.
func dump[T casatable.Value](out io.Writer, column *casatable.Column, first, end, step int) (count int, err error) {
	var cursor casatable.Cursor
	for first < end {
		shape, err := cursor.Shape(column, first)
		if err != nil {
			return 0, err
		}
		shape = slices.Clone(shape)
		rows := 1
		for ; first+rows < end && rows < step; rows++ {
			if next, _ := cursor.Shape(column, first+rows); !slices.Equal(next, shape) {
				break
			}
		}
		values, err := casatable.Cell[T](&cursor, column, first)
		if err == nil && rows > 1 {
			values = make([]T, rows*len(values))
			err = casatable.Read(&cursor, column, first, values, shape...)
		}
		if err = errors.Join(err, binary.Write(out, binary.LittleEndian, values)); err != nil {
			return 0, err
		}
		first, count = first+rows, count+len(values)
	}
	return count, nil
}

func dumpText(out io.Writer, column *casatable.Column, first, end, _ int) (int, error) {
	var cursor casatable.Cursor
	for row := first; row < end; row++ {
		text, err := cursor.Text(column, row)
		if err != nil {
			return 0, err
		}
		fmt.Fprint(out, text, "\x00")
	}
	return end - first, nil
}

// digest is what testdata/digest.py prints for a column.
func digest(table *casatable.Table, name string, first, end, step int) (string, error) {
	column, err := table.Column(name)
	if err != nil {
		return "", err
	}
	write, crc := dump[complex64], crc32.NewIEEE()
	switch {
	case column.IsText():
		write = dumpText
	case casatable.Is[bool](column):
		write = dump[bool]
	case casatable.Is[int32](column):
		write = dump[int32]
	case casatable.Is[float32](column):
		write = dump[float32]
	case casatable.Is[float64](column):
		write = dump[float64]
	}
	count, err := write(crc, column, first, end, step)
	return fmt.Sprint(count, crc.Sum32()), err
}

func checkDigests(t *testing.T, folder fs.FS, lines string) {
	if strings.Count(lines, "\n") < 50 {
		t.Fatalf("too few columns: %q", lines)
	}
	tables := map[string]*casatable.Table{}
	for line := range strings.Lines(lines) {
		parts := strings.SplitN(strings.TrimSpace(line), " ", 3)
		if tables[parts[0]] == nil {
			tables[parts[0]] = testenv.Must(casatable.Open(folder, parts[0]))
			defer tables[parts[0]].Close()
		}
		table := tables[parts[0]]
		if got, err := digest(table, parts[1], 0, table.Rows, 1000); got != parts[2] {
			t.Errorf("casacore reads %v, and we %q: %v", parts, got, err)
		}
	}
}

func TestEachManagerTypeAndByteOrderAgreesWithCasacore(t *testing.T) {
	files := tabletest.Load(t, fixtures, "tables")
	checkDigests(t, files, string(files["digest.txt"].Data))
}

func TestEveryColumnOfRealFilesAgreesWithCasacore(t *testing.T) {
	python, all := testenv.Python(t, "casacore"), t.TempDir()
	for _, archive := range testenv.Must(filepath.Glob(testenv.Shared(t, "data/ms") + "/*.tar.gz")) {
		if err := os.Rename(tabletest.Unpack(t, archive), filepath.Join(all, filepath.Base(archive))); err != nil {
			t.Fatal(err)
		}
	}
	lines := string(testenv.Run(t, python, "testdata/digest.py", all))
	t.Log(strings.Count(lines, "\n"), "columns")
	checkDigests(t, os.DirFS(all), lines)
}

func TestAnyRunOfRowsIsItsRowsOneByOne(t *testing.T) {
	table := testenv.Must(casatable.Open(tabletest.Load(t, fixtures, "tables"), "big"))
	rapid.Check(t, func(t *rapid.T) {
		name, first := rapid.SampledFrom(table.Columns()).Draw(t, "column"), rapid.IntRange(0, table.Rows).Draw(t, "first")
		end, step := rapid.IntRange(first, table.Rows).Draw(t, "end"), rapid.IntRange(2, 40).Draw(t, "step")
		if got, want := testenv.Must(digest(table, name, first, end, step)), testenv.Must(digest(table, name, first, end, 1)); got != want {
			t.Fatal(got, want)
		}
	})
}

func TestScatteredRunsAreTheirCells(t *testing.T) {
	table := testenv.Must(casatable.Open(tabletest.Load(t, fixtures, "tables"), "little"))
	names := slices.DeleteFunc(table.Columns(), func(name string) bool { return !strings.HasSuffix(name, "complex") })
	rapid.Check(t, func(t *rapid.T) {
		column, cursor := testenv.Must(table.Column(rapid.SampledFrom(names).Draw(t, "column"))), new(casatable.Cursor)
		shape := slices.Clone(testenv.Must(cursor.Shape(column, 0)))
		var runs []casatable.Run
		var want []complex64
		for row := range table.Rows {
			if found := testenv.Must(cursor.Shape(column, row)); found != nil && slices.Equal(found, shape) && rapid.Bool().Draw(t, "wanted") {
				runs, want = append(runs, casatable.Run{First: row, Rows: 1}), append(want, testenv.Must(casatable.Cell[complex64](cursor, column, row))...)
			}
		}
		if got := testenv.Must(casatable.ReadRuns(cursor, column, runs, []complex64{}, shape...)); !slices.Equal(got, want) {
			t.Fatal(got, want)
		}
	})
}

func TestKeywords(t *testing.T) {
	column := testenv.Must(testenv.Must(casatable.Open(tabletest.Load(t, fixtures, "tables"), "little")).Column("late"))
	want := casatable.Record{"name": "x", "codes": []int{4, 5}, "units": []string{"m", "s"}}
	if got := casatable.Keyword[casatable.Record](column.Keywords, "INFO"); !reflect.DeepEqual(got, want) {
		t.Error(got)
	}
}

func TestRowsAreCountedWhereTheDescriptionIsStale(t *testing.T) {
	files := tabletest.Load(t, fixtures, "tables/little")
	const rowsOffset = 21
	binary.BigEndian.PutUint32(files["table.dat"].Data[rowsOffset:], 3)
	withoutLock := maps.Clone(files)
	delete(withoutLock, "table.lock")
	for _, folder := range []fstest.MapFS{files, withoutLock, tabletest.With(files, "table.lock", nil)} {
		if rows := testenv.Must(casatable.Open(folder, ".")).Rows; rows != 70 {
			t.Error(rows)
		}
	}
}

func TestWrongTypesShapesAndRowsAreErrors(t *testing.T) {
	table := testenv.Must(casatable.Open(tabletest.Load(t, fixtures, "tables"), "little"))
	read := func(name string, first, count int, shape ...int) error {
		return casatable.Read(new(casatable.Cursor), testenv.Must(table.Column(name)), first, make([]int32, count), shape...)
	}
	for want, err := range map[string]error{
		"type int32": read("Standard0_scalar_float", 0, 1), "no row 70": read("late", 69, 2),
		"no value in row 7": read("Standard0_varying_int", 4, 60, 3, 5), "[3 5] in row 4": read("Standard0_varying_int", 0, 30, 2, 3),
	} {
		if !errors.Is(err, casatable.ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %s", err, want)
		}
	}
}

// readAll reads the first rows of each column.
func readAll(folder fs.FS) error {
	table, err := casatable.Open(folder, ".")
	if err != nil {
		return err
	}
	for _, name := range table.Columns() {
		_, fault := digest(table, name, 0, min(table.Rows, 80), 16)
		err = errors.Join(err, fault)
	}
	return err
}

func TestEveryTruncatedFileIsRefused(t *testing.T) {
	files := tabletest.Load(t, fixtures, "tables/little")
	for name, file := range files {
		if name == "table.lock" || name == "table.info" {
			continue
		}
		for _, length := range []int{0, len(file.Data) / 2, len(file.Data) - 1} {
			if err := readAll(tabletest.With(files, name, file.Data[:length])); !errors.Is(err, casatable.ErrDamaged) {
				t.Errorf("%d of the %d bytes of %s: %v", length, len(file.Data), name, err)
			}
		}
	}
}

func FuzzTable(f *testing.F) {
	orders := map[bool]fstest.MapFS{false: tabletest.Load(f, fixtures, "tables/little"), true: tabletest.Load(f, fixtures, "tables/big")}
	for file := range byte(len(orders[true])) {
		f.Add(file%2 == 0, []byte{file, 0, 40, 0xff, file, 2, 9, 1})
	}
	f.Fuzz(func(t *testing.T, big bool, edits []byte) {
		err := readAll(tabletest.Edit(orders[big], edits))
		if err != nil && !errors.Is(err, casatable.ErrDamaged) && !errors.Is(err, errors.ErrUnsupported) {
			t.Error(err)
		}
	})
}
