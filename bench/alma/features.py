#!/usr/bin/env python3
"""Time shifts, tapers, restoring beams and a mosaic in visage and WSClean, and compare their images.

Prints Markdown. Needs numpy, astropy, casacore and wsclean, an observation of a known sky, and the Antennae:

    make_observation.py small OBS
    go build -o visage ./cmd/visage
    python3 bench/alma/features.py OBS alma_antennae_mosaic.ms.tar.gz --visage ./visage

WSClean has no elliptical taper, so that job stands beside its round one, and it fits a circular beam
in another way; neither pair of images is compared. Debian's WSClean has no primary beams:
it makes a dirty image of each pointing, and this script combines them, untimed.
Exits with 1 if two images differ by more than the job allows.
"""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from casacore.tables import table

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import CORES, METHODS, Run, arguments, median, run, wsclean_command  # noqa: E402

SIZE, MOSAIC_SIZE, MOSAIC_CELL = 1024, 384, 0.2  # the cell in arcseconds
DIRTY, CLEAN = METHODS["dirty"], METHODS["hogbom"]
# Each job has a method, visage's flags, WSClean's, and the largest difference, as a share of the peak.
# The shift is to the north, since a shift to the east turns visage's image and not WSClean's.
JOBS = {
    "shift": (DIRTY, "--shift 10h00m00s,+30d02m00s", "-shift 10h00m00s 30d02m00s", 0.01),
    "round taper": (DIRTY, "--taper 8arcsec", "-taper-gaussian 8asec", 0.01),
    "elliptical taper": (DIRTY, "--taper 10arcsec,6arcsec,30deg", "-taper-gaussian 8asec", None),
    "fixed beam": (CLEAN, "--beam 6arcsec,4arcsec,30deg", "-beam-shape 6 4 30", 0.01),
    "circular beam": (CLEAN, "--circular-beam", "-circular-beam", None),
}


def pixels(prefix: str, product: str) -> np.ndarray:
    return fits.getdata(f"{prefix}-{product}.fits").squeeze().astype(float)


def airy(offset: np.ndarray, hertz: float) -> np.ndarray:
    """The main lobe of a 10.7 m aperture with 0.75 m blocked, by the series of 2 J1(x)/x."""

    def jinc(x: np.ndarray) -> np.ndarray:
        return sum((-x * x / 4) ** k / float(math.factorial(k) * math.factorial(k + 1)) for k in range(20))

    x, hole = np.minimum(4, np.pi * 10.7 * hertz / 299792458 * offset), 0.75 / 10.7
    return np.maximum(0, (jinc(x) - hole**2 * jinc(hole * x)) / (1 - hole**2)) ** 2


def mosaic(ms: str, ours: str, theirs: str, wsclean: list[str]) -> tuple[Run, float]:
    """Returns WSClean's cost for all pointings, and how far their linear mosaic is from visage's."""
    header = fits.getheader(f"{ours}-dirty.fits")
    centre = SkyCoord(header["CRVAL1"], header["CRVAL2"], unit="deg")
    north, west = (np.indices((MOSAIC_SIZE, MOSAIC_SIZE)) - MOSAIC_SIZE // 2) * np.radians(MOSAIC_CELL / 3600)
    flags = f"-size {MOSAIC_SIZE} {MOSAIC_SIZE} -scale {MOSAIC_CELL}asec -weight natural -no-small-inversion"
    runs, weighted, squares = [], 0.0, 0.0
    for field, (direction,) in enumerate(table(f"{ms}/FIELD", ack=False).getcol("PHASE_DIR")):
        runs.append(run(wsclean + f"{flags} -field {field} -shift {centre.to_string('hmsdms', precision=7).replace('+', '')}".split() + [ms]))
        east, up = (angle.rad for angle in centre.spherical_offsets_to(SkyCoord(*(direction * units.rad))))
        gain = airy(np.hypot(west + east, north - up), header["CRVAL3"])
        weight = fits.getval(f"{theirs}-dirty.fits", "WSCIMGWG")
        weighted, squares = weighted + weight * gain * pixels(theirs, "dirty"), squares + weight * gain**2
    response = pixels(ours, "beam")
    inside = response > 0.2
    linear = weighted[inside] / squares[inside]
    difference = np.abs(pixels(ours, "dirty")[inside] / response[inside] - linear).max() / linear.max()
    return Run(sum(r.seconds for r in runs), sum(r.cpu_seconds for r in runs), max(r.megabytes for r in runs)), difference


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("observation", help="prefix of the .ms file")
    parser.add_argument("antennae", help="archive of the mosaic's Measurement Set")
    parser.add_argument("--jobs", nargs="*", choices=JOBS, default=list(JOBS), help="besides the mosaic")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--threads", type=int, default=CORES)
    args = parser.parse_args()
    print(f"{args.threads} threads, medians of {args.runs} runs.\n")
    print("| Job | visage, s | WSClean, s | Speed-up | In CPU time | Largest difference, of the peak |")
    print("|---|---|---|---|---|---|")
    failed = False

    def report(job: str, mine: Run, peer: Run, difference: float | None, allowed: float | None) -> None:
        nonlocal failed
        failed |= allowed is not None and not difference <= allowed
        print(
            f"| {job} | {mine.seconds:.2f} | {peer.seconds:.2f} | {peer.seconds / mine.seconds:.1f}× "
            f"| {peer.cpu_seconds / mine.cpu_seconds:.1f}× | {'' if allowed is None else f'{100 * difference:.2f}%'} |",
            flush=True,
        )

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = f"{folder}/visage", f"{folder}/wsclean"
        visage = [args.visage, "image", "-o", ours, "--overwrite", "--threads", str(args.threads)]
        wsclean = wsclean_command(theirs, folder, args.threads)
        ms = f"{args.observation}.ms"
        for job in args.jobs:
            method, our_flags, their_flags, allowed = JOBS[job]
            commands = (
                visage + f"--size {SIZE} --cell 1arcsec --weight natural {method[0]} {our_flags}".split() + [ms],
                wsclean + f"-size {SIZE} {SIZE} -scale 1asec -weight natural {method[1]} {their_flags}".split() + [ms],
            )
            mine, peer = (median([run(command) for _ in range(args.runs)]) for command in commands)
            product = "dirty" if method is DIRTY else "image"
            reference = pixels(theirs, product)
            report(f"{job}, {product}", mine, peer, np.abs(pixels(ours, product) - reference).max() / reference.max(), allowed)

        run(["tar", "-xzf", args.antennae, "-C", folder])
        ms = f"{folder}/{Path(args.antennae).name.removesuffix('.tar.gz')}"
        with table(ms, readonly=False, ack=False) as rows:  # WSClean combines unequal hands in another way
            weights = rows.getcol("WEIGHT_SPECTRUM")
            rows.putcol("WEIGHT_SPECTRUM", np.repeat(weights.min(axis=2, keepdims=True), 2, axis=2))
        flags = f"--size {MOSAIC_SIZE} --cell {MOSAIC_CELL}arcsec --weight natural --method dirty".split()
        mine = median([run(visage + flags + [ms]) for _ in range(args.runs)])
        report("mosaic of the Antennae, dirty", mine, *mosaic(ms, ours, theirs, wsclean), 0.002)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
