#!/usr/bin/env python3
"""Time whole imaging jobs, from file to FITS, in visage and WSClean, and check their images.

Prints Markdown. Needs numpy, astropy, GNU time and wsclean, and an observation of a known sky:

    make_observation.py small OBS
    go build -o visage ./cmd/visage
    python3 bench/clean/compare.py OBS --visage ./visage

Exits with 1 if visage misses a flux by over 1%, or has over 1.1 times WSClean's residual rms.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import CORES, METHODS, Run, arguments, median, pixel_of, rms, run, wsclean_command  # noqa: E402

BRIGHT_JY = 0.05
FWHM_PER_SIGMA = np.sqrt(8 * np.log(2))


def recovery(prefix: str, sky: list[dict[str, float]], dec0: float) -> tuple[float, float]:
    """The worst errors in flux, as a share, and in position, in beams, among the bright points."""
    image, header = fits.getdata(f"{prefix}-image.fits", header=True)
    image, wcs, cell = image.squeeze(), WCS(header, fix=False).celestial, header["CDELT2"]
    angle = np.radians(header["BPA"])
    axes = np.array([[-np.sin(angle), np.cos(angle)], [np.cos(angle), np.sin(angle)]])
    beam = axes.T @ np.diag(np.square(np.array([header["BMAJ"], header["BMIN"]]) / cell / FWHM_PER_SIGMA)) @ axes
    radius = int(np.ceil(header["BMAJ"] / cell))
    centres = [pixel_of(source, wcs, dec0) for source in sky]

    def restored(index: int, pixels: np.ndarray) -> np.ndarray:
        shape = beam + np.eye(2) * (sky[index]["fwhm"] / 3600 / cell / FWHM_PER_SIGMA) ** 2
        offsets = pixels - centres[index]
        exponent = np.sum(offsets @ np.linalg.inv(shape) * offsets, axis=1) / 2
        return sky[index]["flux"] * np.sqrt(np.linalg.det(beam) / np.linalg.det(shape)) * np.exp(-exponent)

    box = np.mgrid[-radius : radius + 1, -radius : radius + 1].reshape(2, -1).T
    worst_flux = worst_position = 0.0
    for index, source in enumerate(sky):
        if source["fwhm"] or source["flux"] < BRIGHT_JY:
            continue
        pixels = box + np.rint(centres[index]).astype(int)
        if pixels.min() < 0 or pixels.max() >= len(image):
            return np.inf, np.inf
        excess = image[pixels[:, 1], pixels[:, 0]] - sum(restored(other, pixels) for other in range(len(sky)))
        shape = restored(index, pixels)
        slopes = (pixels - centres[index]) @ np.linalg.inv(beam) * shape[:, None]
        flux, *shift = np.linalg.lstsq(np.column_stack([shape, slopes]), excess, rcond=None)[0]
        worst_flux = max(worst_flux, abs(flux))
        worst_position = max(worst_position, np.hypot(*shift) * cell / header["BMIN"])
    return worst_flux, worst_position


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("observation", help="prefix of the .uvfits, .ms and .json files")
    parser.add_argument("--jobs", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--matched-only", action="store_true", help="leave out the runs of visage with its own choices")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--threads", type=int, default=CORES)
    args = parser.parse_args()

    truth = json.loads(Path(f"{args.observation}.json").read_text())
    size, cell, sky = truth["size"], truth["cell_arcsec"], truth["sky"]
    dec0 = np.radians(fits.getval(f"{args.observation}.uvfits", "CRVAL7"))
    print(f"{size}² pixels, Briggs 0, {args.threads} threads, medians of {args.runs} runs.\n")
    print("| Job | Program | Time, s | CPU, s | Speed-up | Memory, MB | Residual rms, µJy | Worst flux | Worst position, beams |")
    print("|---|---|---|---|---|---|---|---|---|")
    failed = False

    def report(job: str, program: str, prefix: str, took: Run, peer: Run | None, peer_rms: float) -> None:
        nonlocal failed
        residual, checks = rms(prefix, "dirty" if job == "dirty" else "residual"), " | "
        if job != "dirty":
            flux, position = recovery(prefix, sky, dec0)
            checks = f"{100 * flux:.2f}% | {position:.4f}"
            failed |= program != "WSClean" and not (flux <= 0.01 and position <= 0.05)
        failed |= residual > 1.1 * peer_rms
        speed_up = f"{peer.seconds / took.seconds:.1f}×" if peer else ""
        print(
            f"| {job} | {program} | {took.seconds:.2f} | {took.cpu_seconds:.2f} | {speed_up} "
            f"| {took.megabytes:.0f} | {1e6 * residual:.1f} | {checks} |",
            flush=True,
        )

    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = f"{folder}/visage", f"{folder}/wsclean"
        visage = [args.visage, "image", f"{args.observation}.uvfits", "-o", ours, "--overwrite", "--threads", str(args.threads)]
        matched = f"--size {size} --cell {cell}arcsec --weight briggs --robust 0 --niter 1000000 --gain 0.1 --mgain 0.8".split()
        wsclean = wsclean_command(theirs, folder, args.threads) + f"-size {size} {size} -scale {cell}asec -weight briggs 0".split()
        for job in args.jobs:
            our_flags, their_flags = METHODS[job]
            pairs = [
                (run(visage + matched + our_flags.split()), run(wsclean + their_flags.split() + [f"{args.observation}.ms"]))
                for _ in range(args.runs)
            ]
            mine, peer = (median(list(runs)) for runs in zip(*pairs))
            peer_rms = rms(theirs, "dirty" if job == "dirty" else "residual")
            report(job, "WSClean", theirs, peer, None, peer_rms)
            report(job, "visage", ours, mine, peer, peer_rms)
            if job != "dirty" and not args.matched_only:
                defaults = median([run(visage + ["--method", job]) for _ in range(args.runs)])
                report(job, f"visage, no other flag: {fits.getval(f'{ours}-image.fits', 'NAXIS1')}²", ours, defaults, None, peer_rms)
        if "multiscale" in args.jobs and not args.matched_only:
            # Natural weights give wide scales their highest sidelobes, and so the best chance of false bowls.
            run(visage + f"--size {size} --cell {cell}arcsec --method multiscale --weight natural".split())
            share = fits.getdata(f"{ours}-model.fits").sum(dtype=float) / sum(source["flux"] for source in sky)
            excess = rms(ours, "residual") / truth["natural_rms_jy"]
            print(f"\nWith natural weights, multi-scale finds {100 * share:.1f}% of the flux and leaves {excess:.2f} times the noise.")
            failed |= abs(share - 1) > 0.01 or excess > 1.1
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
