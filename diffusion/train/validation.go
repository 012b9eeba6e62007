package train

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/visage/visage/diffusion/skies"
	"github.com/visage/visage/internal/ints"
	"github.com/visage/visage/sky"
)

const (
	validationScenes = 128 // at least, since they come in whole batches
	// validationSeed gives every run the same scenes, and none that it trains on.
	validationSeed = 0x9c1f_52e7_a83b_d604
	historyPoints  = 50
	// trainingPerValidation keeps validation a small part of a short run.
	trainingPerValidation = 8
)

// generatedValidation serves all runs that have no validation images.
var generatedValidation = skies.New(nil, 1, validationSeed)

// Validation tells on what the validation loss is measured.
type Validation struct {
	// HoldOut is the share of the run's images that are kept out of training
	// for it. Set it before the first Run.
	HoldOut  float64 `json:"hold_out,omitempty"`
	Images   int     `json:"images"` // 0 stands for generated skies
	Checksum uint32  `json:"checksum"`
}

// String names the validation scenes.
func (v Validation) String() string {
	switch v.Images {
	case 0:
		return "generated skies"
	case 1:
		return "1 held-out image"
	}
	return fmt.Sprint(v.Images, " held-out images")
}

// Point is the losses at one step, in the unit of Record.Loss.
type Point struct {
	Step     int     `json:"step"`
	Training float64 `json:"training,omitempty"` // the mean since the last point; none at step 0
	// Validation is the loss of the prior, the moving average, on fixed scenes and noise.
	Validation float64 `json:"validation"`
}

// validationBatches is the number of passes that one validation takes.
func (r Recipe) validationBatches() int {
	if r.Conditional {
		return examinedStages * ints.CeilDiv(examinedScenes, r.Batch)
	}
	return ints.CeilDiv(validationScenes, r.Batch)
}

// historyInterval is the number of steps between two points of the history.
func (r Recipe) historyInterval() int {
	return max(ints.CeilDiv(r.Steps, historyPoints), trainingPerValidation*r.validationBatches())
}

// Split returns the images that Run trains on, and those that it holds out,
// each in their order. The choice follows from the recipe's seed.
func (s *State) Split(images []*sky.Image) (training, held []*sky.Image, err error) {
	share := s.Validation.HoldOut
	if share == 0 {
		return images, nil, nil
	}
	if !(share > 0 && share < 1) {
		return nil, nil, fmt.Errorf("hold-out is %g; give a share from 0 to below 1, such as 0.1", share)
	}
	if len(images) < 2 {
		return nil, nil, errors.New("holding images out takes at least 2; give more, or no hold-out")
	}
	count := min(max(1, int(math.Round(share*float64(len(images))))), len(images)-1)
	for i, rank := range rand.New(rand.NewPCG(s.Recipe.Seed, validationSeed)).Perm(len(images)) {
		if rank < count {
			held = append(held, images[i])
		} else {
			training = append(training, images[i])
		}
	}
	return training, held, nil
}

// validationSource returns the source of the validation scenes, and notes its
// images in the record or, on resuming, checks them against it.
func (s *State) validationSource(images, training []*sky.Image) (*skies.Source, error) {
	unseen := without(images, training)
	source := generatedValidation
	if len(images) > 0 {
		source = skies.New(unseen, 0, validationSeed)
	}
	if len(images) > 0 && source.Images() == 0 {
		return nil, errors.New("each validation image is blank, or is also trained on; give other images")
	}
	sum, err := checksum(unseen)
	if err != nil {
		return nil, err
	}
	if len(s.History) > 0 && sum != s.Validation.Checksum {
		return nil, fmt.Errorf("the checkpoint was validated on other scenes (%s); validate as that run did, or start a new run", s.Validation)
	}
	s.Validation.Images, s.Validation.Checksum = source.Images(), sum
	return source, nil
}

// without returns the images whose pixels none of others has.
func without(images, others []*sky.Image) []*sky.Image {
	if len(images) == 0 {
		return nil
	}
	seed := maphash.MakeSeed()
	digest := func(image *sky.Image) uint64 {
		var hash maphash.Hash
		hash.SetSeed(seed)
		for _, v := range image.Pix {
			maphash.WriteComparable(&hash, math.Float32bits(v))
		}
		return hash.Sum64()
	}
	seen := map[uint64]bool{}
	for _, image := range others {
		seen[digest(image)] = true
	}
	return slices.DeleteFunc(slices.Clone(images), func(image *sky.Image) bool { return seen[digest(image)] })
}

// validate adds the current step to the history. It borrows the training
// passes and their buffers, so it needs no more of the device's memory.
func (t *stepper) validate(c course) error {
	if err := t.fetch(); err != nil {
		return err
	}
	s := t.state
	t.Device.Upload(t.adam.Weights, s.average)
	batches, err := c.examine()
	if err != nil {
		return err
	}
	t.Device.Upload(t.adam.Weights, s.weights)
	sum, err := t.takeLoss()
	if err == nil {
		s.History = append(s.History, Point{s.Step, s.Loss, sum / float64(batches)})
	}
	return err
}
