// Package kernel holds the inner loops of CLEAN, in vector assembly and in Go.
package kernel

//go:generate go run ./gen

import (
	"math"

	"github.com/visage/visage/internal/simd"
)

const (
	// Block is the number of neighbours along a row that are handled as one.
	Block = 16
	// MaxBlocks is the most blocks that a Key can tell apart.
	MaxBlocks = 256

	keyBits = 0x7fffff00
)

// Key is the largest magnitude among some blocks, with its last 8 bits replaced
// by the index of its block, so that one maximum finds both. NaN is never the
// largest, which lets it mark pixels that may not be chosen.
type Key float32

// Locate returns the index of the key's value in the values that gave the key.
func (k Key) Locate(values []float32) int {
	bits := math.Float32bits(float32(k))
	start := int(bits&^keyBits) * Block
	for i, v := range values[start : start+Block] {
		if math.Float32bits(v)&keyBits == bits&keyBits {
			return start + i
		}
	}
	return start
}

// Corner is the position of a block's first pixel.
type Corner = struct{ X, Y int32 }

// family is the kernels of one level. Their lengths are whole blocks.
type family struct {
	subtract func(values []float32, corners []Corner, table []float32, origin, stride int, amount float32) float32
	search   func(values []float32) float32
	combine  func(dst, src, weights []float32, stride int)
}

var families = [simd.AVX512 + 1]family{simd.Portable: {subtractGo, searchGo, combineGo}}

// Subtract takes amount·table[origin+y·stride+x] from the value of each pixel
// (x, y) in at most MaxBlocks blocks, and returns the key of what is left. The
// caller must see that the table covers the blocks.
func Subtract(values []float32, corners []Corner, table []float32, origin, stride int, amount float32) Key {
	return Key(families[simd.Active].subtract(values[:Block*len(corners)], corners, table, origin, stride, amount))
}

// Search returns the key of at most MaxBlocks whole blocks.
func Search(values []float32) Key { return Key(families[simd.Active].search(values)) }

// Peak returns the index of the largest magnitude in any number of whole
// blocks, and that magnitude, both to 15 bits. It ignores NaN.
func Peak(values []float32) (index int, magnitude float32) {
	var best Key
	start := 0
	for lo := 0; lo < len(values); lo += Block * MaxBlocks {
		if key := Search(values[lo:min(len(values), lo+Block*MaxBlocks)]); key > best {
			best, start = key, lo
		}
	}
	if magnitude = math.Float32frombits(math.Float32bits(float32(best)) & keyBits); magnitude == 0 {
		return 0, 0
	}
	return start + best.Locate(values[start:]), magnitude
}

// Combine adds Σₖ weights[k]·src[k·stride+i] to each dst[i].
func Combine(dst, src, weights []float32, stride int) {
	if len(dst) == 0 || len(weights) == 0 {
		return
	}
	_ = src[(len(weights)-1)*stride+len(dst)-1]
	whole := len(dst) / Block * Block
	families[simd.Active].combine(dst[:whole], src, weights, stride)
	if whole < len(dst) {
		combineGo(dst[whole:], src[whole:], weights, stride)
	}
}

func subtractGo(values []float32, corners []Corner, table []float32, origin, stride int, amount float32) float32 {
	for b, corner := range corners {
		block := values[b*Block:][:Block]
		for i, response := range table[origin+int(corner.Y)*stride+int(corner.X):][:Block] {
			block[i] -= amount * response
		}
	}
	return searchGo(values)
}

func searchGo(values []float32) float32 {
	var best float32
	for i, v := range values {
		if key := math.Float32frombits(math.Float32bits(v)&keyBits | uint32(i/Block)); key > best {
			best = key
		}
	}
	return best
}

func combineGo(dst, src, weights []float32, stride int) {
	if len(dst) == 0 {
		return
	}
	for k, weight := range weights {
		for i, v := range src[k*stride:][:len(dst)] {
			dst[i] += weight * v
		}
	}
}
