package imaging

import (
	"context"
	"os"

	"github.com/visage/visage/sky"
)

const planName, planesName = "cube", "planes"

// Cube plans the order's cube and makes the planes that are missing. It returns
// the folder to assemble them from, or for a shard ErrShardDone.
func (p *Parts) Cube(ctx context.Context, progress sky.Progress) (cube *Cube, folder string, err error) {
	if cube, err = p.plannedCube(ctx, progress); err != nil {
		return nil, "", err
	}
	var missing []int
	for index := range cube.Planes() {
		if p.shard.holds(index, cube.Planes()) && !p.hasPlane(index) {
			missing = append(missing, index)
		}
	}
	folder = p.folder.Subfolder(planesName)
	cube.Settings = p.Order.Settings.With(p)
	if err = cube.ImagePlanes(ctx, missing, folder, progress); err == nil && p.isShard() {
		err = ErrShardDone
	}
	return cube, folder, err
}

// plannedCube returns the plan that was stored first, so that all shards have one grid.
func (p *Parts) plannedCube(ctx context.Context, progress sky.Progress) (*Cube, error) {
	if cube, err := p.storedCube(); cube != nil || err != nil {
		return cube, err
	}
	own, err := PlanCube(ctx, p.Order.Inputs, p.Order.Selection, p.Order.Settings, progress)
	if err == nil {
		err = p.folder.Save(planName, own)
	}
	if err != nil {
		return nil, err
	}
	first, err := p.storedCube()
	if err != nil || first == nil || first.Choice == own.Choice {
		return own, err // which may hold the data already
	}
	return first, nil
}

func (p *Parts) storedCube() (*Cube, error) {
	var cube Cube
	if found, err := p.folder.Load(planName, &cube); !found {
		return nil, err
	}
	cube.Inputs, cube.Selection, cube.Settings = p.Order.Inputs, p.Order.Selection, p.Order.Settings
	return &cube, nil
}

func (p *Parts) hasPlane(index int) bool {
	_, err := os.Stat(PlanePath(p.folder.Subfolder(planesName), index))
	return err == nil
}
