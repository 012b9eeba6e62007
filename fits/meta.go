package fits

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/visage/visage/sky"
)

// Units of brightness, spelt as CASA does.
const (
	JyPerBeam  = "Jy/beam"
	JyPerPixel = "Jy/pixel"
)

// Meta is what an image's header says beyond its grid. Zero means unknown.
type Meta struct {
	Unit          string // JyPerBeam, JyPerPixel, or whatever else the file says
	Beam          sky.Beam
	Centre        sky.Direction // of the reference pixel
	Frequency     float64       // in Hz, of the first plane
	Bandwidth     float64       // in Hz, of one plane; negative if frequency falls along a cube
	SpectralFrame string        // as SPECSYS, such as "TOPOCENT"
	RestFrequency float64       // in Hz
	Object        string
	Telescope     string
	Date          float64    // start of the observation, as a modified Julian date
	Site          [3]float64 // of the telescope: geocentric, in metres
	History       []string
	// Stack names the third axis of a cube that is written, if its planes are not
	// channels, such as "SAMPLE". The frequency then takes the place of Stokes.
	Stack string
}

func (h *Header) meta() Meta {
	meta := Meta{
		Unit: h.unit(), Beam: h.beam(), SpectralFrame: h.spectralFrame(), RestFrequency: h.RestFrequency(),
		Object: h.Text("OBJECT"), Telescope: h.Text("TELESCOP"), Date: h.Date("DATE-OBS"), History: h.History,
		Site: [3]float64{h.Float("OBSGEO-X", 0), h.Float("OBSGEO-Y", 0), h.Float("OBSGEO-Z", 0)},
	}
	// Cutouts often keep the cards of axes that they have dropped.
	for n := 1; n <= max(4, h.Int("NAXIS", 0)); n++ {
		if axis := h.Axis(n); axis.Type == "FREQ" {
			hertz := cmp.Or(map[string]float64{"KHZ": 1e3, "MHZ": 1e6, "GHZ": 1e9}[axis.Unit], 1)
			meta.Frequency, meta.Bandwidth = axis.At(0)*hertz, axis.Step*hertz
		} else if axis.Type == "VRAD" {
			light := sky.SpeedOfLight / cmp.Or(map[string]float64{"KM/S": 1e3, "KM S-1": 1e3}[axis.Unit], 1)
			meta.Frequency, meta.Bandwidth = meta.RestFrequency*(1-axis.At(0)/light), -meta.RestFrequency*axis.Step/light
		}
	}
	return meta
}

func (h *Header) unit() string {
	switch strings.ReplaceAll(strings.ToUpper(h.Text("BUNIT")), " ", "") {
	case "JY/BEAM", "JYBEAM-1", "JY.BEAM-1", "BEAM-1JY":
		return JyPerBeam
	case "JY/PIXEL", "JY/PIX", "JY/PX", "JYPIX-1", "JYPIXEL-1", "JY.PIX-1", "JY.PIXEL-1", "JY":
		return JyPerPixel
	}
	return h.Text("BUNIT")
}

var historyBeam = regexp.MustCompile(`BMAJ=\s*(\S+)\s+BMIN=\s*(\S+)\s+BPA=\s*(\S+)`)

// beam reads the beam's cards, or else the last beam in an AIPS history.
func (h *Header) beam() sky.Beam {
	text := []string{h.Text("BMAJ"), cmp.Or(h.Text("BMIN"), h.Text("BMAJ")), h.Text("BPA")}
	if !h.Has("BMAJ") {
		for _, line := range slices.Backward(h.History) {
			if match := historyBeam.FindStringSubmatch(line); match != nil {
				text = match[1:]
				break
			}
		}
	}
	angle := func(i int) sky.Angle { return sky.Angle(parseFloat(text[i], 0)) * sky.Degree }
	return sky.Beam{Major: angle(0), Minor: angle(1), PA: angle(2)}
}

// tableBeam reads the first plane's beam from CASA's BEAMS table.
func tableBeam(hdu *HDU) (sky.Beam, error) {
	table, err := hdu.Table()
	if err != nil {
		return sky.Beam{}, err
	}
	rows, err := table.ReadRows()
	if err != nil || len(rows) == 0 {
		return sky.Beam{}, err
	}
	angle := func(name string, usual sky.Angle) sky.Angle {
		column := table.Column(name)
		if column == nil {
			return 0
		}
		return sky.Angle(column.Float(rows[0], 0, 0)) * cmp.Or(angleUnits[strings.ToUpper(column.Unit)], usual)
	}
	return sky.Beam{Major: angle("BMAJ", sky.Arcsec), Minor: angle("BMIN", sky.Arcsec), PA: angle("BPA", sky.Degree)}, nil
}

// RestFrequency returns the rest frequency in Hz under either of its keywords, or 0.
func (h *Header) RestFrequency() float64 { return h.Float("RESTFRQ", h.Float("RESTFREQ", 0)) }

// spectralFrame returns SPECSYS, or what AIPS's VELREF stands for, or "".
func (h *Header) spectralFrame() string {
	const radioConvention = 256
	aips := map[int]string{1: "LSRK", 2: "BARYCENT", 3: "TOPOCENT"}
	return cmp.Or(strings.ToUpper(h.Text("SPECSYS")), aips[h.Int("VELREF", 0)%radioConvention])
}

// Direction returns a position, given in degrees, in the header's frame.
func (h *Header) Direction(ra, dec float64) sky.Direction {
	equinox := parseFloat(strings.TrimLeft(cmp.Or(h.Text("EQUINOX"), h.Text("EPOCH")), "JB"), 0)
	return NewDirection(ra, dec, strings.ToUpper(cmp.Or(h.Text("RADESYS"), h.Text("RADECSYS"))), equinox)
}

// NewDirection returns a position given in degrees. It fills in an empty frame
// or a zero equinox as the FITS standard says: FK4 before 1984, FK5 since, and
// ICRS where there is neither.
func NewDirection(ra, dec float64, frame string, equinox float64) sky.Direction {
	switch {
	case frame == "J2000":
		frame = "FK5"
	case frame == "B1950":
		frame = "FK4"
	case frame != "":
	case equinox <= 0:
		frame = "ICRS"
	case equinox < 1984:
		frame = "FK4"
	default:
		frame = "FK5"
	}
	if equinox <= 0 {
		equinox = 2000
		if strings.HasPrefix(frame, "FK4") {
			equinox = 1950
		}
	}
	return sky.Direction{RA: sky.Angle(ra) * sky.Degree, Dec: sky.Angle(dec) * sky.Degree, Frame: frame, Equinox: equinox}
}
