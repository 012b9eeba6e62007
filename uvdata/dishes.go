package uvdata

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/visage/visage/primarybeam"
)

// ALMA's 7 m dishes stand within compactArray metres of one another, and all
// its dishes within wholeArray.
const compactArray, wholeArray = 100, 20e3

// Dishes returns the kind of each station's dish, or nil unless all are known.
func (h *Header) Dishes() []primarybeam.Dish {
	dishes := make([]primarybeam.Dish, len(h.Stations))
	usual := h.usualDish()
	for i, station := range h.Stations {
		dishes[i] = cmp.Or(station.Dish, usual(station), primarybeam.None)
	}
	if len(dishes) == 0 || slices.Contains(dishes, primarybeam.None) {
		return nil
	}
	return dishes
}

// DishKinds returns the distinct values of Dishes, in order.
func (h *Header) DishKinds() []primarybeam.Dish {
	return slices.Compact(slices.Sorted(slices.Values(h.Dishes())))
}

// usualDish returns what the telescope's name says of a station.
func (h *Header) usualDish() func(Station) primarybeam.Dish {
	dish := map[string]primarybeam.Dish{
		"VLA": primarybeam.VLA, "EVLA": primarybeam.EVLA, "JVLA": primarybeam.EVLA, "ACA": primarybeam.ALMA7m,
	}[strings.ToUpper(h.Telescope)]
	span := h.span()
	if !strings.EqualFold(h.Telescope, "ALMA") && !strings.EqualFold(h.Telescope, "ACA") || span > wholeArray {
		return func(Station) primarybeam.Dish { return dish }
	}
	// ALMA data that have passed through UVFITS often claim dishes of 25 m.
	return func(station Station) primarybeam.Dish {
		named := func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(station.Name), prefix) }
		switch {
		case math.Abs(station.Diameter-7) < 1 || named("CM"):
			return primarybeam.ALMA7m
		case math.Abs(station.Diameter-12) < 1.5 || named("DA") || named("DV") || named("PM") || span > compactArray:
			return primarybeam.ALMA12m
		}
		return dish
	}
}

// span returns how far, in metres, the stations lie from the first at most.
func (h *Header) span() (span float64) {
	var first []float64
	for _, station := range h.Stations {
		if station.Position == [3]float64{} {
			continue
		} else if first == nil {
			first = station.Position[:]
		}
		span = max(span, floats.Distance(first, station.Position[:], 2))
	}
	return span
}

// settleDishes gives each station its Dish, so that it keeps it among the
// stations of other files. A model that is not empty serves them all.
func (h *Header) settleDishes(model primarybeam.Dish) {
	dishes := h.Dishes()
	h.Stations = slices.Clone(h.Stations)
	for i := range h.Stations {
		if h.Stations[i].Dish = cmp.Or(model, primarybeam.None); model == "" && dishes != nil {
			h.Stations[i].Dish = dishes[i]
		}
	}
}
