"""Time ducc0's wgridder on the arrays that main.go leaves in a folder.

Writes the last dirty image and visibilities there, and prints the times as JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import ducc0
import numpy as np


def measure(call: Callable[[], np.ndarray], runs: int, output: Path) -> list[dict[str, float]]:
    """Wall and CPU seconds of each run, after one to warm up."""
    call().tofile(output)
    times = []
    for _ in range(runs):
        wall, cpu = time.perf_counter(), time.process_time()
        call()
        times.append({"Wall": time.perf_counter() - wall, "CPU": time.process_time() - cpu})
    return times


def main() -> None:
    folder, job = Path(sys.argv[1]), json.loads(sys.argv[2])
    size, freq = job["Size"], np.fromfile(folder / "freq", "<f8")
    u, v, w = np.fromfile(folder / "uvw", "<f8").reshape(-1, 3).T
    vis = np.fromfile(folder / "vis", "<c8").reshape(len(u), -1)
    weight = np.fromfile(folder / "weight", "<f4").reshape(vis.shape)
    model = np.fromfile(folder / "model", "<f4").reshape(size, size)
    common = {
        "uvw": np.column_stack([-v, u, w]),  # gives visage's signs, and images indexed [y, x]
        "freq": freq,
        "mask": None if weight.all() else (weight > 0).astype(np.uint8),
        "pixsize_x": job["Cell"],
        "pixsize_y": job["Cell"],
        "epsilon": max(job["Accuracy"], 1.001e-5),  # its limit in single precision
        "do_wgridding": not job["IgnoreW"],
        "divide_by_n": False,
        "nthreads": job["Threads"],
    }

    def grid() -> np.ndarray:
        return ducc0.wgridder.vis2dirty(vis=vis, wgt=weight, npix_x=size, npix_y=size, **common)

    def degrid() -> np.ndarray:
        return ducc0.wgridder.dirty2vis(dirty=model, **common)

    result = {
        "Version": ducc0.__version__,
        "Grid": measure(grid, job["Runs"], folder / "dirty"),
        "Degrid": measure(degrid, job["Runs"], folder / "predicted"),
    }
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
