package uvtable

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/visage/visage/fits"
	"github.com/visage/visage/sky"
)

var spelledOut = strings.NewReplacer(" h ", "h", " deg ", "d", " m ", "m", " s", "s")

// centre returns the phase centre, or nil if the comments give none.
func (f facts) centre() (*sky.Direction, error) {
	if f["ra"].value == "" || f["dec"].value == "" {
		return nil, nil
	}
	raText, raFrame := f["ra"].coordinate()
	decText, decFrame := f["dec"].coordinate()
	ra, raErr := sky.ParseCoordinate(raText, 15*sky.Degree)
	dec, decErr := sky.ParseCoordinate(decText, sky.Degree)
	if raErr != nil || decErr != nil || !(math.Abs(dec.In(sky.Degree)) <= 90+1e-9 && math.Abs(ra.In(sky.Degree)) <= 360) {
		return nil, fmt.Errorf("%w: RA %q and DEC %q are no position; write them like \"RA: 187.7059 deg\"", ErrMalformed, f["ra"].value, f["dec"].value)
	}
	stated := cmp.Or(f["equinox"].value, f["epoch"].value)
	year := fact{value: strings.TrimLeft(stated, "BJbj")}.number(nil)
	frame := cmp.Or(equatorialFrame(f["frame"].value), raFrame, decFrame, equatorialFrame(stated))
	if stated != "" && year == 0 && frame == "" {
		return nil, fmt.Errorf("%w: its equinox is %q; write it like \"EQUINOX: J2000\"", ErrMalformed, stated)
	}
	centre := fits.NewDirection(ra.In(sky.Degree), dec.In(sky.Degree), frame, year)
	return &centre, nil
}

// coordinate spells a fact for sky.ParseCoordinate. A frame may stand where its
// unit would, as in "RA (J2000): 12:30:49".
func (f fact) coordinate() (text, frame string) {
	text = spelledOut.Replace(strings.ToLower(strings.Join(strings.Fields(f.value), " ")))
	text = strings.ReplaceAll(text, ",", ".")
	if frame = equatorialFrame(f.unit); frame == "" {
		text += f.unit
	}
	return text, frame
}

// equatorialFrame returns a frame's name in FITS, or "" for any other text:
// tables also call LSRK a frame.
func equatorialFrame(name string) string {
	name = strings.ToUpper(strings.TrimSuffix(name, ".0"))
	if origin, ok := sky.NamedFrame(name); ok && origin.Frame != sky.Galactic {
		return origin.Frame
	} else if name == "FK4-NO-E" || name == "GAPPT" {
		return name
	}
	return ""
}
