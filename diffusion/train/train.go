package train

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/visage/visage/diffusion/skies"
	"github.com/visage/visage/internal/device"
	"github.com/visage/visage/sky"
)

// Options are the parts of a run that its recipe does not hold.
type Options struct {
	// For, unless nil, ties a conditional network to one observation's coverage.
	For *Observation
	// Validation are images for the validation loss, beside any that the state
	// holds out. With none at all, it is measured on generated skies.
	Validation []*sky.Image
	// Checkpoint, unless nil, is called with the state every Interval, and
	// when the context ends the run early. An error from it stops the run.
	Checkpoint func(*State) error
	Interval   time.Duration
	Progress   sky.Progress
}

// Run trains on d from s.Step to the recipe's last step, and updates s. A run
// that is stopped and resumed gives the same prior and history, to rounding.
func Run(ctx context.Context, d device.Device, s *State, images []*sky.Image, o Options) error {
	if err := s.tieTo(o.For); err != nil {
		return err
	}
	training, held, err := s.Split(images)
	if err != nil {
		return err
	}
	source, err := s.scenes(training)
	if err != nil {
		return err
	}
	validation, err := s.validationSource(append(held, o.Validation...), training)
	if err != nil {
		return err
	}
	t, err := newStepper(d, s)
	defer t.Free()
	if errors.Is(err, device.ErrOutOfMemory) {
		return fmt.Errorf("%w; train with a smaller batch or crop", err)
	} else if err != nil {
		return err
	}
	var c course
	if s.Recipe.Conditional {
		c = newObserving(t, source, validation, o.For)
	} else {
		c = newDenoising(t, source, validation)
	}
	defer c.close()
	if len(s.History) == 0 {
		if err := t.validate(c); err != nil {
			return err
		}
	}
	save := func() error {
		if err := t.fetch(); err != nil || o.Checkpoint == nil {
			return err
		}
		return o.Checkpoint(s)
	}

	saved := time.Now()
	for s.Step < s.Recipe.Steps && ctx.Err() == nil {
		if err := c.teach(); err != nil {
			return err
		}
		if s.Step%s.Recipe.historyInterval() == 0 || s.Step == s.Recipe.Steps {
			if err := t.validate(c); err != nil {
				return err
			}
		}
		o.Progress.Report("training", s.Step, s.Recipe.Steps)
		if o.Checkpoint != nil && time.Since(saved) >= o.Interval && s.Step < s.Recipe.Steps {
			if err := save(); err != nil {
				return err
			}
			saved = time.Now()
		}
	}
	if s.Step < s.Recipe.Steps {
		if err := save(); err != nil {
			return err
		}
		return ctx.Err()
	}
	return nil
}

// scenes returns the source of the run's scenes, and notes the images in the
// record or, on resuming, checks them against it.
func (s *State) scenes(images []*sky.Image) (*skies.Source, error) {
	sum, err := checksum(images)
	if err != nil {
		return nil, err
	}
	if s.Step > 0 && s.ImageChecksum != sum {
		return nil, fmt.Errorf("the checkpoint was trained on other images (%d of them); give those, in the same order, or start a new run", s.Images)
	}
	s.Images, s.ImageChecksum = len(images), sum
	source := skies.New(images, s.Recipe.Generated, s.Recipe.Seed)
	if source.Images() == 0 && s.Recipe.Generated < 1 {
		return nil, errors.New("no image has a positive pixel; give images of the sky, or set generated to 1")
	}
	return source, nil
}

func checksum(images []*sky.Image) (uint32, error) {
	sum := crc32.NewIEEE()
	for _, image := range images {
		if err := binary.Write(sum, binary.LittleEndian, image.Pix); err != nil {
			return 0, err
		}
	}
	return sum.Sum32(), nil
}
