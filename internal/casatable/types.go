package casatable

import (
	"math"
	"unsafe"
)

// dataType is casacore's DataType.
type dataType int

const (
	typeBool dataType = iota
	typeChar
	typeUchar
	typeShort
	typeUshort
	typeInt
	typeUint
	typeFloat
	typeDouble
	typeComplex
	typeDoubleComplex
	typeString
	typeTable
	arrayOfBool // arrays of the types up to typeString follow in the same order

	typeRecord   dataType = 25
	typeInt64    dataType = 29
	arrayOfInt64 dataType = 30
)

var typeSizes = [...]int{1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 16, typeInt64: 8}

// size is in bytes of memory, and zero for a type without a fixed size.
func (t dataType) size() int {
	if t < 0 || int(t) >= len(typeSizes) {
		return 0
	}
	return typeSizes[t]
}

// stored returns the bytes that n values take in a file, where booleans are bits.
func (t dataType) stored(n int) int {
	if t == typeBool {
		return (n + 7) / 8
	}
	return product(n, t.size())
}

func (t dataType) isArray() bool { return t >= arrayOfBool && t < typeRecord || t == arrayOfInt64 }

// Value is a type that columns can be read as. Nothing is converted.
type Value interface {
	bool | int32 | int64 | float32 | float64 | complex64
}

func typeOf[T Value]() dataType {
	switch any(*new(T)).(type) {
	case bool:
		return typeBool
	case int32:
		return typeInt
	case int64:
		return typeInt64
	case float32:
		return typeFloat
	case float64:
		return typeDouble
	}
	return typeComplex
}

func bytesOf[T Value](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}

const maxAxes = 16

// product multiplies sizes. It stops at a value beyond any file's size, so that it cannot overflow.
func product(sizes ...int) int {
	const huge = math.MaxInt >> 8
	result := 1
	for _, size := range sizes {
		if float64(result)*float64(size) > huge {
			result = huge
		} else {
			result *= size
		}
	}
	return result
}
