package uvdata

import "github.com/visage/visage/sky"

// Options tell a format how to read a file. A format ignores those that do not
// apply to it, so that one set serves several inputs. Zero means "not given".
type Options struct {
	Column      string         // a Measurement Set's data column, as the user typed it
	Frequency   sky.Frequency  // for a table that does not say
	UVUnit      UVUnit         // for a table that does not say
	PhaseCentre *sky.Direction // for a table that does not say
}

// UVUnit is the unit of a table's u, v and w.
type UVUnit string

// The values of a UVUnit.
const (
	Metres      UVUnit = "m"
	Wavelengths UVUnit = "lambda"
)
