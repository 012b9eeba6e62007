package uvdata

import (
	"math"
	"slices"

	"github.com/visage/visage/uvdata/internal/kernel"
)

// parallelHands returns the positions of the one or two products whose mean is
// Stokes I, or none.
func parallelHands(products []Product) (hands []int) {
	for _, family := range [][]Product{{StokesI}, {RR, LL}, {XX, YY}} {
		for _, hand := range family {
			if i := slices.Index(products, hand); i >= 0 {
				hands = append(hands, i)
			}
		}
		if hands != nil {
			break
		}
	}
	return hands
}

// Counts says what became of the Stokes I samples: one for each row and channel.
type Counts struct {
	Usable           int `json:"usable"`
	OneHand          int `json:"one_hand"`   // of the usable, those whose other hand was dropped
	Flagged          int `json:"flagged"`    // dropped: no hand has a positive weight
	NotFinite        int `json:"not_finite"` // dropped: NaN or infinite in value, weight or uvw
	Autocorrelations int `json:"autocorrelations"`
}

// Dropped is the number of samples that are not usable.
func (c Counts) Dropped() int { return c.Flagged + c.NotFinite + c.Autocorrelations }

func (c *Counts) add(other Counts) {
	c.Usable += other.Usable
	c.OneHand += other.OneHand
	c.Flagged += other.Flagged
	c.NotFinite += other.NotFinite
	c.Autocorrelations += other.Autocorrelations
}

func finite(x float32) bool { return math.Float32bits(x)&0x7f800000 != 0x7f800000 }

func usable(vis complex64, weight float32) bool {
	return weight > 0 && finite(weight) && finite(real(vis)) && finite(imag(vis))
}

// drop counts an unusable sample by its hands' weights.
func (c *Counts) drop(weight1, weight2 float32) {
	if weight1 <= 0 && weight2 <= 0 {
		c.Flagged++
	} else {
		c.NotFinite++
	}
}

// keepUsable zeroes the samples of a lone hand that cannot be used.
func (c *Counts) keepUsable(vis []complex64, weight []float32) {
	kept := len(vis)
	for i, w := range weight[:len(vis)] {
		if !usable(vis[i], w) {
			c.drop(w, w)
			vis[i], weight[i] = 0, 0
			kept--
		}
	}
	c.Usable += kept
}

// averageHands replaces the first hand with Stokes I.
func (c *Counts) averageHands(vis []complex64, weight []float32, vis2 []complex64, weight2 []float32) {
	for i := 0; i < len(vis); {
		done, flagged := kernel.Average(vis[i:], weight[i:], vis2[i:], weight2[i:])
		c.Usable, c.Flagged, i = c.Usable+done-flagged, c.Flagged+flagged, i+done
		end := min(i+4*kernel.Step, len(vis)) // odd samples come in runs
		c.averageAnyHands(vis[i:end], weight[i:], vis2[i:], weight2[i:])
		i = end
	}
}

func (c *Counts) averageAnyHands(vis []complex64, weight []float32, vis2 []complex64, weight2 []float32) {
	weight, vis2, weight2 = weight[:len(vis)], vis2[:len(vis)], weight2[:len(vis)]
	kept := len(vis)
	for i, v1 := range vis {
		v2, w1, w2 := vis2[i], weight[i], weight2[i]
		re, im := 0.5*real(v1)+0.5*real(v2), 0.5*imag(v1)+0.5*imag(v2)
		w := float32(4 * float64(w1) * float64(w2) / (float64(w1) + float64(w2)))
		// A NaN or infinity in either hand reaches re, im or w, and makes this product NaN.
		if w1 > 0 && w2 > 0 && re*0*im*w == 0 {
			vis[i], weight[i] = complex(re, im), w
			continue
		}
		switch {
		case usable(v1, w1):
			c.OneHand++
		case usable(v2, w2):
			c.OneHand++
			vis[i], weight[i] = v2, w2
		default:
			c.drop(w1, w2)
			vis[i], weight[i] = 0, 0
			kept--
		}
	}
	c.Usable += kept
}
