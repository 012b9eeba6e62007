"""Write sets.tar.gz: one small observation as Measurement Sets in the forms that users have.

Needs python-casacore. Run it in this folder.

Five stations see a source of 2 Jy at l = 0.036 and m = 0.016, so far out that its w-phase is
several radians. Each of 4 times has 10 baselines, and every other one is stored as (j, i).
"""

import tarfile
import tempfile
from pathlib import Path

import numpy as np
from casacore import tables

C = 299792458.0
SOURCE = np.array([0.036, 0.016, np.sqrt(1 - 0.036**2 - 0.016**2) - 1])
WINDOWS = [np.array([1.0e9, 1.1e9, 1.2e9]), np.array([1.5e9, 1.4e9])]
PRODUCTS = [[8, 5], [9, 12, 10, 11]]  # LL RR, and XX YY XY YX
SUBTABLES = ["ANTENNA", "FIELD", "SPECTRAL_WINDOW", "POLARIZATION", "DATA_DESCRIPTION", "OBSERVATION"]


def add_rows(path: Path, records: list[dict]) -> None:
    with tables.table(str(path), readonly=False, ack=False) as table:
        table.addrows(len(records))
        for row, record in enumerate(records):
            for column, value in record.items():
                table.putcell(column, row, value)


def observe(windows: int) -> list[dict]:
    """The rows, whose windows alternate. Cross-hands hold 50 Jy, and all weights are 1."""
    rng, rows = np.random.default_rng(1), []
    for time in range(4):
        for baseline, pair in enumerate(zip(*np.triu_indices(5, 1))):
            uvw = rng.uniform(-1, 1, 3) * [20, 20, 200]
            first, second = pair[:: 1 if baseline % 2 else -1]
            for window in range(windows):
                data = np.full((len(WINDOWS[window]), len(PRODUCTS[window])), 50, np.complex64)
                data[:, :2] = 2 * np.exp(2j * np.pi * (uvw @ SOURCE) * WINDOWS[window] / C)[:, None] * [1.25, 0.75]
                rows.append({
                    "ANTENNA1": int(first), "ANTENNA2": int(second), "TIME": 86400 * (60000 + time / 8), "UVW": uvw,
                    "DATA_DESC_ID": window, "FIELD_ID": 0, "DATA": data, "FLAG": np.zeros(data.shape, bool), "FLAG_ROW": False,
                    "WEIGHT": np.ones(data.shape[1], np.float32),
                })  # fmt: skip
    return rows


def write(path: Path, rows: list[dict], managers: list[tuple], shape: tuple[int, ...] = ()) -> None:
    """Managers are a type, a tile shape and columns. StandardStMan keeps the other columns."""
    kinds = {"DATA": 0j, "CORRECTED_DATA": 0j, "MODEL_DATA": 0j, "FLAG": False, "WEIGHT_SPECTRUM": 0.0}
    names = {name for row in rows for name in row} | {name for *_, columns in managers for name in columns}
    description = tables.maketabdesc([
        tables.makearrcoldesc(name, zero, ndim=2, shape=list(shape), valuetype={complex: "complex", float: "float"}.get(type(zero), ""))
        for name, zero in kinds.items() if name in names
    ])  # fmt: skip
    info = {
        f"*{i + 1}": {"TYPE": kind, "NAME": columns[0], "SPEC": {"DEFAULTTILESHAPE": np.int32(tile)} if tile else {"BUCKETSIZE": 1000}, "COLUMNS": columns}
        for i, (kind, tile, columns) in enumerate(managers)
    }  # fmt: skip
    tables.default_ms(str(path), description, info).close()
    add_rows(path, rows)
    for name, records in {
        "ANTENNA": [{"NAME": f"Station {i} of five", "POSITION": np.array([6e6, i, 1e6]), "DISH_DIAMETER": 12.0} for i in range(5)],
        "FIELD": [{"NAME": name, "PHASE_DIR": np.array([[-1.0, dec]])} for name, dec in [("target", 0.5), ("old", -0.25), ("sun", 0.1)]],
        "SPECTRAL_WINDOW": [{"CHAN_FREQ": f, "CHAN_WIDTH": np.gradient(f), "NUM_CHAN": len(f), "MEAS_FREQ_REF": frame} for f, frame in zip(WINDOWS, [5, 1])],
        "POLARIZATION": [{"CORR_TYPE": np.int32(p), "NUM_CORR": len(p)} for p in PRODUCTS],
        "DATA_DESCRIPTION": [{"SPECTRAL_WINDOW_ID": i, "POLARIZATION_ID": i} for i in range(2)],
        "OBSERVATION": [{"TELESCOPE_NAME": "ALMA"}],
    }.items():  # fmt: skip
        add_rows(path / name, records)


def write_calibrated(path: Path) -> None:
    """As CASA leaves it, with three fields, some flags, and DATA turned by 90 degrees."""
    rows = observe(2)
    for i, row in enumerate(rows):
        row["CORRECTED_DATA"], row["DATA"] = row["DATA"], row["DATA"] * 1j
        row["FIELD_ID"] = 0 if i < 60 else 1 if i < 78 else 2
        if row["DATA_DESC_ID"] == 1 and i > 20:
            row["WEIGHT_SPECTRUM"] = np.float32([[3, 3, np.inf, np.inf], [5, 5, 0, 0]])
    rows[0]["FLAG_ROW"], rows[0]["CORRECTED_DATA"][:] = True, 1e6
    rows[2]["FLAG"][1], rows[2]["CORRECTED_DATA"][1] = True, np.nan
    rows[4]["CORRECTED_DATA"][2] = np.inf
    rows[6]["FLAG"][0, 0], rows[6]["CORRECTED_DATA"][0] = True, rows[6]["CORRECTED_DATA"][0].mean()
    rows[8]["ANTENNA2"] = rows[8]["ANTENNA1"]
    rows[10]["ANTENNA2"] = 7
    cubes = ["DATA", "CORRECTED_DATA", "MODEL_DATA", "FLAG", "WEIGHT_SPECTRUM"]
    write(path, rows, [
        ("IncrementalStMan", None, ["TIME", "FIELD_ID", "FLAG_ROW"]), ("TiledColumnStMan", [3, 16], ["UVW"]),
        ("TiledShapeStMan", [4, 16], ["WEIGHT"]), *(("TiledShapeStMan", [2, 2, 7], [name]) for name in cubes),
    ])  # fmt: skip
    with tables.table(str(path / "FIELD"), readonly=False, ack=False) as fields:
        fields.addcols(tables.makescacoldesc("PhaseDir_Ref", 0))
        fields.putcol("PhaseDir_Ref", np.int32([21, 4, 40]))
        frames = {"TabRefTypes": ["B1950", "SUN", "ICRS"], "TabRefCodes": np.uint32([4, 40, 21])}
        fields.putcolkeyword("PHASE_DIR", "MEASINFO", {"type": "direction", "VarRefCol": "PhaseDir_Ref", **frames})
    tables.default_ms_subtable("SOURCE", str(path / "SOURCE"), tables.complete_ms_desc("SOURCE")).close()
    lines = [{"SPECTRAL_WINDOW_ID": window, "REST_FREQUENCY": np.array([rest])} for window, rest in [(-1, 1.15e9), (1, 1.42e9)]]
    add_rows(path / "SOURCE", [*lines, {"SPECTRAL_WINDOW_ID": 0}])


def write_moving(path: Path) -> None:
    """One field follows an ephemeris, one a polynomial, and one gives its frame as text."""
    rows = observe(1)[:3]
    write(path, [{**row, "FIELD_ID": field} for field, row in enumerate(rows)], [])
    with tables.table(str(path / "FIELD"), readonly=False, ack=False) as fields:
        fields.addcols(tables.maketabdesc([tables.makescacoldesc("EPHEMERIS_ID", 0), tables.makescacoldesc("Frame", "")]))
        fields.putcol("EPHEMERIS_ID", np.int32([0, -1, -1]))
        fields.putcol("Frame", ["J2000", "J2000", "ICRS"])
        fields.putcolkeyword("PHASE_DIR", "MEASINFO", {"type": "direction", "VarRefCol": "Frame"})
        fields.putcell("PHASE_DIR", 1, np.array([[1.0, 0.5], [1e-8, 0.0]]))
    tables.table(str(path / "FIELD" / "EPHEM0_Titan.tab"), tables.maketabdesc([tables.makescacoldesc("MJD", 0.0)]), ack=False).close()


def write_all(root: Path) -> None:
    write(root / "standard.ms", observe(2), [])
    write_calibrated(root / "calibrated.ms")
    write_moving(root / "moving.ms")
    tiled = [("TiledColumnStMan", [2, 3, 16], [name]) for name in ("DATA", "FLAG")]
    write(root / "tiled.ms", observe(1), [*tiled, ("IncrementalStMan", None, ["WEIGHT", "TIME"])], (3, 2))
    with tables.table(str(root / "tiled.ms"), ack=False) as table:
        table.copy(str(root / "big-endian.ms"), deep=True, valuecopy=True, endian="big").close()
        table.query("ANTENNA1 == 1", name=str(root / "reference.ms")).close()
        table.copy(str(root / "dysco.ms"), deep=True).close()
    with tables.table([str(root / "tiled.ms"), str(root / "big-endian.ms")], ack=False) as parts:
        parts.rename(str(root / "multi.ms"))
    (root / "multi.ms" / "table.info").unlink()  # it lists the paths of the parts
    with tables.table(str(root / "dysco.ms"), readonly=False, ack=False) as table:
        spec = {"dataBitCount": 10, "weightBitCount": 12, "distribution": "Gaussian", "normalization": "AF", "studentTNu": 0.0, "distributionTruncation": 2.5}
        column = tables.makearrcoldesc("CORRECTED_DATA", 0j, shape=[3, 2], options=5, valuetype="complex")
        table.addcols(column, {"TYPE": "DyscoStMan", "NAME": "dysco", "SPEC": spec})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, tarfile.open("sets.tar.gz", "w:gz") as archive:
        write_all(Path(folder))

        def wanted(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
            """Leave out the subtables that nothing reads."""
            unread = entry.isdir() and entry.name.count("/") == 2 and Path(entry.name).name not in [*SUBTABLES, "SOURCE"]
            entry.uid, entry.gid, entry.uname, entry.gname, entry.mtime = 0, 0, "", "", 0
            return None if unread else entry

        archive.add(folder, "sets", filter=wanted)


if __name__ == "__main__":
    main()
