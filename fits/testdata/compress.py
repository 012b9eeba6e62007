"""Write Rice-compressed cubes into a folder, each beside what astropy reads back from it."""

import sys

import numpy as np
from astropy.io import fits


def write(name: str, pixels: np.ndarray, **options: object) -> None:
    path = f"{sys.argv[1]}/{name}"
    fits.CompImageHDU(pixels, compression_type="RICE_1", **options).writeto(f"{path}.fz")
    fits.writeto(path, fits.getdata(f"{path}.fz").astype(np.float32))


noise = np.random.default_rng(1).standard_normal((2, 110, 100)).astype(np.float32)
noise[0, 3] = 0
write("uint8", (noise * 20 + 128).astype(np.uint8))
write("int16", (noise * 7000).astype(np.int16), tile_shape=(2, 16, 33))
write("int32", (noise * 1e8).astype(np.int32))
noise[1, 5, 7] = np.nan
write("undithered", noise, quantize_method=-1)
write("dithered", noise, quantize_method=1, dither_seed=9999, tile_shape=(1, 110, 100))
write("zeros-kept", noise, quantize_method=2, dither_seed=5, tile_shape=(1, 8, 100))
