// Package diffusion samples images from a diffusion prior, given data. It sees
// images and an operator, never a visibility.
//
// Both samplers walk the noise σ of an image x = x₀ + σε down to nothing.
// [Sampler] is DDRM (Kawar et al. 2022): a denoiser estimates x₀ at each level,
// and a data step pulls that towards the data. [UCoS] (Schneider et al. 2024)
// has a conditional network that estimates x₀ from x and the data together.
package diffusion
