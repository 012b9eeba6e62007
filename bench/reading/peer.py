"""Read the columns that imaging needs into native arrays, with python-casacore or astropy.

Prints JSON for main.go. Start-up and imports are not timed, and Stokes I is not formed.
"""

import json
import os
import sys
import time

import numpy as np
from astropy.io import fits
from casacore.tables import table


def read_ms(path: str) -> tuple[int, list[np.ndarray]]:
    main = table(path, ack=False, lockoptions="usernoread")
    setups, samples, arrays = np.unique(main.getcol("DATA_DESC_ID")), 0, []
    for setup in setups:
        rows = main if len(setups) == 1 else main.query(f"DATA_DESC_ID == {setup}")
        names = rows.colnames()
        spectral = "WEIGHT_SPECTRUM" in names and rows.iscelldefined("WEIGHT_SPECTRUM", 0)
        data = rows.getcol("CORRECTED_DATA" if "CORRECTED_DATA" in names else "DATA")
        others = ["WEIGHT_SPECTRUM" if spectral else "WEIGHT", "FLAG", "FLAG_ROW", "UVW", "TIME", "ANTENNA1", "ANTENNA2", "FIELD_ID"]
        samples, arrays = samples + data[..., 0].size, [*arrays, data, *map(rows.getcol, others)]
    return samples, arrays


def read_uvfits(path: str) -> tuple[int, list[np.ndarray]]:
    with fits.open(path) as hdus:
        header, groups = hdus[0].header, hdus[0].data
        products = next(header[f"NAXIS{n}"] for n in range(2, header["NAXIS"] + 1) if header[f"CTYPE{n}"] == "STOKES")
        data = groups.data.astype(np.float32)
        return data[..., 0].size // products, [data, *(groups.par(name).astype(float) for name in set(groups.parnames))]


def main() -> None:
    path, start, cpu = sys.argv[1], time.perf_counter(), time.process_time()
    samples, arrays = read_ms(path) if os.path.isdir(path) else read_uvfits(path)
    times = {"Seconds": time.perf_counter() - start, "CPU": time.process_time() - cpu}
    peer = "python-casacore" if os.path.isdir(path) else "astropy"
    print(json.dumps({"Reader": peer, "Samples": samples, "Kept": sum(a.nbytes for a in arrays), **times}))


if __name__ == "__main__":
    main()
