# visage's defaults and array presets. Your own file, given with --config, needs
# only the keys that you change. Each key is also a flag of the same name.
version: 1

# dirty, hogbom, multiscale or ddrm. ddrm runs CLEAN too, as its baseline.
method: ddrm

# --- The grid and the weights ---
size: auto          # pixels a side; auto covers the emission, within the primary beam
cell: auto          # such as 0.35arcsec; auto follows from the longest baseline
weight: briggs      # natural, uniform or briggs
robust: 0           # Briggs: -2 is near uniform, 2 near natural
taper: none         # width at half maximum of a Gaussian taper, as an angle on the sky
beam: auto          # restoring beam, as MAJOR or MAJOR,MINOR,PA; auto fits the PSF
accuracy: 1e-4      # relative error of gridding, from 1e-2 to 1e-5

# --- CLEAN ---
niter: 1000000      # most components
gain: 0.1           # share of the peak that each component takes
mgain: 0.8          # share of the peak that each major cycle removes; near 1 may diverge
threshold: 0Jy      # stop at this residual peak, if auto-threshold has not stopped it first
auto-threshold: 1   # stop at this many times the residual's noise
auto-mask: 4        # below this many times the noise, clean only where components lie; 0 is off
mask: none          # FITS image on the same grid; clean only where it is not zero
scales: auto        # multi-scale sizes in pixels, such as [0, 6, 12]; auto follows from the beam

# --- The diffusion methods ---
prior: built-in     # or a file that visage train wrote
samples: 8          # posterior samples; the error maps improve with their number
steps: 20           # noise levels that each sample passes through
schedule: geometric # spacing of those levels: geometric or cosine
seed: 1             # the same seed gives the same image
device: auto        # where the network runs: cpu, cuda, or auto for a GPU if one works
cuda-libraries: auto # folder of NVIDIA's libraries; auto leaves the search to the system
