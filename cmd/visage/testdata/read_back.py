"""Check the files that convert and predict wrote against their input.

Arguments: the folder of reference.py, the input, the model, and the outputs' folder.
"""

import sys

import numpy as np
from astropy.io import fits
from astropy.table import Table
from numpy.testing import assert_allclose

tools, source, image, folder = sys.argv[1:]
sys.path.insert(0, tools)
import reference  # noqa: E402

data = reference.read(source)
averaged, long, model, rest = (reference.read(f"{folder}/{name}.uvfits") for name in ("averaged", "long", "model", "rest"))

table = Table.read(f"{folder}/copy.csv", comment="#")
assert_allclose(np.sort(table.columns[6]), np.sort(data.weight), rtol=1e-6)
wavelengths = np.column_stack([table.columns[i] for i in range(3)]) * table.columns[3][:, None] / reference.C
copy = reference.StokesI(wavelengths, table.columns[4] + 1j * table.columns[5], table.columns[6], None)
for other, tolerance in ((copy, 1e-6), (averaged, 1e-3)):
    assert_allclose(other.weight.sum(), data.weight.sum(), rtol=1e-6)
    assert_allclose(reference.dirty_at(other, 1e-9, 5e-10), reference.dirty_at(data, 1e-9, 5e-10), rtol=tolerance)
assert len(averaged.vis) < len(data.vis) / 2

assert_allclose(long.vis, data.vis[np.hypot(*data.uvw.T[:2]) > 4e8], atol=1e-6)
assert_allclose(model.vis + rest.vis, data.vis, atol=1e-5)
assert_allclose(model.uvw, data.uvw, rtol=1e-6)
assert_allclose(rest.weight, data.weight, rtol=1e-6)

pixels, header = fits.getdata(image, header=True)
cells = np.pi / np.log(16) * header["BMAJ"] * header["BMIN"] / header["CDELT2"] ** 2
east, north = (np.radians((np.arange(512) + 1 - header[f"CRPIX{n}"]) * header[f"CDELT{n}"]) for n in (1, 2))
u, v, _ = data.uvw[::1000].T
along_x, along_y = np.exp(2j * np.pi * np.outer(east, u)), np.exp(2j * np.pi * np.outer(north, v))
assert_allclose(model.vis[::1000], (pixels.squeeze() @ along_x * along_y).sum(0) / cells, atol=1e-4)
