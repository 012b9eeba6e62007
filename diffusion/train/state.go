package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/visage/visage/diffusion/unet"
)

// Record tells how a prior was made. It is the note "training" in its file.
type Record struct {
	Recipe Recipe `json:"recipe"`
	Images int    `json:"images"` // how many it trains on
	// ImageChecksum lets a resumed run check that it has the same images.
	ImageChecksum uint32 `json:"image_checksum"`
	Step          int    `json:"step"` // steps done
	// Loss is the mean squared error for each pixel, in units of the noise's
	// variance, over the steps since the history's last point before Step. For a
	// conditional network, it is the scenes' mean of the rms error over the rms.
	Loss float64 `json:"loss"`
	// Validation and History are absent from some files of format version 1.
	Validation Validation `json:"validation,omitzero"`
	History    []Point    `json:"history,omitempty"`
	Credit     string     `json:"credit,omitempty"` // for the images, with their terms of use
	Parent     *Record    `json:"parent,omitempty"` // of the prior that training started from
}

const recordNote = "training"

// RecordOf returns the record in a prior or a checkpoint.
func RecordOf(f *unet.File) (Record, error) {
	var r Record
	if err := json.Unmarshal([]byte(f.Notes[recordNote]), &r); err != nil {
		return r, fmt.Errorf("the prior's training record is damaged (%w)", err)
	}
	return r, nil
}

// State is a training run between two steps.
type State struct {
	Record
	average               []float32 // the moving average of the weights: the prior
	weights, mean, square []float32 // what Adam works on
	tie                   *unet.Tie
}

// Start returns a run's first state. Its weights are random, or those of
// parent, if that is not nil; the recipe then takes the parent's architecture,
// which it may make conditional.
func Start(recipe Recipe, parent *unet.File) (*State, error) {
	s := &State{Record: Record{Recipe: recipe}}
	if parent != nil {
		record, err := RecordOf(parent)
		if err != nil {
			return nil, err
		}
		s.Recipe.Widths, s.Recipe.Blocks = parent.Widths, parent.Blocks
		s.Parent, s.weights = &record, slices.Clone(parent.Weights)
		if s.Recipe.Conditional = recipe.Conditional || parent.Conditional; s.Recipe.Conditional {
			s.weights = parent.AsConditional().Weights
		}
	}
	if err := s.Recipe.Validate(); err != nil {
		return nil, err
	}
	if parent == nil {
		s.weights = unet.NewModel(recipe.architecture(), recipe.Seed).Weights
	}
	s.average, s.mean, s.square = slices.Clone(s.weights), make([]float32, len(s.weights)), make([]float32, len(s.weights))
	return s, nil
}

// Resume returns the state that a checkpoint holds.
func Resume(checkpoint *unet.File) (*State, error) {
	record, err := RecordOf(checkpoint)
	if err != nil {
		return nil, err
	}
	vectors := checkpoint.State
	s := &State{Record: record, tie: checkpoint.Tie, average: checkpoint.Weights, weights: vectors["weights"], mean: vectors["mean"], square: vectors["square"]}
	if s.weights == nil || s.mean == nil || s.square == nil {
		return nil, errors.New("this is a finished prior, not a checkpoint; start a new run from it")
	}
	if s.Step < 0 {
		return nil, errors.New("the checkpoint's step is negative; start a new run")
	}
	s.Recipe.Widths, s.Recipe.Blocks, s.Recipe.Conditional = checkpoint.Widths, checkpoint.Blocks, checkpoint.Conditional
	return s, s.Recipe.Validate()
}

// Model is the prior as trained so far. It shares memory with s.
func (s *State) Model() *unet.Model {
	return &unet.Model{Architecture: s.Recipe.architecture(), Weights: s.average, Tie: s.tie}
}

// WritePrior stores the prior as trained so far.
func (s *State) WritePrior(w io.Writer) error { return s.write(w, nil) }

// WriteCheckpoint stores what Resume needs. The file serves as a prior too.
func (s *State) WriteCheckpoint(w io.Writer) error {
	return s.write(w, map[string][]float32{"weights": s.weights, "mean": s.mean, "square": s.square})
}

func (s *State) write(w io.Writer, vectors map[string][]float32) error {
	record, err := json.Marshal(s.Record)
	if err != nil {
		return err
	}
	file := unet.File{Model: *s.Model(), Notes: map[string]string{recordNote: string(record)}, State: vectors}
	return file.Write(w)
}
