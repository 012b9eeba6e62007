package region

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/visage/visage/sky"
)

// Area is one included shape on a grid.
type Area struct {
	Line   int    // in the file, counted from 1
	Label  string // DS9's text or CASA's label; may be empty
	Pixels []int  // indices of those whose centres it covers, less the exclusions
}

// Areas hands each included shape to visit, in the file's order. The grid is centred on centre.
func (set *Set) Areas(grid sky.Grid, centre sky.Direction, visit func(Area)) error {
	c := canvas{Grid: grid, centre: centre}
	var cutBy []int32 // by pixel: the last exclusion that covers it, counted from 1
	if slices.ContainsFunc(set.shapes, func(s shape) bool { return s.exclude }) {
		cutBy = make([]int32, grid.Len())
	}
	for _, excluding := range []bool{true, false} {
		for n, s := range set.shapes {
			if s.exclude != excluding {
				continue
			}
			area := Area{Line: s.line, Label: set.labels[s.line]}
			err := c.draw(&s, func(x, y int) {
				if i := y*c.Width + x; excluding {
					cutBy[i] = int32(n + 1)
				} else if cutBy == nil || int(cutBy[i]) <= n {
					area.Pixels = append(area.Pixels, i)
				}
			})
			if err != nil {
				return fmt.Errorf("line %d: %w", s.line, err)
			}
			if !excluding {
				visit(area)
			}
		}
	}
	return nil
}

var labelProperty = regexp.MustCompile(`(?i)\b(?:text|label)\s*=\s*(?:\{([^{}]*)\}|"([^"]*)"|'([^']*)')`)

// readLabels takes, from text in its own letter case, the label of each line that has one shape.
func (set *Set) readLabels(text string) {
	shapes, number := map[int]int{}, 0
	for _, s := range set.shapes {
		shapes[s.line]++
	}
	set.labels = map[int]string{}
	for line := range strings.Lines(text) {
		if number++; shapes[number] != 1 {
			continue
		}
		if found := labelProperty.FindAllStringSubmatch(line, 2); len(found) == 1 {
			set.labels[number] = strings.Join(found[0][1:], "")
		}
	}
}
