"""Print what python-casacore reads from the tables under a folder.

Each line has a table, a column, its number of values, and their CRC-32 as little-endian bytes.
"""

import contextlib
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from casacore.tables import table

TYPES = {"boolean": "?", "int": "<i4", "float": "<f4", "double": "<f8", "complex": "<c8"}
MAX_TEXT = 256


def cells(rows: table, name: str) -> list:
    # getcol corrupts memory where cells differ in shape.
    with contextlib.suppress(RuntimeError):  # some have no value
        if rows.isscalarcol(name) or len(set(rows.getcolshapestring(name))) == 1:
            return [rows.getcol(name)]
    return [rows.getcell(name, row) for row in range(rows.nrows()) if rows.iscelldefined(name, row)]


def digest(path: Path) -> Iterator[tuple[str, int, int]]:
    with table(str(path), ack=False, lockoptions="usernoread") as rows:
        for name in rows.colnames() if rows.nrows() else []:
            kind = rows.coldatatype(name)
            if kind == "string" and rows.isscalarcol(name):
                yield name, rows.nrows(), zlib.crc32(b"".join(s.encode()[:MAX_TEXT] + b"\0" for s in rows.getcol(name)))
            elif kind in TYPES and name != "FLAG_CATEGORY":
                parts = [np.asarray(cell, TYPES[kind]) for cell in cells(rows, name)]
                yield name, sum(part.size for part in parts), zlib.crc32(b"".join(part.tobytes() for part in parts))


def lines(folder: Path) -> Iterator[str]:
    for description in sorted(folder.rglob("table.dat")):
        for name, count, crc in digest(description.parent):
            yield f"{description.parent.relative_to(folder)} {name} {count} {crc}\n"


if __name__ == "__main__":
    sys.stdout.writelines(lines(Path(sys.argv[1])))
