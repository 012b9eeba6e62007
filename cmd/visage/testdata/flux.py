"""Print the flux in Jy of each image in Jy/beam, or nan."""

import re
import sys
import warnings

import numpy as np
from astropy.io import fits

warnings.simplefilter("ignore")
for path in sys.argv[1:]:
    hdu = fits.open(path)[0]
    beam = [hdu.header.get(key) for key in ("BMAJ", "BMIN")]
    if beam[0] is None:
        beam = (re.findall(r"BMAJ=\s*(\S+)\s+BMIN=\s*(\S+)", str(hdu.header.get("HISTORY"))) or [None])[-1]
    if hdu.data is None or beam is None:
        print("nan")
        continue
    cells = np.pi / np.log(16) * float(beam[0]) * float(beam[1]) / hdu.header["CDELT2"] ** 2
    print(np.nansum(hdu.data, dtype=float) / cells)
