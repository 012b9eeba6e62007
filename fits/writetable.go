package fits

import (
	"encoding/binary"
	"fmt"
)

// Cell is one field of a table's row. Its value is Characters, []int32,
// []float32 or []float64.
type Cell struct {
	Name, Unit string
	Value      any
}

// Characters is text in a field of fixed width.
type Characters struct {
	Text  string
	Width int
}

// encode returns the cell's TFORM and bytes.
func (c *Cell) encode() (form string, raw []byte, err error) {
	switch value := c.Value.(type) {
	case Characters:
		return fmt.Sprintf("%dA", value.Width), fmt.Appendf(nil, "%-*.*s", value.Width, value.Width, ascii(value.Text)), nil
	case []int32:
		form = fmt.Sprintf("%dJ", len(value))
	case []float32:
		form = fmt.Sprintf("%dE", len(value))
	case []float64:
		form = fmt.Sprintf("%dD", len(value))
	default:
		return "", nil, fmt.Errorf("column %s cannot hold a %T", c.Name, c.Value)
	}
	raw, err = binary.Append(nil, binary.BigEndian, c.Value)
	return form, raw, err
}

// WriteTable appends a binary table whose rows all have the same cells.
//
// fitsio's own tables will not serve: it starts each string with a NUL, and has
// no columns of length 0.
func (w *Writer) WriteTable(name string, cards []Card, rows [][]Cell) error {
	if len(rows) == 0 {
		return fmt.Errorf("table %s needs a row", name)
	}
	layout := []Card{{"PCOUNT", 0, ""}, {"GCOUNT", 1, ""}, {"TFIELDS", len(rows[0]), ""}}
	var data []byte
	for r, row := range rows {
		for i, cell := range row {
			form, raw, err := cell.encode()
			if err != nil {
				return err
			}
			if data = append(data, raw...); r > 0 {
				continue
			}
			layout = append(layout, Card{Indexed("TTYPE", i+1), cell.Name, ""}, Card{Indexed("TFORM", i+1), form, ""})
			if cell.Unit != "" {
				layout = append(layout, Card{Indexed("TUNIT", i+1), cell.Unit, ""})
			}
		}
	}
	layout = append(append(layout, Card{"EXTNAME", name, ""}), cards...)
	if err := w.writeHeader(Card{"XTENSION", "BINTABLE", ""}, 8, []int{len(data) / len(rows), len(rows)}, layout); err != nil {
		return err
	}
	_, err := w.out.Write(append(data, make([]byte, padding(len(data)))...))
	return err
}
