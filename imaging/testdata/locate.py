"""Print the RA and Dec, in degrees, and the value of each pixel that is not zero.

Arguments: FITS images. Each gives one line.
"""

import sys
import warnings

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS

warnings.simplefilter("ignore")
for path in sys.argv[1:]:
    pixels, header = fits.getdata(path, header=True)
    y, x = np.nonzero(pixels.squeeze())
    ra, dec = WCS(header).celestial.wcs_pix2world(x, y, 0)
    print(*np.column_stack([ra, dec, pixels.squeeze()[y, x]]).ravel().tolist())
