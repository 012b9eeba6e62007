package imaging

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

const (
	// cellsPerFringe, across the finest one, gives about four cells to a beam.
	cellsPerFringe = 4
	// The field ends where a source drifts by this many of the finest fringes
	// within one channel, which leaves little of its peak.
	smearedFringes = 3
)

// dishes holds the diameters, in metres, that files often leave out.
var dishes = map[string]float64{"VLA": 25, "EVLA": 25, "JVLA": 25, "ALMA": 7, "ATCA": 22, "GMRT": 45, "MEERKAT": 13.5, "WSRT": 25}

// coverage is what the usable samples allow of an image.
type coverage struct {
	samples          int     // flagged ones too
	longest, deepest float64 // the largest √(u²+v²) and |w|, in wavelengths
}

func measureCoverage(data *uvdata.Set) (coverage, error) {
	var c coverage
	for _, band := range data.Bands {
		if len(band.Freq) == 0 {
			continue
		}
		c.samples += len(band.Vis)
		var square, depth float64
		for r, row := range band.Rows {
			if length, w := row.U*row.U+row.V*row.V, math.Abs(row.W); (length > square || w > depth) && usable(band, r) {
				square, depth = max(square, length), max(depth, w)
			}
		}
		perMetre := slices.Max(band.Freq) / uvdata.SpeedOfLight
		c.longest, c.deepest = max(c.longest, math.Sqrt(square)*perMetre), max(c.deepest, depth*perMetre)
	}
	if !(c.longest > 0) || math.IsInf(c.longest, 0) {
		return c, errors.New("no usable visibility has a baseline of any length, so there is nothing to image: check the selection, the flags and the uvw")
	}
	return c, nil
}

// cell returns the automatic cell, rounded down to two digits of its usual unit.
func (c coverage) cell() sky.Angle {
	cell, unit := min(sky.Degree, sky.Angle(1/(cellsPerFringe*c.longest))), sky.Arcsec
	if cell >= sky.Degree {
		return sky.Degree
	} else if cell >= sky.Arcmin {
		unit = sky.Arcmin
	}
	digit := unit * sky.Angle(math.Pow(10, math.Floor(math.Log10(cell.In(unit)))-1))
	return digit * sky.Angle(math.Floor(cell.In(digit)))
}

// fieldLimit returns the radius beyond which the data hold little of a source,
// and what sets it.
func (c coverage) fieldLimit(data *uvdata.Set) (radius float64, cause string) {
	radius, cause = 1, "the horizon"
	limit := func(r float64, name string) {
		if r > 0 && r < radius {
			radius, cause = r, name
		}
	}
	lowest, narrowest := math.Inf(1), math.Inf(1)
	for _, band := range data.Bands {
		if len(band.Freq) > 0 && len(band.Rows) > 0 {
			lowest = min(lowest, slices.Min(band.Freq))
			if band.Window < len(data.Windows) {
				narrowest = min(narrowest, data.Windows[band.Window].ChannelWidth/slices.Max(band.Freq))
			}
		}
	}
	// A dish has a tenth of its gain left at about one λ/D from its axis.
	limit(uvdata.SpeedOfLight/lowest/smallestDish(&data.Header), "the primary beam")
	limit(smearedFringes/(c.longest*narrowest), "bandwidth smearing")
	return radius, cause
}

// smallestDish returns a diameter in metres, or 0 if it is not known.
func smallestDish(h *uvdata.Header) (diameter float64) {
	for _, station := range h.Stations {
		if station.Diameter > 0 && (diameter == 0 || station.Diameter < diameter) {
			diameter = station.Diameter
		}
	}
	// Some ALMA files claim the VLA's diameter.
	if diameter == 0 || diameter == dishes["VLA"] && strings.EqualFold(h.Telescope, "ALMA") {
		return dishes[strings.ToUpper(h.Telescope)]
	}
	return diameter
}
