"""Check the cubes of TestOtherProgramsOpenOurCubes with casacore, astropy and WSClean's images.

Arguments: the folder of observe.py, and that of the outputs.
"""

import sys

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from casacore.images import image
from numpy.testing import assert_allclose

bench, folder = sys.argv[1:]
sys.path.insert(0, bench)
from observe import HYDROGEN, LINE, velocities  # noqa: E402

freq, maser = LINE.freq[10:14], LINE.sky[-3]
x, y = 96 - int(maser.east / 3), 96 + int(maser.north / 3)

for name, channels in (("own", 4), ("common", 1)):
    path = f"{folder}/{name}-image.fits"
    opened = image(path)
    assert opened.shape() == [4, 4, 192, 192]
    assert opened.coordinates()["stokes"].get_stokes() == list("IQUV")
    spectral = opened.coordinates()["spectral"]
    assert spectral.get_frame() == "LSRK"
    assert_allclose(spectral.get_restfrequency(), HYDROGEN, atol=0.01)
    assert_allclose([opened.toworld([0, c, y, x])[1] for c in range(4)], freq, atol=0.01)
    assert_allclose(opened.getdata()[:, :, y, x], maser.stokes(freq), atol=0.003)
    info = opened.imageinfo()
    with fits.open(path) as file:
        if channels == 1:
            assert_allclose(info["restoringbeam"]["major"]["value"], file[0].header["BMAJ"] * 3600, rtol=1e-6)
        else:
            beams = info["perplanebeams"]
            assert (beams["nChannels"], beams["nStokes"]) == (4, 4)
            assert_allclose([beams[f"*{i}"]["major"]["value"] for i in range(16)], file["BEAMS"].data["BMAJ"], rtol=1e-6)
        for key, want in ((" ", 1e3 * velocities(freq)), ("F", freq)):
            assert_allclose(WCS(file[0].header, key=key, fix=False).spectral.wcs_pix2world(range(4), 0)[0], want, atol=0.01)

inner = np.s_[16:-16, 16:-16]  # WSClean is up to 1% off the direct sum at the edges
for feeds in ("wide", "linear"):
    for plane, stokes in zip(fits.getdata(f"{folder}/{feeds}-dirty.fits")[:, 0], "IQUV"):
        theirs = fits.getdata(f"{folder}/{feeds}-{stokes}-dirty.fits").squeeze()
        assert_allclose(plane[inner], theirs[inner], atol=2e-3 * np.abs(theirs).max(), err_msg=f"{feeds} {stokes}")

model = fits.getdata(f"{folder}/list-image.fits") - fits.getdata(f"{folder}/list-residual.fits")
drawn = fits.getdata(f"{folder}/drawn.fits") - fits.getdata(f"{folder}/list-residual.fits")
assert_allclose(drawn, model, atol=0.01 * model.max())
