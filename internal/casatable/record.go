package casatable

// Record is a set of keywords. It keeps those that are a string, a []string, an
// []int or a Record.
type Record map[string]any

// Keyword returns a keyword's value, or zero if it is absent or of another type.
func Keyword[T string | []string | []int | Record](record Record, name string) T {
	value, _ := record[name].(T)
	return value
}

type recordField struct {
	name   string
	kind   dataType
	fields []recordField // of a nested record whose layout is fixed
}

const maxRecordDepth = 32

func (d *decoder) record(depth int) Record {
	body, _ := d.object("TableRecord")
	fields := body.recordFields(depth)
	body.uint32() // whether fields may be added
	return body.recordValues(fields, depth)
}

func (d *decoder) recordFields(depth int) (fields []recordField) {
	d.require(depth < maxRecordDepth, "nests its keywords too deeply")
	body, version := d.object("RecordDesc")
	for n := body.count(8); n > 0 && d.ok(); n-- {
		field := recordField{name: body.string(), kind: dataType(body.int32())}
		switch {
		case field.kind == typeRecord:
			field.fields = body.recordFields(depth + 1)
		case field.kind == typeTable:
			body.string()
		case field.kind.isArray():
			body.anyObject() // its shape
		}
		if version > 1 {
			body.string() // a comment
		}
		fields = append(fields, field)
	}
	return fields
}

func (d *decoder) recordValues(fields []recordField, depth int) Record {
	record := Record{}
	for _, field := range fields {
		switch {
		case field.kind == typeString || field.kind == typeTable:
			record[field.name] = d.string()
		case field.kind == typeRecord && field.fields == nil:
			record[field.name] = d.record(depth + 1)
		case field.kind == typeRecord:
			record[field.name] = d.recordValues(field.fields, depth+1)
		case field.kind.isArray():
			record[field.name] = d.keywordArray(field.kind - arrayOfBool)
		default:
			d.require(field.kind.size() > 0, "has a keyword of an unknown type")
			d.take(field.kind.size())
		}
	}
	return record
}

func (d *decoder) keywordArray(element dataType) any {
	body, _, version := d.anyObject()
	axes := body.count(4)
	if body.take(4 * axes); version < 3 {
		body.take(4 * axes) // older arrays have an origin as well as a shape
	}
	switch element {
	case typeInt, typeUint:
		return body.sizes(false)
	case typeString:
		texts := make([]string, body.count(4))
		for i := range texts {
			texts[i] = body.string()
		}
		return texts
	}
	return nil
}
