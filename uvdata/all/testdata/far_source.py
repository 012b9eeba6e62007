"""Write UVFITS of 2 Jy at l = 0.036, m = 0.016. A second argument of 1 stores half the rows as (j, i)."""

import sys

import numpy as np
from astropy.io import fits

seconds = np.random.default_rng(1).uniform(-1, 1, (200, 3)) * [1e-7, 1e-7, 1e-6]
east, north, frequencies = 0.036, 0.016, 1e9 - 5e7 * (np.arange(4) - 2)
vis = 2 * np.exp(2j * np.pi * np.outer(seconds @ [east, north, np.sqrt(1 - east**2 - north**2) - 1], frequencies))
baselines = np.full(len(vis), 256 * 1 + 2)
if sys.argv[2] == "1":
    seconds[::2], vis[::2], baselines[::2] = -seconds[::2], vis[::2].conj(), 256 * 2 + 1
samples = np.stack([vis.real, vis.imag, np.ones(vis.shape)], -1)[:, :, None]
hdu = fits.GroupsHDU(fits.GroupData(samples, parnames=["UU", "VV", "WW", "BASELINE"], pardata=[*seconds.T, baselines], bitpix=-32))
hdu.header.update(CTYPE2="COMPLEX", CTYPE3="STOKES", CRVAL3=1.0, CTYPE4="FREQ", CRVAL4=1e9, CDELT4=-5e7, CRPIX4=3.0)
hdu.writeto(sys.argv[1])
