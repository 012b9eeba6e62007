package uvdata

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// choice is what a selection picks of one file.
type choice struct {
	reader Reader // whose Stokes I is what was asked for
	layout *Layout
	fields []int   // rising indices into the layout's
	cuts   [][]cut // by setup
}

func (s Selection) choose(reader Reader) (c choice, err error) {
	if c.reader, err = s.view(reader); err != nil {
		return c, err
	}
	c.layout = c.reader.Layout()
	if c.fields, err = s.pickFields(c.layout); err != nil {
		return c, err
	}
	c.cuts, err = s.cuts(c.layout)
	return c, err
}

// view returns a reader whose Stokes I is what the selection asks for.
func (s Selection) view(reader Reader) (_ Reader, err error) {
	if s.Stokes != 0 && s.Stokes != StokesI {
		if reader, err = newPolarisedReader(reader, s.Stokes); err != nil {
			return nil, err
		}
	}
	if s.Continuum.Channels != "" {
		if reader, err = newContinuumReader(reader, s); err != nil {
			return nil, err
		}
	}
	if s.Frame != "" {
		return newDopplerReader(reader, s)
	}
	return reader, nil
}

// cut is the selected part of one window of one setup.
type cut struct {
	position int // in the setup
	window   int // in the header
	channels []int
	freq     []float64
	hands    []int
}

// pickChannels returns the selected windows, and channels of the widest of them.
func (s Selection) pickChannels(layout *Layout) (windows, channels []int, err error) {
	if windows, err = pick(s.Windows, len(layout.Windows), "spectral window"); err != nil {
		return nil, nil, err
	}
	widest := 0
	for _, w := range windows {
		widest = max(widest, len(layout.Windows[w].Freq))
	}
	channels, err = pick(s.Channels, widest, "channel")
	return windows, channels, err
}

// cuts returns what is selected of each setup. One without parallel hands has nothing.
func (s Selection) cuts(layout *Layout) ([][]cut, error) {
	windows, channels, err := s.pickChannels(layout)
	if err != nil {
		return nil, err
	}
	cuts := make([][]cut, len(layout.Setups))
	for i, setup := range layout.Setups {
		hands := parallelHands(setup.Products)
		for position, w := range setup.Windows {
			count, _ := slices.BinarySearch(channels, len(layout.Windows[w].Freq))
			if _, picked := slices.BinarySearch(windows, w); !picked || hands == nil || count == 0 {
				continue
			}
			part := cut{position: position, window: w, hands: hands}
			for _, c := range channels[:count] {
				frequency := layout.Windows[w].Freq[c]
				if setup.Offsets != nil {
					frequency += setup.Offsets[position]
				}
				if s.Between.Holds(frequency) {
					part.channels, part.freq = append(part.channels, c), append(part.freq, frequency)
				}
			}
			if part.channels != nil {
				cuts[i] = append(cuts[i], part)
			}
		}
	}
	return cuts, nil
}

// whyEmpty explains a choice that has no rows.
func (c choice) whyEmpty() error {
	var products []Product
	for _, span := range c.layout.Spans {
		if span.Field == c.fields[0] {
			if products = c.layout.Setups[span.Setup].Products; parallelHands(products) != nil {
				return fmt.Errorf("%w: field %d has none in the selected windows and channels", ErrNoData, c.layout.Fields[span.Field].ID)
			}
		}
	}
	return fmt.Errorf("%w: it holds only cross-hands or polarised products %v; export it again with I, RR, LL, XX or YY",
		ErrNoData, products)
}

// explain fits an error of reading to the selection. Of several files, some may
// well have nothing in a range of frequencies.
func (s Selection) explain(err error) error {
	switch {
	case !errors.Is(err, ErrNoData) || errors.Is(err, errNoneSelected):
	case s.Between != FrequencyRange{}:
		return errNoneSelected
	case s.Stokes > StokesI:
		return worded{ErrNoData, strings.Replace(err.Error(), "Stokes I", "Stokes "+s.Stokes.String(), 1)}
	}
	return err
}
