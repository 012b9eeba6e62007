package device

import "math"

const goldenGamma = 0x9e3779b97f4a7c15

// mix is the output function of the SplitMix64 generator.
func mix(z uint64) uint64 {
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Key derives a noise key from a seed and counters, such as sample and step.
func Key(seed uint64, counters ...int) uint64 {
	key := mix(seed + goldenGamma)
	for _, counter := range counters {
		key = mix(key + uint64(counter+1)*goldenGamma)
	}
	return key
}

// PutKey stores key as the bit patterns of dst[0] (low half) and dst[1].
func PutKey(dst []float32, key uint64) {
	dst[0], dst[1] = math.Float32frombits(uint32(key)), math.Float32frombits(uint32(key>>32))
}

// NormalPair returns elements 2i and 2i+1 of the noise that key names. The
// noise depends on nothing else, so any device and batch size draws the same.
func NormalPair(key uint64, i int) (a, b float32) {
	bits := mix(key + uint64(i+1)*goldenGamma)
	const unit = 1.0 / (1 << 24)
	radius := math.Sqrt(-2 * math.Log(float64(bits>>40+1)*unit))
	sin, cos := math.Sincos(2 * math.Pi * unit * float64(bits&(1<<24-1)))
	return float32(radius * cos), float32(radius * sin)
}
