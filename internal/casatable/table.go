// Package casatable reads casacore tables, the storage of Measurement Sets, as
// casacore Note 260 describes them. It reads only the columns and rows asked
// for, and neither writes nor locks.
//
// Shapes are in casacore's order: the first axis varies fastest.
package casatable

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Table is an open table. Its methods are for one goroutine; its columns may be
// read by many, each with a Cursor.
type Table struct {
	Rows int

	fsys         fs.FS
	dir          string
	order        binary.ByteOrder
	files        map[string]*file
	columns      []*Column
	hypercolumns Record
}

// manager is a storage manager: one set of files, which holds some of the columns.
type manager struct {
	class    string
	sequence int
	settings []byte // its part of table.dat
	columns  []*Column
	buckets  *standardFile // shared by its columns once it is open
}

// IsTable reports whether a folder holds a table.
func IsTable(fsys fs.FS, dir string) bool {
	_, err := fs.Stat(fsys, path.Join(dir, "table.dat"))
	return err == nil
}

// Open reads the description of the table in a folder, whose files must be io.ReaderAts.
func Open(fsys fs.FS, dir string) (*Table, error) {
	t := &Table{fsys: fsys, dir: dir, files: map[string]*file{}}
	if err := t.describe(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	t.countRows()
	return t, nil
}

// Close closes the files of all the table's columns.
func (t *Table) Close() (err error) {
	for _, f := range t.files {
		err = errors.Join(err, f.Close())
	}
	return err
}

// Columns returns the names of the columns.
func (t *Table) Columns() (names []string) {
	for _, column := range t.columns {
		names = append(names, column.Name)
	}
	return names
}

// Has reports whether there is a column of that name.
func (t *Table) Has(name string) bool { return t.find(name) != nil }

func (t *Table) find(name string) *Column {
	if i := slices.IndexFunc(t.columns, func(c *Column) bool { return c.Name == name }); i >= 0 {
		return t.columns[i]
	}
	return nil
}

func (t *Table) describe() error {
	f, err := t.file("table.dat")
	if err != nil {
		return err
	}
	d, version := f.root(0, binary.BigEndian, "Table")
	t.Rows, t.order = d.size(version > 2), binary.LittleEndian
	if d.uint32() == 0 {
		t.order = binary.BigEndian
	}
	if form := d.string(); d.ok() && form != "PlainTable" {
		return &UnsupportedError{Form: form}
	}
	for _, container := range []string{"table.mf", "table.mfh5"} {
		if _, err := fs.Stat(t.fsys, path.Join(t.dir, container)); err == nil {
			return &UnsupportedError{Form: "MultiFile"}
		}
	}
	description, descriptionVersion := d.object("TableDesc")
	for range 3 {
		description.string() // name, version and comment
	}
	if description.anyObject(); descriptionVersion > 1 { // after the table's keywords, its private ones
		t.hypercolumns = description.record(0)
	}
	for n := description.count(32); n > 0 && d.ok(); n-- {
		t.columns = append(t.columns, description.column(t))
	}
	if version == 1 {
		d.anyObject() // keywords
	}
	t.bindColumns(d)
	return *d.err
}

// column reads a ColumnDesc.
func (d *decoder) column(t *Table) *Column {
	const optionDirect = 1
	d.uint32()
	class := d.string()
	d.uint32()
	c := &Column{Name: d.string(), table: t, isArray: strings.HasPrefix(class, "Array")}
	for range 3 {
		d.string() // a comment, and the manager and group that were first asked for
	}
	c.kind = dataType(d.int32())
	c.isDirect = d.int32()&optionDirect != 0 || !c.isArray
	if d.int32(); c.isArray { // after the number of axes
		c.fixedShape = d.shape()
	}
	c.maxLength = d.uint32()
	c.Keywords = d.record(0)
	switch d.uint32(); { // then a default value
	case c.isArray:
		d.bool()
	case c.kind == typeString:
		d.string()
	default:
		d.take(c.kind.size())
	}
	return c
}

// bindColumns reads a ColumnSet, which gives each column to a storage manager.
func (t *Table) bindColumns(d *decoder) {
	version := -d.int32()
	d.require(version >= 2, "lacks its ColumnSet")
	if d.size(version > 2); version > 2 {
		d.take(8) // the storage option and its block size
	}
	d.uint32()
	managers, bySequence := make([]manager, d.count(12)), map[int]*manager{}
	for i := range managers {
		managers[i] = manager{class: d.string(), sequence: d.uint32()}
		bySequence[managers[i].sequence] = &managers[i]
	}
	for _, c := range t.columns {
		if d.uint32() == 1 {
			d.anyObject() // keywords
		}
		d.string() // its first name
		d.uint32()
		if c.manager = bySequence[d.uint32()]; !d.require(c.manager != nil, "has a column without storage") {
			return
		}
		c.position, c.manager.columns = len(c.manager.columns), append(c.manager.columns, c)
		if c.isArray && d.bool() {
			c.fixedShape = d.shape()
		}
	}
	for i := range managers {
		managers[i].settings = d.take(d.uint32())
	}
}

// countRows corrects the number of rows. When only that changes, casacore
// updates table.lock and not table.dat. If that file was deleted, as users do
// to clear a lock, the storage itself still knows.
func (t *Table) countRows() {
	const syncOffset = 264 // after the list of waiting processes, and a length
	if lock, err := t.file("table.lock"); err == nil {
		d, version := lock.root(syncOffset, binary.BigEndian, "sync")
		if rows := d.size(version > 1); d.ok() {
			t.Rows = rows
			return
		}
	}
	for _, c := range t.columns[:min(len(t.columns), 8)] {
		if _, rows, err := c.openStorage(); err == nil {
			t.Rows = max(t.Rows, rows)
			return
		}
	}
}
