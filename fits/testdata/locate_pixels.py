"""Print as JSON the value and position that astropy gives pixel (2, 1) of each image."""

import json
import sys

from astropy.io import fits
from astropy.wcs import WCS


def locate(path: str) -> list[float]:
    pixels, header = fits.getdata(path, header=True)
    plane = pixels.reshape(-1, *pixels.shape[-2:])[-1]
    return [float(plane[1, 2]), *map(float, WCS(header, naxis=2).pixel_to_world_values(2, 1))]


json.dump([locate(path) for path in sys.argv[1:]], sys.stdout)
