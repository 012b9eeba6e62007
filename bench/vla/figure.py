#!/usr/bin/env python3
"""Draw docs/vla.png from the products of docs/tutorial-vla.md. Needs astropy and matplotlib.

    figure.py out docs/vla.png
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from astropy.io import fits
from matplotlib.axes import Axes
from matplotlib.colors import AsinhNorm


def show(axes: Axes, pixels: np.ndarray, cell: float, reach: float, title: str, unit: str, **style: object) -> None:
    half = len(pixels) / 2
    drawn = axes.imshow(pixels, origin="lower", extent=cell * np.array([half + 0.5, 0.5 - half, -half - 0.5, half - 0.5]), **style)
    axes.set(xlim=(reach, -reach), ylim=(-reach, reach), title=title, xlabel="East offset (arcsec)")
    plt.colorbar(drawn, ax=axes, label=unit, shrink=0.85)


def main() -> None:
    folder, output = sys.argv[1:]
    figure, panels = plt.subplots(1, 3, figsize=(13.5, 3.9), layout="constrained")
    cube, header = fits.getdata(f"{folder}/line-image.fits", header=True)
    line = np.where(cube[0] > 8 * cube[0, 0].std(), cube[0], 0)
    speeds = (header["CRVAL3"] + header["CDELT3"] * np.arange(len(line))) / 1e3
    with np.errstate(invalid="ignore"):
        mean = np.tensordot(speeds, line, 1) / line.sum(axis=0)
    show(panels[0], mean, header["CDELT2"] * 3600, 250, "line.ms: mean velocity", "km/s (LSRK)", cmap="RdBu_r", vmin=900, vmax=1100)

    index, header = fits.getdata(f"{folder}/wide-spectral-index.fits", header=True)
    cell = header["CDELT2"] * 3600
    show(panels[1], index.squeeze(), cell, 160, "wide.ms: spectral index", "α", cmap="Spectral_r", vmin=-2, vmax=2)

    total = 1e3 * fits.getdata(f"{folder}/wide-image.fits")[0, 0]
    show(panels[2], total, cell, 75, "wide.ms: Stokes I and electric vectors", "mJy/beam", cmap="inferno", norm=AsinhNorm(3, vmin=0))
    every = np.s_[len(total) // 2 % 8 :: 8]
    angle = np.radians(fits.getdata(f"{folder}/wide-polarisation-angle.fits").squeeze())[every, every]
    offsets = ((np.arange(len(total)) - len(total) // 2) * cell)[every]
    panels[2].quiver(-offsets, offsets, -np.sin(angle), np.cos(angle), color="cyan", pivot="mid", scale=32, headlength=0, headaxislength=0)
    panels[0].set_ylabel("North offset (arcsec)")
    figure.savefig(output, dpi=90)


if __name__ == "__main__":
    main()
