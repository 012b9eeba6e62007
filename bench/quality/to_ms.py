"""Copy visage's simulated Stokes I UVFITS into a Measurement Set: to_ms.py IN.uvfits OUT.ms"""

import sys

import numpy as np
from astropy.io import fits
from casacore import tables

SPEED_OF_LIGHT = 299792458.0
RR, LL, TOPOCENTRIC = 5, 8, 5  # casacore's codes


def fill(path: str, **columns: object) -> None:
    """Appends rows to a table. Each column is a sequence with a value for each row."""
    values = {name: np.asarray(column) for name, column in columns.items()}
    with tables.table(path, readonly=False, ack=False) as table:
        table.addrows(len(next(iter(values.values()))))
        for name, column in values.items():
            table.putcol(name, column.tolist() if column.dtype.kind == "U" else column)


def main(source: str, target: str) -> None:
    with fits.open(source, memmap=False) as file:
        header, groups, stations = file[0].header, file[0].data, file["AIPS AN"].data
    axis = {header[f"CTYPE{n}"]: n for n in range(2, header["NAXIS"] + 1)}
    n = axis["FREQ"]
    channels, width = header[f"NAXIS{n}"], header[f"CDELT{n}"]
    frequencies = header[f"CRVAL{n}"] + width * (np.arange(channels) + 1 - header[f"CRPIX{n}"])
    centre = np.radians([[[header[f"CRVAL{axis[name]}"] for name in ("RA", "DEC")]]])

    # Two equal hands of half the weight average to the same Stokes I.
    hands = groups.data.reshape(len(groups), channels, 1, 3).astype(np.float32).repeat(2, axis=2)
    weights = hands[..., 2] / 2
    seconds = (groups.par("DATE") - 2400000.5) * 86400
    first, second = np.divmod(groups.par("BASELINE").astype(np.int32), 256)
    shape = [channels, 2]
    extra = [tables.makearrcoldesc("DATA", 0j, valuetype="complex", shape=shape), tables.makearrcoldesc("FLAG", False, shape=shape)]
    tables.default_ms(target, tables.maketabdesc(extra)).close()
    fill(
        target, TIME=seconds, TIME_CENTROID=seconds, ANTENNA1=first - 1, ANTENNA2=second - 1,
        UVW=SPEED_OF_LIGHT * np.column_stack([groups.par(i).astype(float) for i in range(3)]),
        DATA=hands[..., 0] + 1j * hands[..., 1], FLAG=weights <= 0, WEIGHT=weights[:, 0], SIGMA=weights[:, 0] ** -0.5,
    )  # fmt: skip
    fill(f"{target}/ANTENNA", NAME=[str(name) for name in stations["ANNAME"]], POSITION=stations["STABXYZ"].astype(float))
    fill(f"{target}/FIELD", PHASE_DIR=centre, DELAY_DIR=centre, REFERENCE_DIR=centre)
    fill(
        f"{target}/SPECTRAL_WINDOW", NUM_CHAN=[channels], CHAN_FREQ=[frequencies], CHAN_WIDTH=[np.full(channels, width)],
        REF_FREQUENCY=frequencies[:1], TOTAL_BANDWIDTH=[channels * width], MEAS_FREQ_REF=[TOPOCENTRIC],
    )  # fmt: skip
    fill(f"{target}/POLARIZATION", NUM_CORR=[2], CORR_TYPE=[[RR, LL]], CORR_PRODUCT=[[[0, 0], [1, 1]]])
    fill(f"{target}/DATA_DESCRIPTION", SPECTRAL_WINDOW_ID=[0], POLARIZATION_ID=[0])
    fill(f"{target}/OBSERVATION", TELESCOPE_NAME=[header["TELESCOP"]], TIME_RANGE=[[seconds.min(), seconds.max()]])


if __name__ == "__main__":
    main(*sys.argv[1:])
