"""Print, as rows of 0 and 1, the masks that astropy's regions draws.

Arguments: a FITS image, then region files.
"""

import sys
import warnings

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from regions import PixCoord, Regions, SkyRegion

warnings.simplefilter("ignore")
header = fits.getheader(sys.argv[1])
wcs = WCS(header).celestial
y, x = np.indices((header["NAXIS2"], header["NAXIS1"]))
for path in sys.argv[2:]:
    kept, cut = np.zeros((2, *x.shape), bool)
    for shape in Regions.read(path, format="crtf" if path.endswith("crtf") else "ds9"):
        if shape.meta.get("type") == "ann":
            continue
        target = kept if shape.meta.pop("include", True) else cut
        shape = shape.to_pixel(wcs) if isinstance(shape, SkyRegion) else shape
        shape.meta["include"] = True
        near, _ = shape.bounding_box.get_overlap_slices(x.shape)
        if near:
            target[near] |= shape.contains(PixCoord(x[near], y[near]))
    print(np.where(kept & ~cut, b"1", b"0").tobytes().decode())
