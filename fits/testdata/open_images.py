"""Print as JSON what astropy and casacore make of each image's brightest pixel."""

import json
import sys
import warnings

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from casacore.images import image


def with_astropy(path: str) -> dict:
    with fits.open(path) as hdus, warnings.catch_warnings():
        warnings.simplefilter("error")
        hdus.verify("exception")
        header, pixels = hdus[0].header, hdus[0].data
        wcs = WCS(header, fix=False)
        peak = np.unravel_index(np.argmax(pixels), pixels.shape)
        ra, dec, frequency, _ = map(float, wcs.array_index_to_world_values(*peak))
        beam = [header[key] for key in ("BMAJ", "BMIN", "BPA")]
        return dict(RA=ra, Dec=dec, Frequency=frequency, Frame=wcs.wcs.radesys, Unit=header["BUNIT"], Beam=beam)


def with_casacore(path: str) -> dict:
    opened = image(path)
    pixels = opened.getdata()
    _, frequency, dec, ra = opened.toworld([int(i) for i in np.unravel_index(np.argmax(pixels), pixels.shape)])
    direction = opened.coordinates().dict()["direction0"]
    degrees = {"deg": 1, "'": 1 / 60, "arcsec": 1 / 3600, "rad": 180 / np.pi}
    scale = degrees[direction["units"][0]]
    beam = opened.imageinfo()["restoringbeam"]
    beam = [beam[key]["value"] * degrees[beam[key]["unit"]] for key in ("major", "minor", "positionangle")]
    frame = {"J2000": "FK5", "B1950": "FK4"}.get(direction["system"], direction["system"])
    unit = opened.unit().strip('"')
    return dict(RA=ra * scale % 360, Dec=dec * scale, Frequency=frequency, Frame=frame, Unit=unit, Beam=beam)


json.dump([{"astropy": with_astropy(path), "casacore": with_casacore(path)} for path in sys.argv[1:]], sys.stdout)
