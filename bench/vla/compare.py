#!/usr/bin/env python3
"""Time cubes, wide-band and polarised imaging in visage and WSClean, and check both against the true sky.

Prints Markdown. Needs numpy, astropy, python-casacore and wsclean:

    go build -o visage ./cmd/visage
    python3 bench/vla/compare.py FOLDER --visage ./visage

FOLDER keeps the observations of observe.py, and the images. Exits with 1 if visage misses
a flux by over 2%, a spectral index by over 0.05 or an angle by over 1°.
"""

import argparse
import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent))
import observe  # noqa: E402
from harness import CORES, arguments, pixel_of, run, wsclean_command  # noqa: E402
from observe import ARCSEC, LINE, WIDE, Observation, Source  # noqa: E402

LIMITS = {"flux": 2.0, "index": 0.05, "angle": 1.0}
UNITS = {"flux": "{:.2f}%", "index": "{:.3f}", "angle": "{:.2f}°"}
# A channel or a Stokes parameter is judged where it has this share of the source's peak flux.
JUDGED = 0.1


@dataclass
class Plane:
    stokes: int  # 0 to 3 for I, Q, U and V
    freq: float
    beam: np.ndarray  # major and minor FWHM in arcsec, and position angle in degrees
    pixels: np.ndarray
    wcs: WCS

    def locate(self, source: Source) -> np.ndarray:
        return pixel_of(vars(source), self.wcs, observe.DEC)

    def at(self, source: Source) -> float:
        x, y = np.rint(self.locate(source)).astype(int)
        return float(self.pixels[y, x])

    def flux(self, source: Source, radius: float = 0.0) -> float:
        """From the peak of a source that lies on a pixel, or else the sum within a radius in arcsec."""
        major, minor, _ = self.beam
        if not radius:
            return self.at(source) * np.sqrt((1 + (source.fwhm / major) ** 2) * (1 + (source.fwhm / minor) ** 2))
        cell, (x, y) = self.wcs.wcs.cdelt[1] * 3600, self.locate(source)
        rows, columns = np.indices(self.pixels.shape)
        return self.pixels[np.hypot(columns - x, rows - y) * cell < radius].sum() * cell**2 / (np.pi * major * minor / np.log(16))


def planes(*paths: Path) -> list[Plane]:
    """Takes each plane's Stokes parameter and frequency from the header, so that a wrong one shows."""
    found = []
    for path in paths:
        with fits.open(path, memmap=False) as file:
            header, data, wcs = file[0].header, file[0].data, WCS(file[0].header, fix=False)
            spectral = wcs.spectral
            spectral.wcs.sptr("FREQ")
            for p, c in np.ndindex(data.shape[:2]):
                row = header if "BMAJ" in header else file["BEAMS"].data[p * data.shape[1] + c]
                scale = 3600 if row is header else 1
                beam = np.array([row["BMAJ"] * scale, row["BMIN"] * scale, row["BPA"]])
                stokes = int(header["CRVAL4"] + p * header["CDELT4"]) - 1
                found.append(Plane(stokes, float(spectral.wcs_pix2world([c], 0)[0][0]), beam, data[p, c], wcs.celestial))
    return sorted(found, key=lambda plane: (plane.stokes, plane.freq))


def worst(found: np.ndarray, true: np.ndarray) -> float:
    judged = np.abs(true) > JUDGED * np.abs(true).max()
    return float(100 * np.abs(found[judged] / true[judged] - 1).max())


def angle_error(q: float, u: float, source: Source) -> float:
    return abs((np.degrees(np.arctan2(u, q)) / 2 - source.angle + 90) % 180 - 90)


def check_line(found: list[Plane], continuum: bool = True) -> dict[str, float]:
    """The galaxy's and the maser's flux in each channel of the line, and the continuum sources'."""
    by_stokes = [[plane for plane in found if plane.stokes == s] for s in range(4)]
    freq = np.array([plane.freq for plane in by_stokes[0]])
    *clouds, maser, bright, faint = LINE.sky
    errors = [worst(np.array([p.flux(Source(0, 0, 0), 150) for p in by_stokes[0]]), sum(c.stokes(freq)[0] for c in clouds))]
    for source in [maser, bright, faint] if continuum else [maser]:
        errors.append(worst(np.array([p.flux(source) for p in by_stokes[0]]), source.stokes(freq)[0]))
    if not by_stokes[3]:
        return {"flux": max(errors)}
    errors.append(worst(np.array([p.flux(maser) for p in by_stokes[3]]), maser.stokes(freq)[3]))
    peak = int(np.argmax(maser.stokes(freq)[0]))
    return {"flux": max(errors), "angle": angle_error(by_stokes[1][peak].at(maser), by_stokes[2][peak].at(maser), maser)}


def check_polarisation(found: list[Plane]) -> dict[str, float]:
    i, q, u, v = found
    shares = [(np.hypot(q.flux(s), u.flux(s)) / i.flux(s), s.linear) for s in WIDE.sky]
    shares += [(v.flux(s) / i.flux(s), s.circular) for s in WIDE.sky if s.circular]
    return {"flux": max(100 * abs(a / b - 1) for a, b in shares), "angle": max(angle_error(q.at(s), u.at(s), s) for s in WIDE.sky)}


def check_subbands(found: list[Plane]) -> dict[str, float]:
    freq, flux, index = np.array([plane.freq for plane in found]), [], []
    for source in WIDE.sky:
        spectrum = np.array([plane.flux(source) for plane in found])
        flux.append(worst(spectrum, source.stokes(WIDE.freq)[0].reshape(len(found), -1).mean(axis=1)))
        index.append(abs(np.polyfit(np.log(freq), np.log(spectrum), 1)[0] - source.index))
    return {"flux": max(flux), "index": max(index)}


def check_list(path: Path) -> dict[str, float]:
    """The components' flux and index around each source, at the middle of the band."""
    rows = re.findall(r",(\d+):(\d+):([\d.]+),\+?(\d+)\.(\d+)\.([\d.]+),([^,]+),\[(.*)\],false,([^,]+)", path.read_text())
    numbers = np.array([[float(text) for text in row[:6]] for row in rows]).reshape(-1, 2, 3) @ [1, 1 / 60, 1 / 3600]
    ra, dec = np.radians(15 * numbers[:, 0]) - observe.RA, np.radians(numbers[:, 1])
    east = np.cos(dec) * np.sin(ra) / ARCSEC
    north = (np.sin(dec) * np.cos(observe.DEC) - np.cos(dec) * np.sin(observe.DEC) * np.cos(ra)) / ARCSEC
    terms, reference = np.array([[float(row[6]), *map(float, row[7].split(","))] for row in rows]), float(rows[0][8])
    flux, index = [], []
    for source in WIDE.sky:
        total = terms[np.hypot(east - source.east, north - source.north) < 10 + 1.5 * source.fwhm].sum(axis=0)
        spectrum = np.polynomial.polynomial.polyval(WIDE.freq / reference - 1, total)
        flux.append(100 * abs(spectrum.sum() / source.stokes(WIDE.freq)[0].sum() - 1))
        index.append(abs(np.polyfit(np.log(WIDE.freq), np.log(spectrum), 1)[0] - source.index))
    return {"flux": max(flux), "index": max(index)}


def ours(prefix: Path, product: str = "image") -> list[Plane]:
    return planes(Path(f"{prefix}-{product}.fits"))


def theirs(prefix: Path) -> list[Plane]:
    return planes(*(path for path in prefix.parent.glob(f"{prefix.name}-*image.fits") if "MFS" not in path.name))


def our_wide(prefix: Path) -> dict[str, float]:
    index = ours(prefix, "spectral-index")[0]
    return check_subbands(ours(prefix, "subband-image")) | {"index": max(abs(index.at(s) - s.index) for s in WIDE.sky)}


def our_polarisation(prefix: Path) -> dict[str, float]:
    angle = ours(prefix, "polarisation-angle")[0]
    return check_polarisation(ours(prefix)) | {"angle": max(abs(angle.at(s) - s.angle) for s in WIDE.sky)}


Check = Callable[[Path], dict[str, float]]


@dataclass
class Job:
    data: str
    our_flags: str
    our_check: Check
    their_flags: str = ""  # empty if WSClean lacks the feature
    their_check: Check | None = None


CUBE = "--channels-out all --rest-frequency 1420.405752MHz"
JOIN = "-channels-out 8 -join-channels"
LIST = f"{JOIN} -fit-spectral-pol 4 -save-source-list"
JOBS = {
    "cube": Job("line", CUBE, lambda p: check_line(ours(p)), "-channels-out 32", lambda p: check_line(theirs(p))),
    "common-beam": Job("line", f"{CUBE} --common-beam --continuum-channels 0-3,28-31", lambda p: check_line(ours(p), continuum=False)),
    "iquv-cube": Job("line", f"{CUBE} --stokes IQUV --channels 8-15", lambda p: check_line(ours(p)),
                     "-channels-out 8 -channel-range 8 16 -pol IQUV", lambda p: check_line(theirs(p))),
    "circular": Job("wide", "--stokes IQUV", our_polarisation, "-pol IQUV", lambda p: check_polarisation(theirs(p))),
    "linear": Job("linear", "--stokes IQUV", our_polarisation, "-pol IQUV", lambda p: check_polarisation(theirs(p))),
    "wide-band": Job("wide", f" {JOIN}".replace(" -", " --"), our_wide, JOIN, lambda p: check_subbands(theirs(p))),
    "components": Job("wide", f" {LIST}".replace(" -", " --"), lambda p: check_list(Path(f"{p}-sources.txt")),
                      LIST, lambda p: check_list(Path(f"{p}-sources.txt"))),
}  # fmt: skip


def commands(args: argparse.Namespace, job: Job, name: str, observation: Observation) -> tuple[list[str], list[str]]:
    size, cell, data = observation.size, observation.cell, str(args.folder / f"{job.data}.ms")
    shared = " -niter 1000000 -gain 0.1 -mgain 0.8 -auto-threshold 1 -auto-mask 4"
    visage = f"--overwrite --threads {args.threads} --size {size} --cell {cell}arcsec --weight briggs --robust 0 --method multiscale"
    wsclean = f"-size {size} {size} -scale {cell}asec -weight briggs 0 -multiscale"
    return (
        [args.visage, "image", data, "-o", str(args.folder / name / "visage"), *f"{visage}{shared.replace(' -', ' --')} {job.our_flags}".split()],
        [*wsclean_command(args.folder / name / "wsclean", args.folder, args.threads), *f"{wsclean}{shared} {job.their_flags}".split(), data],
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--threads", type=int, default=CORES)
    parser.add_argument("--alone", action="store_true", help="leave WSClean out")
    args = parser.parse_args()
    warnings.simplefilter("ignore", fits.verify.VerifyWarning)

    print(f"Multi-scale CLEAN, Briggs 0, {args.threads} threads. Errors are the worst over the sources and channels.\n")
    print("| Job | Program | Time, s | CPU, s | Speed-up | By CPU | Flux | Index | Angle |")
    print("|---|---|---|---|---|---|---|---|---|")
    failed = False
    for name in args.jobs:
        job, peer = JOBS[name], None
        (args.folder / name).mkdir(parents=True, exist_ok=True)
        if not (path := args.folder / f"{job.data}.ms").exists():
            observe.write(path, *observe.SETS[job.data], times=60)
        visage, wsclean = commands(args, job, name, observe.SETS[job.data][0])
        for program, command, check in [("WSClean", wsclean, None if args.alone else job.their_check), ("visage", visage, job.our_check)]:
            if check is None:
                continue
            took = run(command)
            errors = check(args.folder / name / program.lower())
            ratios = f"{peer.seconds / took.seconds:.1f}× | {peer.cpu_seconds / took.cpu_seconds:.1f}×" if peer else " | "
            cells = " | ".join(UNITS[key].format(errors[key]) if key in errors else "" for key in LIMITS)
            print(f"| {name} | {program} | {took.seconds:.2f} | {took.cpu_seconds:.2f} | {ratios} | {cells} |", flush=True)
            failed |= program == "visage" and not all(error <= LIMITS[key] for key, error in errors.items())
            peer = took
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
