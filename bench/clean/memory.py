#!/usr/bin/env python3
"""Image within a memory budget: an observation, and one ten times as large.

Prints Markdown. OBS is from make_observation.py, and LONG from bench/lengthen:

    python3 bench/clean/memory.py OBS --long LONG.uvfits --visage ./visage

Exits with 1 if a run exceeds its budget, or if cached data give other pixels than data in memory.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from astropy.io import fits

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import METHODS, Run, arguments, rms, run  # noqa: E402

PRODUCTS = ["dirty", "psf", "model", "residual", "image"]


def same_pixels(first: str, second: str) -> bool:
    return all(np.array_equal(*(fits.getdata(f"{prefix}-{name}.fits") for prefix in (first, second))) for name in PRODUCTS)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("observation")
    parser.add_argument("--long", help="the same sky, observed for longer")
    parser.add_argument("--tight", type=float, default=1100, help="MB in which the images fit, but not OBS beside them")
    parser.add_argument("--budget", type=float, default=2000, help="MB for the longer observation")
    args = parser.parse_args()
    truth = json.loads(Path(f"{args.observation}.json").read_text())
    flags = f"--size {truth['size']} --cell {truth['cell_arcsec']}arcsec {METHODS['hogbom'][0]}".split()

    print(f"Högbom CLEAN at {truth['size']}², one run each.\n")
    print("| Visibilities | `--memory` | Time, s | CPU, s | Time over the first | Peak memory, MB | Residual rms, µJy | Pixels |")
    print("|--:|---|--:|--:|--:|--:|--:|---|")
    runs: list[Run] = []
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        for path, budget in [(f"{args.observation}.uvfits", None), (f"{args.observation}.uvfits", args.tight), (args.long, args.budget)]:
            if not path:
                continue
            prefix, memory = f"{folder}/{len(runs)}", f"{budget:g}MB" if budget else "auto"
            runs.append(took := run([args.visage, "image", path, "-o", prefix, "--memory", memory, *flags]))
            count = json.loads(Path(f"{prefix}-summary.json").read_text())["data"]["visibilities"]["usable"]
            pixels = "" if len(runs) != 2 else "identical" if same_pixels(f"{folder}/0", prefix) else "DIFFERENT"
            failed |= pixels == "DIFFERENT" or took.megabytes > (budget or np.inf)
            print(
                f"| {count / 1e6:.0f} M | {memory} | {took.seconds:.1f} | {took.cpu_seconds:.1f} | {took.seconds / runs[0].seconds:.1f}× "
                f"| {took.megabytes:.0f} | {1e6 * rms(prefix, 'residual'):.2f} | {pixels} |",
                flush=True,
            )
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
