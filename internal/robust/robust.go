// Package robust holds the statistics that outliers barely move.
package robust

// SigmaPerMAD turns the median absolute deviation of Gaussian values into
// their standard deviation.
const SigmaPerMAD = 1.482602218505602

// Median returns the middle value, or the upper of the middle two, or 0 if
// there is none. It reorders the values, none of which may be NaN, and unlike
// a sort takes linear time.
func Median(values []float32) float32 {
	if len(values) == 0 {
		return 0
	}
	middle := len(values) / 2
	for lo, hi := 0, len(values)-1; lo < hi; {
		pivot, i, j := values[middle], lo, hi
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < middle {
			lo = i
		}
		if middle < i {
			hi = j
		}
	}
	return values[middle]
}
