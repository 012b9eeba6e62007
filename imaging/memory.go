package imaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/visage/visage/diffusion"
	"github.com/visage/visage/gridding"
	"github.com/visage/visage/imaging/mosaic"
	"github.com/visage/visage/internal/memory"
	"github.com/visage/visage/internal/parallel"
	"github.com/visage/visage/sky"
	"github.com/visage/visage/uvdata"
)

// ErrTooLarge marks a job that does not fit in Settings.Memory.
var ErrTooLarge = errors.New("too little memory")

// What a job takes, from measured peaks. All but the first are bytes for each pixel.
const (
	programBytes = 60 * memory.MB
	// typicalGridding is a plan's working memory at four cells to a beam.
	typicalGridding = 28
	// doubledBytes is for a PSF of twice the size, its gridding and its convolution.
	doubledBytes = 66
	maskBytes    = 6
	mosaicBytes  = 24
	subbandBytes = 40
	// The network takes networkBytes for each pixel of a batch: two images, or
	// networkPixels for each core. Each sample is kept.
	networkBytes, networkPixels, posteriorBytes = 280, 1 << 17, 8
)

// methodBytes are the bytes for each pixel that a method holds throughout, and
// those that it needs between major cycles, when gridding needs none.
type methodBytes struct{ held, between float64 }

var (
	bytesOfMethod = map[string]methodBytes{
		"dirty": {10, 8}, "hogbom": {17, 24}, "multiscale": {17, 42}, "iuwt": {130, 110},
	}
	diffusionBytes = methodBytes{110, 60}
)

// demand is what a job needs of memory, as a function of its size.
type demand struct {
	Settings
	gridding, extra float64 // bytes for each pixel
	offloaded       bool    // the network runs on a GPU

	held   uvdata.Bytes // of the data, whatever the size
	cached bool         // data are on disk
}

func (s Settings) budget() uvdata.Bytes { return cmp.Or(s.Memory, memory.DefaultBudget()) }

func (s Settings) demand() demand {
	d := demand{Settings: s, gridding: typicalGridding}
	if s.Mask != "" {
		d.extra += maskBytes
	}
	if s.JoinChannels {
		d.extra += subbandBytes * float64(max(2, s.ChannelsOut))
	}
	return d
}

// images returns the need of all but the data.
func (d demand) images(pixels int) uvdata.Bytes {
	method, known := bytesOfMethod[d.Method]
	if !known {
		method = diffusionBytes
		method.held += posteriorBytes * float64(d.Samples)
	}
	bytes := float64(pixels) * (method.held + d.extra + max(method.between, d.gridding))
	if !known && !d.offloaded {
		bytes += networkBytes * min(float64(d.Samples)*float64(pixels), max(2*float64(pixels), float64(networkPixels*parallel.Workers())))
	}
	return programBytes + uvdata.Bytes(bytes)
}

func (d demand) total(pixels int) uvdata.Bytes {
	if d.cached {
		return d.images(pixels) + d.held + gridding.StreamingMemory(pixels)
	}
	return d.images(pixels) + d.held
}

// check returns an error that says what would fit, unless the grid does.
func (d *demand) check(grid sky.Grid) error {
	if d.total(grid.Len()) > d.budget() && d.Diffusion() && !d.offloaded {
		d.offloaded = d.hasGPU()
	}
	need := d.total(grid.Len())
	if need <= d.budget() {
		return nil
	}
	advice := fmt.Sprintf("give --memory %s", strings.ReplaceAll((need+need/50).String(), " ", ""))
	roomy := *d // data that are not yet read may need streaming
	roomy.cached = d.cached || d.held == 0
	steps := sort.Search(MaxSize/MinSize, func(i int) bool { side := (i + 1) * MinSize; return roomy.total(side*side) > d.budget() })
	job := fmt.Sprintf("an image of %d × %d by %s", grid.Width, grid.Height, d.Method)
	if steps > 0 && steps*MinSize < max(grid.Width, grid.Height) {
		advice = fmt.Sprintf("--size %d would fit, with a larger --cell for the same field; or %s", steps*MinSize, advice)
	} else if d.copiesData() {
		job, advice = "this job, which holds a copy of the data,", "average the data or select fewer, or "+advice
	}
	return fmt.Errorf("%w: %s needs about %v, but the budget is %v; %s", ErrTooLarge, job, need, d.budget(), advice)
}

func (s Settings) hasGPU() bool {
	device, err := diffusion.OpenDevice(s.Device, s.CUDALibraries)
	if err != nil {
		return false
	}
	defer func() { _ = device.Close() }() // it holds nothing
	return !strings.HasPrefix(device.Name(), "CPU")
}

// Load is [uvdata.LoadAll] within the settings' memory: data that do not fit
// beside the images are cached on disk. A size that cannot fit is refused before
// any sample is read.
func Load(ctx context.Context, inputs []string, selection uvdata.Selection, s Settings, progress sky.Progress) (*uvdata.Set, error) {
	d, grid := s.demand(), sky.Grid{Width: s.Size, Height: s.Size}
	selection.Memory = uvdata.Memory{Allowance: s.budget() / 3, TempDir: s.TempDir}
	if s.Size > 0 {
		if err := d.check(grid); err != nil {
			return nil, cannotImage(inputs, err)
		}
		selection.Memory.Allowance = max(1, s.budget()-d.images(grid.Len()))
		selection.Memory.Window = gridding.StreamingMemory(grid.Len()) * 3 / 2 // more would save no time
		selection.Memory.NoCache = selection.Memory.Allowance < gridding.StreamingMemory(grid.Len())
	}
	data, err := uvdata.LoadAll(ctx, inputs, selection, progress)
	switch {
	case errors.Is(err, uvdata.ErrNoRoom):
		d.cached = true
		return nil, cannotImage(inputs, cmp.Or(d.check(grid), err))
	case err != nil || !s.copiesData():
		return data, err
	}
	if d.allowFor(data); s.Size == 0 {
		d.Method = "dirty" // the size comes later, and the method with it
		grid = sky.Grid{Width: MinSize, Height: MinSize}
	}
	if err := d.check(grid); err != nil {
		data.Close()
		return nil, cannotImage(inputs, err)
	}
	return data, nil
}

func (d *demand) allowFor(data *uvdata.Set) {
	if d.held, d.cached = data.Footprint(); d.copiesData() {
		d.held += data.CopyBytes()
	}
}

// demand allows for the job's data, and for its plan once there is one.
func (j *job) demand() demand {
	s := j.settings
	if s.JoinChannels && s.ChannelsOut == AllChannels {
		if axis, err := s.subbandAxis(j.data.Channels()); err == nil { // joinSubbands reports any fault
			s.ChannelsOut = PlaneCount(axis.Planes)
		}
	}
	d := s.demand()
	d.allowFor(j.data)
	switch o := j.operator.(type) {
	case onePointing:
		d.gridding = float64(o.Plan().WorkingMemory()) / float64(j.Grid.Len())
	case manyPointings:
		d.extra += mosaicBytes
	case nil:
		if mosaic.Is(j.data) {
			d.extra += mosaicBytes
		}
	}
	return d
}

// copiesData reports whether a job makes a second set as large as its own, which is never cached.
func (s Settings) copiesData() bool {
	return s.JoinChannels || s.Selfcal || s.NoiseFloor > 0 || s.holdsOut
}

// afford refuses a job that cannot fit, with extra bytes for each pixel. If the
// size is automatic, a diffusion method gives way to its baseline first, unless
// its samples are asked for or stored.
func (j *job) afford(extra float64) error {
	if j.settings.Method == "" { // a quick look, which is small
		return nil
	}
	d := j.demand()
	if !d.Diffusion() { // whose figure has a doubled PSF already
		d.extra += extra
	}
	err := d.check(j.Grid)
	if err == nil || !d.Diffusion() || d.Size != 0 || !d.forRun || d.needsSamples || j.Dirty != nil {
		return err
	}
	if d.Method = "multiscale"; d.check(j.Grid) != nil {
		return err
	}
	j.warn("the image is CLEAN's, with no error maps, for %v", err)
	j.settings.Method = d.Method
	return nil
}

// spare returns the memory that the job leaves unused.
func (j *job) spare() uvdata.Bytes { return j.settings.budget() - j.demand().total(j.Grid.Len()) }

// Hungriest returns the one of the contest's methods that needs the most memory.
func (c Contest) Hungriest() string {
	need := func(name string) uvdata.Bytes { return Settings{Method: name, Samples: 2}.demand().images(1 << 20) }
	return slices.MaxFunc(c.Methods, func(a, b string) int { return cmp.Compare(need(a), need(b)) })
}

// planesInMemory returns how many planes fit at once beside a batch of data, which may be nil.
func (c *Cube) planesInMemory(data *uvdata.Set) int {
	if data == nil {
		return 1
	}
	d := c.Settings.demand()
	d.held, d.cached = data.Footprint()
	d.offloaded, d.extra = true, d.extra+doubledBytes // the network takes one plane at a time
	each := d.images(c.Grid.Len()) - programBytes + data.CopyBytes()/uvdata.Bytes(max(1, c.loaded.end-c.loaded.first))
	return 1 + int(max(0, d.budget()-d.total(c.Grid.Len()))/each)
}
