package imaging

import "github.com/visage/visage/sky"

// responseName is the product that holds the response, which has no unit.
const responseName = "beam.fits"

// responseProducts are written beside imageProducts where the dishes are known.
var responseProducts = []imageProduct{
	{responseName, dirtyDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Response.Image, sky.Beam{} }},
	{"model-pb.fits", cleanDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Response.Correct(r.Final().Model), sky.Beam{} }},
	{"image-pb.fits", cleanDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Response.Correct(r.Final().Image), r.Beam }},
	{"image-std-pb.fits", diffusionDepth, func(r *Result) (*sky.Image, sky.Beam) { return r.Response.Correct(r.Final().ImageStd), r.Beam }},
}

// ResponsePaths lists the files that a run writes beyond ProductPaths if the dishes are known.
func ResponsePaths(prefix string, s Settings) (paths []string) {
	for _, product := range responseProducts {
		if product.depth <= s.depth() {
			paths = append(paths, productPath(prefix, product.name))
		}
	}
	return paths
}
