package fits

import "fmt"

// bitReader reads bits, most significant first. Past the end it gives ones.
type bitReader struct {
	data     []byte
	position int
}

func (b *bitReader) read(count int) (value uint32) {
	for range count {
		bit := byte(1)
		if b.position/8 < len(b.data) {
			bit = b.data[b.position/8] >> (7 - b.position%8) & 1
		}
		value = value<<1 | uint32(bit)
		b.position++
	}
	return value
}

// riceCodes gives, by bytes per pixel, the width of a block's code and the code
// of a block whose differences are stored in full.
var riceCodes = map[int]struct{ width, verbatim int }{1: {3, 7}, 2: {4, 15}, 4: {5, 26}}

// decodeRice fills dst with Rice-coded integers of the given size in bytes: a
// first value, then blocks of differences (FITS Standard 4.0, section 10.4.1).
func decodeRice(dst []float64, data []byte, size, block int) error {
	codes, ok := riceCodes[size]
	if !ok || block < 1 {
		return fmt.Errorf("%w: Rice coding with BYTEPIX %d and BLOCKSIZE %d", ErrMalformed, size, block)
	}
	bits, spare := bitReader{data: data}, 32-8*size
	value, code := bits.read(8*size), 0
	for i := range dst {
		if i%block == 0 {
			code = int(bits.read(codes.width))
		}
		var folded uint32 // 0, −1, 1, −2, … as 0, 1, 2, 3, …
		if code == codes.verbatim {
			folded = bits.read(8 * size)
		} else if code > 0 {
			for bits.read(1) == 0 {
				folded++
			}
			folded = folded<<(code-1) | bits.read(code-1)
		}
		value += folded>>1 ^ -(folded & 1)
		if dst[i] = float64(int32(value<<spare) >> spare); size == 1 {
			dst[i] = float64(uint8(value))
		}
	}
	if bits.position > 8*len(data) {
		return fmt.Errorf("%w: a compressed tile ends early", ErrMalformed)
	}
	return nil
}
