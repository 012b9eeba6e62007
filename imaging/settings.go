package imaging

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/visage/visage/internal/options"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// Settings says how to image. Start from DefaultSettings. Each field is a key
// of config.yaml, which explains it, and a flag of visage image. The tag
// "zero" says what a field's zero value means.
type Settings struct {
	Method string `mapstructure:"method" oneof:"dirty hogbom multiscale iuwt ddrm ucos" help:"how to deconvolve"`

	Size             int       `mapstructure:"size" zero:"auto" help:"pixels a side"`
	Cell             sky.Angle `mapstructure:"cell" zero:"auto" help:"pixel size, such as 0.1mas"`
	Weight           string    `mapstructure:"weight" oneof:"natural uniform briggs" help:"imaging weights"`
	Robust           float64   `mapstructure:"robust" help:"Briggs robustness: -2 is near uniform, 2 near natural"`
	Taper            Taper     `mapstructure:"taper" zero:"none" help:"Gaussian taper as FWHM on the sky, MAJOR or MAJOR,MINOR,PA with units"`
	Beam             sky.Beam  `mapstructure:"beam" zero:"auto" help:"restoring beam, MAJOR or MAJOR,MINOR,PA with units"`
	CircularBeam     bool      `mapstructure:"circular-beam" help:"restore with a round beam of the fitted one's area"`
	PrimaryBeamLimit float64   `mapstructure:"primary-beam-limit" help:"corrected images are blank where the primary beam is below this"`
	Accuracy         float64   `mapstructure:"accuracy" help:"relative error of gridding, from 1e-2 to 1e-5"`

	Stokes         string        `mapstructure:"stokes" help:"Stokes parameters to image, such as I, QU or IQUV"`
	ChannelsOut    PlaneCount    `mapstructure:"channels-out" help:"planes along the spectral axis: a number, or all for one a channel"`
	RestFrequency  sky.Frequency `mapstructure:"rest-frequency" zero:"auto" help:"of the line, for a cube's velocities, such as 1420.405752MHz"`
	CommonBeam     bool          `mapstructure:"common-beam" help:"smooth all channels to one beam"`
	JoinChannels   bool          `mapstructure:"join-channels" help:"clean the planes jointly, for one wide-band image and a spectral index"`
	FitSpectralPol int           `mapstructure:"fit-spectral-pol" zero:"none" help:"with join-channels, the terms of a polynomial that each component's spectrum must follow"`
	SaveSourceList bool          `mapstructure:"save-source-list" help:"also write the model as a list of components"`

	AverageTime      time.Duration `mapstructure:"average-time" zero:"none" help:"average each baseline over its scans, up to this long, such as 10min"`
	NoiseFloor       float64       `mapstructure:"noise-floor" help:"add this share of each amplitude to its error, such as 0.02"`
	CompactFlux      sky.Flux      `mapstructure:"compact-flux" zero:"auto" help:"about how much of a sparse array's flux lies in the image, such as 0.6Jy"`
	Selfcal          bool          `mapstructure:"selfcal" help:"solve station phases and amplitudes in turn with imaging"`
	SolutionInterval time.Duration `mapstructure:"solint" zero:"auto" help:"how long each of selfcal's phases holds, such as 30s"`
	GainError        []string      `mapstructure:"gain-error" zero:"none" help:"how far selfcal expects amplitudes to be off, such as 0.1,LM=0.5"`

	Niter         int       `mapstructure:"niter" help:"most CLEAN components"`
	Gain          float64   `mapstructure:"gain" help:"share of the peak that each component takes"`
	MGain         float64   `mapstructure:"mgain" help:"share of the peak that each major cycle removes"`
	Threshold     sky.Flux  `mapstructure:"threshold" help:"stop CLEAN at this residual peak, such as 1mJy"`
	AutoThreshold float64   `mapstructure:"auto-threshold" help:"stop CLEAN at this many times the noise"`
	AutoMask      float64   `mapstructure:"auto-mask" help:"below this many times the noise, clean only where components lie; 0 is off"`
	Mask          string    `mapstructure:"mask" zero:"none" help:"clean only within this FITS image, or DS9 or CRTF region file"`
	Scales        []float64 `mapstructure:"scales" zero:"auto" help:"multi-scale sizes in pixels, such as 0,6,12"`

	Region      string `mapstructure:"region" zero:"none" help:"measure the flux in each shape of this DS9 or CRTF region file"`
	SaveSamples bool   `mapstructure:"save-samples" help:"write the posterior samples as a FITS cube"`

	Prior         string `mapstructure:"prior" zero:"built-in" help:"file that visage train wrote"`
	Samples       int    `mapstructure:"samples" help:"posterior samples"`
	Steps         int    `mapstructure:"steps" help:"noise levels that each sample passes through"`
	Schedule      string `mapstructure:"schedule" oneof:"geometric cosine" help:"spacing of the noise levels"`
	Seed          uint64 `mapstructure:"seed" help:"the same seed gives the same image"`
	Device        string `mapstructure:"device" oneof:"auto cpu cuda" help:"where the network runs"`
	CUDALibraries string `mapstructure:"cuda-libraries" zero:"auto" help:"folder of NVIDIA's libraries"`

	Memory  uvdata.Bytes `mapstructure:"memory" zero:"auto" help:"most memory to use, such as 8GB; data beyond it are cached on disk"`
	TempDir string       `mapstructure:"temp-dir" zero:"auto" help:"folder for that cache"`

	forRun       bool   // the job is Run's own, and not one that another starts
	needsSamples bool   // CLEAN's image may not stand in for want of memory
	holdsOut     bool   // it is a comparison that splits the data
	parts        *Parts // see With
	cube         inCube // set for the job of a cube's plane
}

// Limits on Settings, set above what users bring.
const (
	MinSize    = 16
	MaxSize    = 32768
	maxSamples = 4096
	maxSteps   = 10000
	maxScales  = 32
)

// DefaultSettings returns the defaults of config.yaml.
func DefaultSettings() Settings {
	s, _ := DefaultConfig().Settings("") // each value was checked when the file was read
	return s
}

// Diffusion reports whether the method samples the diffusion prior.
func (s Settings) Diffusion() bool { return isDiffusion(s.Method) }

// restoringBeam returns the beam that the settings make of the fitted one. A
// round one has the same area, so that model and residual keep the same unit.
func (s Settings) restoringBeam(fitted sky.Beam) sky.Beam {
	if s.CircularBeam {
		width := sky.Angle(math.Sqrt(float64(fitted.Major * fitted.Minor)))
		fitted = sky.Beam{Major: width, Minor: width}
	}
	return cmp.Or(s.Beam, fitted)
}

// Validate names the first setting that is out of its range.
func (s Settings) Validate() error {
	badScale := func(scale float64) bool { return !(scale >= 0 && scale <= MaxSize) }
	type rule struct {
		holds bool
		text  string
	}
	rules := map[string]rule{
		"size":               {s.Size == 0 || s.Size >= MinSize && s.Size <= MaxSize, fmt.Sprintf("from %d to %d", MinSize, MaxSize)},
		"cell":               {s.Cell >= 0 && s.Cell <= 10*sky.Degree, "above 0 and at most 10deg"},
		"robust":             {s.Robust >= -5 && s.Robust <= 5, "from -5 to 5"},
		"taper":              {s.Taper.Minor >= 0 && s.Taper.Major >= s.Taper.Minor, "above 0, the larger width first"},
		"beam":               {s.Beam == sky.Beam{} || s.Beam.Minor > 0 && s.Beam.Major >= s.Beam.Minor, "two widths above 0, the larger first"},
		"circular-beam":      {!s.CircularBeam || s.Beam.Major == s.Beam.Minor, "false where beam gives an ellipse"},
		"primary-beam-limit": {s.PrimaryBeamLimit >= 0 && s.PrimaryBeamLimit < 1, "from 0 to below 1"},
		"accuracy":           {s.Accuracy >= 1e-5 && s.Accuracy <= 1e-2, "from 1e-5 to 1e-2"},
		"memory":             {s.Memory >= 0, "above 0"},
		"niter":              {s.Niter >= 0, "0 or more"},
		"gain":               {s.Gain > 0 && s.Gain <= 1, "above 0 and at most 1"},
		"mgain":              {s.MGain > 0 && s.MGain <= 1, "above 0 and at most 1"},
		"threshold":          {s.Threshold >= 0, "0 or more"},
		"auto-threshold":     {s.AutoThreshold >= 0, "0 or more"},
		"auto-mask":          {s.AutoMask >= 0, "0 or more"},
		"scales":             {len(s.Scales) <= maxScales && !slices.ContainsFunc(s.Scales, badScale), fmt.Sprintf("at most %d sizes from 0 to %d", maxScales, MaxSize)},
		"samples":            {s.Samples >= 2 && s.Samples <= maxSamples, fmt.Sprintf("from 2, the fewest that give an error map, to %d", maxSamples)},
		"steps":              {s.Steps >= 2 && s.Steps <= maxSteps, fmt.Sprintf("from 2 to %d", maxSteps)},
	}
	for _, option := range options.Of(&s) {
		if err := option.Check(); err != nil {
			return fmt.Errorf("%s: %w", option.Key, err)
		}
		if rule, ok := rules[option.Key]; ok && !rule.holds {
			return fmt.Errorf("%s is %s, but must be %s", option.Key, option, rule.text)
		}
	}
	return cmp.Or(s.checkPlanes(), s.checkCalibration(), s.checkSubbands(), s.checkProducts())
}

// checkProducts refuses the optional products that a job cannot give.
func (s Settings) checkProducts() error {
	notForCube := func(key, instead string) error {
		if s.isLineCube() {
			return fmt.Errorf("%s is for one image of Stokes I, and channels-out makes a cube: leave out %[1]s, or %s", key, instead)
		}
		return fmt.Errorf("%s is for one image of Stokes I, and stokes is %s: leave out one of the two", key, s.Stokes)
	}
	const onePlane = "image one plane, with --channels in place of channels-out"
	switch {
	case s.Region != "" && s.IsCube():
		return notForCube("region", onePlane)
	case s.SaveSamples && s.IsCube():
		return notForCube("save-samples", onePlane)
	case s.SaveSourceList && s.IsCube():
		return notForCube("save-source-list", "add join-channels")
	case s.Region != "" && s.Method == "dirty":
		return errors.New("a dirty image has no model to take fluxes from: leave out region, or use another method")
	case s.SaveSamples && !s.Diffusion():
		return fmt.Errorf("the method %s draws no samples: leave out save-samples, or use a diffusion method", s.Method)
	case s.SaveSourceList && s.Method == "dirty":
		return errors.New("save-source-list needs a method that deconvolves")
	}
	return nil
}
