"""What the scripts that time visage beside WSClean share."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS

ARCSEC = np.pi / 180 / 3600
PHASE_CENTRE_RA = 150.0  # degrees, in every simulated observation
CORES = len(os.sched_getaffinity(0))

DEPTH = "-niter 1000000 -gain 0.1 -mgain 0.8"
# The flags that make each method do the same in both programs: visage's, then WSClean's.
METHODS = {
    "dirty": ("--method dirty", "-make-psf"),
    "hogbom": ("--method hogbom --auto-threshold 3 --auto-mask 0", f"{DEPTH} -auto-threshold 3"),
    "multiscale": ("--method multiscale --auto-threshold 1 --auto-mask 4", f"{DEPTH} -multiscale -auto-threshold 1 -auto-mask 4"),
}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--visage", default="visage")
    return parser


def wsclean_command(prefix: str | Path, folder: str | Path, threads: int) -> list[str]:
    """WSClean with its fastest gridder, at visage's accuracy, and with no work that visage leaves out."""
    flags = "-use-wgridder -wgridder-accuracy 1e-4 -no-update-model-required -weighting-rank-filter 0"
    return ["wsclean", "-name", str(prefix), "-temp-dir", str(folder), "-j", str(threads), *flags.split()]


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float


def run(command: list[str]) -> Run:
    """GNU time takes the peak, since a child of this process would start from ours."""
    with tempfile.TemporaryFile() as log, tempfile.NamedTemporaryFile("r") as peak:
        timed = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *command]
        start = time.perf_counter()
        child = subprocess.Popen(timed, stdout=log, stderr=log, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"})
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()[-2000:]}")
        return Run(seconds, usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024 / 1e6)


def median(runs: list[Run]) -> Run:
    return Run(*(statistics.median(values) for values in zip(*(vars(r).values() for r in runs))))


def rms(prefix: str, product: str) -> float:
    return float(np.sqrt(np.mean(np.square(fits.getdata(f"{prefix}-{product}.fits"), dtype=float))))


def pixel_of(source: dict[str, float], wcs: WCS, dec0: float) -> np.ndarray:
    """Goes through RA and Dec, so that a wrong header shows as a wrong position."""
    east, north = source["east"] * ARCSEC, source["north"] * ARCSEC
    n = np.sqrt(1 - east**2 - north**2)
    dec = np.arcsin(north * np.cos(dec0) + n * np.sin(dec0))
    ra = PHASE_CENTRE_RA + np.degrees(np.arctan2(east, n * np.cos(dec0) - north * np.sin(dec0)))
    return np.array(wcs.wcs_world2pix(ra, np.degrees(dec), 0))
