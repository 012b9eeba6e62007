package imaging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/visage/visage/internal/atomicfile"
	"github.com/visage/visage/sky"
)

// DefaultCheckpointAfter is the Parts.CheckpointAfter of Image and of visage image.
const DefaultCheckpointAfter = 30 * time.Second

// Outcome is what a job made.
type Outcome struct {
	Paths    []string // of the files that it wrote
	Warnings []string // for the user to see
	// Products is set for one image, Cube and CubeSummary for a cube, and none for a survey.
	Products    *Products
	Cube        *Cube
	CubeSummary *CubeSummary
}

// Close frees the disk that holds the data of Products, if they did not fit in memory.
func (o *Outcome) Close() {
	if o.Products != nil {
		o.Products.Data.Close()
	}
}

// Image does what visage image does: it reads the order's inputs within its
// memory, images them, and writes the products under prefix. A long job keeps
// checkpoints, from which the same call resumes. Fields that overlap make a mosaic.
func Image(ctx context.Context, order Order, prefix string, overwrite bool, progress sky.Progress) (*Outcome, error) {
	if len(order.Inputs) == 0 {
		return nil, errors.New("imaging: the order has no inputs")
	}
	order.Selection.Mosaic = true
	if err := cmp.Or(order.Settings.Validate(), order.CheckOutputs(prefix, overwrite)); err != nil {
		return nil, err
	}
	p, err := OpenParts(prefix, order, Shard{}, overwrite)
	if err != nil {
		return nil, err
	}
	p.CheckpointAfter = DefaultCheckpointAfter
	outcome, err := p.Finish(ctx, prefix, overwrite, progress)
	if err != nil {
		p.Abandon()
	}
	return outcome, err
}

// Files lists all that the job reads.
func (o Order) Files() []string {
	named := slices.DeleteFunc([]string{o.Settings.Mask, o.Settings.Region, o.Settings.Prior}, func(path string) bool { return path == "" })
	return append(named, o.Inputs...)
}

// CheckOutputs refuses, before any work, products that could not be written, or
// that would change one of Files or of some others.
func (o Order) CheckOutputs(prefix string, overwrite bool, others ...string) error {
	outputs := []string{SurveyPath(prefix)}
	if !o.Each {
		written, stale := ProductPaths(prefix, o.Settings)
		outputs = slices.Concat(written, stale)
	} else if i := slices.IndexFunc(o.Inputs, func(input string) bool { return atomicfile.Inside(prefix, input) }); i >= 0 {
		return fmt.Errorf("the products would go into the folder %s, among the input %s: choose another prefix", prefix, o.Inputs[i])
	}
	if err := atomicfile.CheckApart(outputs, append(o.Files(), others...)); err != nil {
		return err
	}
	return atomicfile.Check(overwrite, outputs...)
}

// Finish makes the parts that are missing, writes the products, and removes the
// parts. A shard stops at its own parts, with ErrShardDone.
func (p *Parts) Finish(ctx context.Context, prefix string, overwrite bool, progress sky.Progress) (*Outcome, error) {
	finish := p.finishImage
	switch p.Order.Unit() {
	case byInput:
		finish = p.finishSurvey
	case byPlane:
		finish = p.finishCube
	}
	outcome, err := finish(ctx, prefix, overwrite, progress)
	if err != nil {
		return nil, err
	}
	if err := p.Remove(); err != nil {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("the products are whole, but %s is left over: %v", p.Path(), err))
	}
	return outcome, nil
}

func (p *Parts) finishImage(ctx context.Context, prefix string, overwrite bool, progress sky.Progress) (_ *Outcome, err error) {
	products := &Products{Inputs: p.Order.Inputs, Selection: p.Order.Selection, Settings: p.Order.Settings}
	if products.Data, err = Load(ctx, products.Inputs, products.Selection, products.Settings, progress); err != nil {
		return nil, err
	}
	s := products.Settings.With(p)
	s.cube.signed = products.Selection.Continuum.Channels != ""
	if products.Result, err = Run(ctx, products.Data, s, progress); err != nil {
		err = cannotImage(products.Inputs, err)
	} else {
		progress.Report("writing", 0, 1)
		err = products.Write(ctx, prefix, overwrite)
	}
	if err != nil {
		products.Data.Close()
		return nil, err
	}
	written, _ := products.Paths(prefix)
	return &Outcome{Paths: written, Warnings: products.Result.Warnings, Products: products}, nil
}

func (p *Parts) finishCube(ctx context.Context, prefix string, overwrite bool, progress sky.Progress) (*Outcome, error) {
	cube, folder, err := p.Cube(ctx, progress)
	if err != nil {
		return nil, err
	}
	progress.Report("writing", 0, 1)
	summary, err := cube.Assemble(ctx, folder, prefix, overwrite)
	if err != nil {
		return nil, err
	}
	written, _ := cube.Paths(prefix)
	return &Outcome{Paths: written, Warnings: summary.Warnings, Cube: cube, CubeSummary: summary}, nil
}

func (p *Parts) finishSurvey(ctx context.Context, prefix string, overwrite bool, progress sky.Progress) (*Outcome, error) {
	survey, err := p.Survey(prefix)
	if err != nil {
		return nil, err
	}
	all := &Outcome{Paths: []string{SurveyPath(prefix)}}
	err = survey.Run(ctx, func(order Order, prefix string) error {
		one, err := Image(ctx, order, prefix, overwrite, progress)
		if err != nil {
			return err
		}
		one.Close()
		all.Paths = append(all.Paths, one.Paths...)
		for _, warning := range one.Warnings {
			all.Warnings = append(all.Warnings, order.Inputs[0]+": "+warning)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, survey.Write(overwrite)
}

func cannotImage(inputs []string, err error) error {
	return fmt.Errorf("cannot image %s: %w", strings.Join(inputs, ", "), err)
}
