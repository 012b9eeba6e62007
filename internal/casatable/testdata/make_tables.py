"""Write tables.tar.gz: each storage manager and type in both byte orders, and their digest.

Needs python-casacore. Run it in this folder.
"""

import tarfile
import tempfile
from pathlib import Path

import numpy as np
from casacore import tables

import digest

ROWS = 70
KINDS = {"boolean": False, "int": 0, "float": 0.0, "double": 0.0, "complex": 0j}
DIRECT, FIXED_SHAPE = 1, 4


def value(kind: str, shape: tuple[int, ...], seed: int) -> np.ndarray:
    numbers = np.random.default_rng(seed).integers(-99, 99, shape)
    if kind == "boolean":
        return np.asarray(numbers > 0)
    return np.asarray(numbers + 1j * (numbers // 3) if kind == "complex" else numbers).astype(digest.TYPES[kind])


def varying_shape(row: int) -> tuple[int, ...] | None:
    return None if row % 11 == 7 or row > 66 else [(3, 2), (5, 3), (1, 1)][row // 4 % 3]


def write(path: Path, endian: str) -> None:
    columns, managers, shapes = [], [], {}

    def manager(kind: str, spec: dict, forms: dict[str, tuple], kinds: list[str], options: int = 0) -> list[str]:
        names = []
        for form, shape in forms.items():
            for element in kinds:
                names.append(name := f"{kind}{len(managers)}_{form}_{element}")
                shapes[name] = (element, shape)
                if shape == ():
                    columns.append(tables.makescacoldesc(name, KINDS[element], valuetype=element))
                else:
                    fixed = {"shape": list(shape), "options": options | FIXED_SHAPE} if shape else {"ndim": 2}
                    columns.append(tables.makearrcoldesc(name, KINDS[element], valuetype=element, **fixed))
        managers.append({"TYPE": f"{kind}StMan", "NAME": f"group{len(managers)}", "SPEC": spec, "COLUMNS": names})
        return names

    every = list(KINDS)
    for kind, size in ("Standard", 400), ("Incremental", 1000):
        names = manager(kind, {"BUCKETSIZE": size}, {"scalar": (), "direct": (3,), "varying": None}, every, DIRECT)
        for form, length in ("text", 0), ("short", 12):
            columns.append(tables.makescacoldesc(f"{kind}_{form}", "", maxlen=length))
            names.append(f"{kind}_{form}")
    manager("Standard", {"BUCKETSIZE": 128}, {"indirect": (2, 3)}, ["boolean", "double"])  # its index fills several buckets
    manager("TiledColumn", {"DEFAULTTILESHAPE": np.int32([3, 5, 9])}, {"shared": (5, 3)}, every)
    manager("TiledColumn", {"DEFAULTTILESHAPE": np.int32([2, 2, 3, 4])}, {"cut": (4, 5, 3)}, ["boolean", "int"])
    manager("TiledShape", {"DEFAULTTILESHAPE": np.int32([3, 2, 5])}, {"varying": None}, ["boolean", "complex"])
    manager("TiledCell", {"DEFAULTTILESHAPE": np.int32([2, 2])}, {"varying": None}, ["float"])
    info = {f"*{i + 1}": entry for i, entry in enumerate(managers)}
    with tables.table(str(path), tables.maketabdesc(columns), ROWS, endian=endian, dminfo=info, ack=False) as table:
        # Added later, it has an index of its own.
        table.addcols(tables.makescacoldesc("late", 0))
        shapes["late"] = ("int", ())
        for row in range(ROWS):
            for seed, (name, (element, shape)) in enumerate(shapes.items()):
                if name.startswith("Incremental") and shape is None:
                    shape = varying_shape(row) or (2, 2)
                if (shape := varying_shape(row) if shape is None else shape) is not None:
                    cell = value(element, shape, 100 * seed + (row // 4 if name.startswith("Incremental") else row))
                    table.putcell(name, row, cell if shape else cell.item())
            for kind in "Standard", "Incremental":
                table.putcell(f"{kind}_text", row, f"row {row // 2} " * (row // 2 % 5 * (row // 6)))
                table.putcell(f"{kind}_short", row, "abcdefghijkl"[: row % 13])
        table.putcolkeyword("late", "INFO", {"flag": True, "pi": 3.14, "name": "x", "codes": np.int32([4, 5]), "units": ["m", "s"]})


def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
    return entry


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, tarfile.open("tables.tar.gz", "w:gz") as archive:
        root = Path(folder)
        for endian in "little", "big":
            write(root / endian, endian)
        (root / "digest.txt").write_text("".join(digest.lines(root)))
        archive.add(root, "tables", filter=anonymous)


if __name__ == "__main__":
    main()
