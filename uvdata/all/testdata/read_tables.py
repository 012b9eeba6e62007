"""Read FITS-IDI, FITAB and text files with astropy and numpy.

For each file, print the number of usable Stokes I visibilities, their weight sum, a cell in
radians, the mean amplitude, and the natural dirty image 9 cells east and 4 north.
"""

import sys
import warnings

import numpy as np
from astropy.io import fits

Samples = tuple[np.ndarray, np.ndarray, np.ndarray]  # uvw in wavelengths, values, weights


def flatten(rows: fits.FITS_rec, freq: np.ndarray, vis: np.ndarray, weight: np.ndarray) -> Samples:
    """vis and weight have the axes row, band, channel and parallel hand."""
    weight = np.where(np.isfinite(vis), weight, 0).clip(0).astype(float)
    hands = (weight > 0).sum(-1)
    first, second = np.divmod(rows["BASELINE"].astype(int), 256)
    keep = (hands > 0) & (first != second)[:, None, None]
    seconds = np.column_stack([rows[name] for name in rows.names[:3]]).astype(float)
    uvw = seconds[:, None, None] * freq[..., None]
    variance = np.where(weight > 0, 1 / weight, 0).sum(-1)
    return uvw[keep], (np.where(weight > 0, vis, 0).sum(-1) / hands)[keep], (hands**2 / variance)[keep]


def read_idi(hdu: fits.BinTableHDU, setup: fits.FITS_record) -> Samples:
    header, rows = hdu.header, hdu.data
    shape = (len(rows), header["NO_BAND"], header["NO_CHAN"], header["NO_STKD"])
    flux = rows["FLUX"].reshape(*shape, -1)
    weight = flux[..., 2] if header["MAXIS1"] == 3 else rows["WEIGHT"].reshape(*shape[:2], -1, shape[3])
    offset, width, side = (np.reshape(setup[name], (-1, 1)).astype(float) for name in ("BANDFREQ", "CH_WIDTH", "SIDEBAND"))
    freq = header["REF_FREQ"] + offset + side * width * (np.arange(shape[2]) + 1 - header["REF_PIXL"])
    return flatten(rows, freq, flux[..., 0] - 1j * side[..., None] * flux[..., 1], weight)


def read_fitab(hdus: fits.HDUList) -> Samples:
    header, rows = hdus["AIPS UV"].header, hdus["AIPS UV"].data
    packed = rows["VISIBILITIES"][:, 0, 0]
    scale, weight = (rows[name][:, None, None, None] for name in ("SCALE", "WEIGHT"))
    channels = header["3CRVL9"] + header["3CDLT9"] * (np.arange(packed.shape[2]) + 1 - header["3CRPX9"])
    freq = hdus["AIPS FQ"].data["IF FREQ"][0][:, None] + channels
    return flatten(rows, freq, scale * (packed @ [1, 1j]), weight * (packed[..., 0] != -32767))


def read_text(path: str) -> Samples:
    """The frank and galario tables do not give a frequency; galario's is for 1 mm."""
    if "frank" in path or "galario" in path:
        u, v, real, imaginary, weight = np.loadtxt(path).T
        return np.column_stack([u, v, 0 * u]) * (1e3 if "galario" in path else 1), real + 1j * imaginary, weight
    columns = (8, 9, 10, 11, 16) if "ehtim" in path else (3, 4, 5, 6, 7)
    u, v, amplitude, phase, sigma = np.loadtxt(path, usecols=columns, delimiter="," if path.endswith("csv") else None).T
    return np.column_stack([u, v, 0 * u]), amplitude * np.exp(1j * np.radians(phase)), sigma**-2


def read(path: str) -> Samples:
    if path.endswith(("txt", "csv")):
        return read_text(path)
    hdus = fits.open(path)
    if "AIPS UV" in hdus:
        return read_fitab(hdus)
    return tuple(map(np.concatenate, zip(*(read_idi(hdu, hdus["FREQUENCY"].data[0]) for hdu in hdus if hdu.name == "UV_DATA"))))


warnings.simplefilter("ignore")
for name in sys.argv[1:]:
    uvw, vis, weight = read(name)
    cell = 0.25 / np.hypot(uvw[:, 0], uvw[:, 1]).max()
    phase = uvw @ [9 * cell, 4 * cell, np.sqrt(1 - 97 * cell**2) - 1]
    dirty = np.average((vis * np.exp(-2j * np.pi * phase)).real, weights=weight)
    print(len(vis), weight.sum(), cell, np.average(abs(vis), weights=weight), dirty)
