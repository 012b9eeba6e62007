package diffusion

import (
	"context"
	"image"

	"github.com/visage/visage/sky"
)

const (
	// An image of up to uncroppedSide² pixels is sampled whole.
	uncroppedSide = 256
	// cropMargin is the blank sky, in pixels, that the network sees around the support.
	cropMargin = 32
)

// crop is the part of an image that is sampled. H is a convolution, so it is
// the same on any part.
type crop struct {
	whole sky.Grid
	box   image.Rectangle // empty if nothing is cut
}

// cropped returns the problem on the least rectangle that holds its support and its start.
func (p problem) cropped() problem {
	if p.support == nil || p.grid.Len() <= uncroppedSide*uncroppedSide {
		return p
	}
	var box image.Rectangle
	for i, inside := range p.support {
		if x, y := i%p.grid.Width, i/p.grid.Width; inside || p.start != nil && p.start.Pix[i] != 0 {
			box = box.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	c := crop{p.grid, box.Inset(-cropMargin).Intersect(image.Rect(0, 0, p.grid.Width, p.grid.Height))}
	p.crop, p.grid, p.support = c, c.grid(), cut(c, p.support)
	for _, part := range []**sky.Image{&p.start, &p.dirty, &p.misfit, &p.hints.emission, &p.hints.slack} {
		*part = c.cut(*part)
	}
	if refresh := p.refresh; refresh != nil {
		p.refresh = func(ctx context.Context, model *sky.Image) (*sky.Image, error) {
			misfit, err := refresh(ctx, c.pasted(model))
			return c.cut(misfit), err
		}
	}
	return p
}

func (c crop) grid() sky.Grid {
	return sky.Grid{Width: c.box.Dx(), Height: c.box.Dy(), Cell: c.whole.Cell}
}

func cut[T any](c crop, pixels []T) []T {
	part := make([]T, 0, c.grid().Len())
	for y := c.box.Min.Y; y < c.box.Max.Y; y++ {
		part = append(part, pixels[y*c.whole.Width:][c.box.Min.X:c.box.Max.X]...)
	}
	return part
}

// cut returns the part of a whole image, or nil for nil.
func (c crop) cut(whole *sky.Image) *sky.Image {
	if whole == nil {
		return nil
	}
	return &sky.Image{Grid: c.grid(), Pix: cut(c, whole.Pix)}
}

// pasted returns the whole image that is blank but for a part.
func (c crop) pasted(part *sky.Image) *sky.Image {
	if c.box.Empty() {
		return part
	}
	whole := sky.NewImage(c.whole)
	for y := range part.Height {
		copy(whole.Row(c.box.Min.Y + y)[c.box.Min.X:], part.Row(y))
	}
	return whole
}
