#!/usr/bin/env python3
"""Time visage's commands on two observations by make_observation.py, to show how they grow.

Prints Markdown.

    python3 bench/clean/commands.py TINY SMALL --visage ./visage
"""

import json
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent))
from harness import arguments, run  # noqa: E402

IMAGE = "--size {size} --cell {cell}arcsec"
# Each may use what one before it wrote.
COMMANDS = {
    "`info`": "info {obs}.uvfits",
    "`convert` to UVFITS": "convert {obs}.ms {out}.uvfits",
    "`convert` to a uv-table": "convert {obs}.uvfits {out}.csv",
    "Dirty image from UVFITS": f"image {{obs}}.uvfits -o {{out}} --method dirty {IMAGE}",
    "Dirty image from a Measurement Set": f"image {{obs}}.ms -o {{out}} --method dirty {IMAGE}",
    "Dirty image from a uv-table": f"image {{out}}.csv -o {{out}} --method dirty {IMAGE}",
    "Dirty image of an odd size": "image {obs}.uvfits -o {out} --method dirty --size {odd} --cell {cell}arcsec",
    "Högbom CLEAN on one thread": f"image {{obs}}.uvfits -o {{out}} --method hogbom --threads 1 {IMAGE}",
    "Multi-scale CLEAN, choosing the grid": "image {obs}.uvfits -o {out} --method multiscale",
    "Multi-scale CLEAN": f"image {{obs}}.uvfits -o {{out}} --method multiscale {IMAGE}",
    "`predict`": "predict {out}-model.fits {obs}.uvfits -o {out}-predicted.uvfits",
    "`simulate`": "simulate {out}-model.fits --preset vla-b -o {out}-simulated.uvfits",
    "`compare` two CLEANs": f"compare {{obs}}.uvfits -o {{out}}-compared --methods hogbom,multiscale {IMAGE}",
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("observations", nargs=2)
    args = parser.parse_args()
    truths = [json.loads(Path(f"{name}.json").read_text()) for name in args.observations]
    first, second = (Path(name).name for name in args.observations)
    print(f"| Command | CPU on `{first}`, s | On `{second}` | Growth | Time on `{second}`, s | Memory on `{first}`, MB | On `{second}` |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for title, command in COMMANDS.items():
            took = []
            for i, (name, truth) in enumerate(zip(args.observations, truths)):
                values = {"obs": name, "out": f"{folder}/{i}", "size": truth["size"], "odd": truth["size"] - 3, "cell": truth["cell_arcsec"]}
                words = [word.format(**values) for word in command.split()]
                took.append(run([args.visage, *words, *(["--overwrite"] if words[0] != "info" else [])]))
            few, many = took
            print(
                f"| {title} | {few.cpu_seconds:.2f} | {many.cpu_seconds:.2f} | {many.cpu_seconds / few.cpu_seconds:.1f}× "
                f"| {many.seconds:.2f} | {few.megabytes:.0f} | {many.megabytes:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
