package diffusion

import (
	"os"
	"strconv"
	"strings"
)

// T is for experiments.
var T = struct{ Floor, Gain, Iter, Eta, EndData, First, Last, Refresh, Pow, Flat, Cap, Bright, Sharp, Radius, Core, On, Keep float64 }{On: 1, Keep: 1, Bright: 200, Sharp: 1.7, Radius: 2.5, Core: 3, Cap: 1e5, Flat: 0.05, Floor: 0.2, Gain: 2, Iter: 8, Eta: 1, First: 10, Last: 0.2, Refresh: 4}

// SetT is for experiments.
func SetT(s string) {
	m := map[string]*float64{"floor": &T.Floor, "gain": &T.Gain, "iter": &T.Iter, "eta": &T.Eta, "end": &T.EndData, "first": &T.First, "last": &T.Last, "refresh": &T.Refresh, "pow": &T.Pow, "on": &T.On, "keep": &T.Keep, "bright": &T.Bright, "sharp": &T.Sharp, "radius": &T.Radius, "core": &T.Core, "cap": &T.Cap, "flat": &T.Flat}
	for _, kv := range strings.Split(s, ",") {
		k, v, _ := strings.Cut(kv, "=")
		if p := m[k]; p != nil {
			*p, _ = strconv.ParseFloat(v, 64)
		}
	}
}
func init() { SetT(os.Getenv("TUNE")) }
