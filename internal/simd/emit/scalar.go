package emit

import (
	"fmt"
	"hash/fnv"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Arg loads an integer or pointer parameter into a new register.
func Arg(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// Base loads the address of a slice parameter into a new register.
func Base(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

// Len loads the length of a slice parameter into a new register.
func Len(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

// Copy returns a new register with the value of a 64-bit one.
func Copy(src operand.Op) reg.Register {
	dst := build.GP64()
	build.MOVQ(src, dst)
	return dst
}

// Advance adds a number of bytes to each pointer.
func Advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		build.ADDQ(operand.I32(bytes), p)
	}
}

var labels int

// Label returns a label that no other call returns.
func Label(name string) string {
	labels++
	return fmt.Sprintf("%s%d", name, labels)
}

// Loop runs body, and subtracts step from count, for as long as count is at
// least step. That leaves the remainder in count.
func Loop(count reg.Register, step int, body func()) {
	top, end := Label("loop"), Label("done")
	build.CMPQ(count, operand.I32(step))
	build.JL(operand.LabelRef(end))
	build.Label(top)
	body()
	build.SUBQ(operand.I32(step), count)
	build.CMPQ(count, operand.I32(step))
	build.JGE(operand.LabelRef(top))
	build.Label(end)
}

var tables = map[string]operand.Mem{}

// Table returns read-only memory that holds the values.
func Table(values ...float32) operand.Mem {
	words := make([]uint32, len(values))
	for i, x := range values {
		words[i] = math.Float32bits(x)
	}
	return Words(words...)
}

// Words returns read-only memory that holds the words.
func Words(words ...uint32) operand.Mem {
	key := fmt.Sprint(words)
	if _, ok := tables[key]; !ok {
		hash := fnv.New32a()
		_, _ = hash.Write([]byte(key))
		tables[key] = build.GLOBL(fmt.Sprintf("table%08x", hash.Sum32()), attr.RODATA|attr.NOPTR)
		for i, word := range words {
			build.DATA(4*i, operand.U32(word))
		}
	}
	return tables[key]
}
