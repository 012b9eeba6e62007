"""Write 2 Jy at l = 0.036, m = 0.016 into a folder, in each format: plain, and with half the rows as (j, i)."""

import sys

import numpy as np
from astropy.io import fits
from astropy.table import Table

FREQUENCIES = 1e9 - 5e7 * (np.arange(4) - 2)


def extension(name: str, columns: dict, cards: dict) -> fits.BinTableHDU:
    hdu = fits.BinTableHDU(Table(columns), name=name)
    hdu.header.update(cards)
    return hdu


def write(stem: str, seconds: np.ndarray, vis: np.ndarray, baselines: np.ndarray) -> None:
    samples = np.stack([vis.real, vis.imag, np.ones(vis.shape)], -1)[:, :, None]
    parameters = {"UU": seconds[:, 0], "VV": seconds[:, 1], "WW": seconds[:, 2], "BASELINE": baselines}

    hdu = fits.GroupsHDU(fits.GroupData(samples, parnames=list(parameters), pardata=list(parameters.values()), bitpix=-32))
    hdu.header.update(CTYPE2="COMPLEX", CTYPE3="STOKES", CRVAL3=1.0, CTYPE4="FREQ", CRVAL4=1e9, CDELT4=-5e7, CRPIX4=3.0)
    hdu.writeto(stem + ".uvfits")

    packed = {"WEIGHT": np.ones(len(vis)), "SCALE": np.full(len(vis), 1e-4), "VISIBILITIES": np.rint(samples[..., :2] * 1e4).astype("i2")}
    axes = {"1CTYP7": "COMPLEX", "2CTYP7": "STOKES", "2CRVL7": 1.0, "3CTYP7": "FREQ", "3CRVL7": 1e9, "3CDLT7": -5e7, "3CRPX7": 3.0}
    fits.HDUList([fits.PrimaryHDU(), extension("AIPS UV", parameters | packed, axes)]).writeto(stem + ".uvtab")

    flux = (samples * [1, -1, 1]).astype("f4").reshape(len(vis), -1)
    axes = dict(MAXIS=3, MAXIS1=3, CTYPE1="COMPLEX", MAXIS2=1, CTYPE2="STOKES", CRVAL2=-1.0)
    axes |= dict(MAXIS3=4, CTYPE3="FREQ", CRVAL3=1e9, CDELT3=-5e7, CRPIX3=3.0)
    source = extension("SOURCE", {"SOURCE_ID": [1], "RAEPO": [0.0], "DECEPO": [0.0]}, {})
    fits.HDUList([fits.PrimaryHDU(), source, extension("UV_DATA", parameters | {"FLUX": flux}, axes)]).writeto(stem + ".idi")

    rows = np.repeat(np.column_stack([seconds * 299792458, *np.divmod(baselines, 256)]), len(FREQUENCIES), 0)
    columns = np.column_stack([rows, np.tile(FREQUENCIES, len(vis)), samples.reshape(-1, 3)])
    np.savetxt(stem + ".txt", columns, header="u[m] v[m] w[m] ant1 ant2 freq[Hz] Re Im weight")


seconds = np.random.default_rng(1).uniform(-1, 1, (200, 3)) * [1e-7, 1e-7, 1e-6]
east, north = 0.036, 0.016
vis = 2 * np.exp(2j * np.pi * np.outer(seconds @ [east, north, np.sqrt(1 - east**2 - north**2) - 1], FREQUENCIES))
baselines = np.full(len(vis), 256 * 1 + 2)
write(sys.argv[1] + "/plain", seconds, vis, baselines)
seconds[::2], vis[::2], baselines[::2] = -seconds[::2], vis[::2].conj(), 256 * 2 + 1
write(sys.argv[1] + "/swapped", seconds, vis, baselines)
