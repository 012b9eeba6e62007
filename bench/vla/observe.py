#!/usr/bin/env python3
"""Write simulated VLA observations of known skies, in full polarisation, as Measurement Sets.

The visibilities are direct sums, and casacore writes the files, so nothing here is shared with
visage. Needs numpy and python-casacore. No primary beam dims the sources.

    observe.py FOLDER      # line.ms, wide.ms, and linear.ms, which is wide.ms with linear feeds
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from casacore import tables

LIGHT = 299792458.0
ARCSEC = np.pi / 648000
HYDROGEN = 1420.405752e6
RA, DEC = np.radians(150.0), np.radians(40.0)
MIDDLE = 1.5e9  # Hz, at which a continuum source has its stated flux


@dataclass
class Source:
    east: float  # arcsec
    north: float
    flux: float  # Jy; of a line, at its peak
    fwhm: float = 0.0  # arcsec
    index: float = 0.0
    linear: float = 0.0  # share of I
    angle: float = 0.0  # of the electric vector, in degrees from north through east
    circular: float = 0.0  # share of I
    velocity: float | None = None  # km/s, by the radio convention; None for a continuum source
    width: float = 25.0  # the line's FWHM, in km/s

    def stokes(self, freq: np.ndarray) -> np.ndarray:
        """I, Q, U and V in Jy, by frequency."""
        total = self.flux * (freq / MIDDLE) ** self.index
        if self.velocity is not None:
            total = self.flux * 0.5 ** ((2 * (velocities(freq) - self.velocity) / self.width) ** 2)
        turn = np.radians(2 * self.angle)
        return np.outer([1, self.linear * np.cos(turn), self.linear * np.sin(turn), self.circular], total)


@dataclass
class Observation:
    arm: float  # metres
    freq: np.ndarray
    sigma: float  # Jy, in each real part of each hand
    size: int  # of an image that holds the sky
    cell: float  # arcsec
    sky: list[Source]


def velocities(freq: np.ndarray) -> np.ndarray:
    return LIGHT / 1e3 * (1 - freq / HYDROGEN)


def galaxy() -> list[Source]:
    """A tilted, rotating disc of hydrogen clouds."""
    clouds = []
    for radius, count in [(30, 6), (60, 12), (90, 16)]:
        for phase in 2 * np.pi * np.arange(count) / count:
            along, across = radius * np.cos(phase), 0.55 * radius * np.sin(phase)
            speed = 80 * np.tanh(radius / 40) * np.cos(phase)
            clouds.append(Source(0.8 * along - 0.6 * across, 0.6 * along + 0.8 * across, 0.12, 30, velocity=1000 + speed))
    return clouds


LINE = Observation(
    arm=1900, freq=HYDROGEN * (1 - 1000e3 / LIGHT) + 50e3 * (np.arange(32) - 15.5), sigma=0.02, size=256, cell=3.0,
    sky=[
        *galaxy(),
        Source(-210, 180, 0.2, linear=0.1, angle=30, circular=0.5, velocity=1040, width=20),  # a maser, for all four Stokes
        Source(240, -150, 0.5, index=-0.7, linear=0.08, angle=-65),
        Source(-150, -240, 0.1, index=-1.0, linear=0.05, angle=10),
    ],
)  # fmt: skip

WIDE = Observation(
    arm=6400, freq=1e9 + 31.25e6 * (np.arange(32) + 0.5), sigma=0.02, size=512, cell=0.8,
    sky=[
        Source(0, 0, 1.0, index=0.3, linear=0.03, angle=80, circular=-0.01),
        Source(40, 24, 0.8, 16, index=-1.2, linear=0.2, angle=-20),
        Source(-44, -28, 0.6, 12, index=-0.9, linear=0.15, angle=55),
        Source(120, -96, 0.3, index=-0.7, linear=0.1, angle=-75, circular=0.05),
        Source(-136, 112, 0.1, index=-2.0, linear=0.3, angle=5),
        Source(-64, 144, 0.05, index=1.5, linear=0.4, angle=-45),
    ],
)  # fmt: skip

# Each hand as a sum of I, Q, U and V, by the IAU's definitions, and casacore's codes for the hands.
FEEDS = {
    "circular": ([[1, 0, 0, 1], [0, 1, 1j, 0], [0, 1, -1j, 0], [1, 0, 0, -1]], [5, 6, 7, 8]),
    "linear": ([[1, 1, 0, 0], [0, 0, 1, 1j], [0, 0, 1, -1j], [1, -1, 0, 0]], [9, 10, 11, 12]),
}


def stations(arm: float) -> np.ndarray:
    """A Y of 27 dishes at the VLA's site, in metres: x to the local meridian, y east, z to the pole."""
    latitude = np.radians(34.08)
    spots = np.outer(np.exp(1j * np.radians([-5, 115, 236])), arm * (np.arange(1, 10) / 9) ** 1.716).ravel()
    ground = 6.373e6 * np.array([np.cos(latitude), 0, np.sin(latitude)])
    return ground + np.outer(spots.real, [-np.sin(latitude), 0, np.cos(latitude)]) + np.outer(spots.imag, [0, 1, 0])


def coordinates(baselines: np.ndarray, hours: np.ndarray) -> np.ndarray:
    sin, cos = np.sin(DEC), np.cos(DEC)
    frames = [[[s, c, 0], [-sin * c, sin * s, cos], [cos * c, -cos * s, sin]] for s, c in zip(np.sin(hours), np.cos(hours))]
    return np.einsum("tij,bj->tbi", frames, baselines).reshape(-1, 3)


def stokes_visibilities(observation: Observation, uvw: np.ndarray) -> np.ndarray:
    """By row, channel and Stokes parameter."""
    per_metre = observation.freq / LIGHT
    squares = np.outer(uvw[:, 0] ** 2 + uvw[:, 1] ** 2, per_metre**2).astype(np.float32)
    vis = np.zeros((4, *squares.shape), np.complex64)
    for source in observation.sky:
        east, north = source.east * ARCSEC, source.north * ARCSEC
        phase = np.outer(uvw @ [east, north, np.sqrt(1 - east**2 - north**2) - 1], 2 * np.pi * per_metre).astype(np.float32)
        fringe = (np.cos(phase) + 1j * np.sin(phase)) * np.exp(squares * np.float32(-((np.pi * source.fwhm * ARCSEC) ** 2) / np.log(16)))
        for plane, flux in zip(vis, source.stokes(observation.freq)):
            if flux.any():
                plane += fringe * flux.astype(np.float32)
    return np.moveaxis(vis, 0, -1)


def fill(path: Path, name: str, columns: dict[str, object]) -> None:
    with tables.table(str(path / name), readonly=False, ack=False) as table:
        table.addrows(len(next(iter(columns.values()))))
        for column, values in columns.items():
            table.putcol(column, values if column.endswith(("NAME", "MOUNT")) else np.array(values))


def write(path: Path, observation: Observation, feeds: str, times: int) -> None:
    xyz, freq, (hands, codes) = stations(observation.arm), observation.freq, FEEDS[feeds]
    first, second = np.triu_indices(len(xyz), 1)
    hours = np.linspace(-1, 1, times)
    uvw = coordinates(xyz[second] - xyz[first], hours)
    vis = stokes_visibilities(observation, uvw) @ np.array(hands, np.complex64).T
    vis += observation.sigma * np.random.default_rng(1).standard_normal((*vis.shape[:2], 8), np.float32).view(np.complex64)
    cell = {"shape": [len(freq), 4], "datamanagertype": "TiledColumnStMan"}
    arrays = [tables.makearrcoldesc("DATA", 0j, valuetype="complex", datamanagergroup="data", **cell),
              tables.makearrcoldesc("FLAG", False, datamanagergroup="flag", **cell)]  # fmt: skip
    tables.default_ms(str(path), tables.maketabdesc(arrays)).close()
    seconds = np.repeat(60000.25 * 86400 + hours * 43082 / np.pi, len(first))
    sigma = np.full((len(uvw), 4), observation.sigma, np.float32)
    fill(path, ".", {
        "TIME": seconds, "TIME_CENTROID": seconds, "INTERVAL": np.full(len(uvw), 10.0), "UVW": uvw, "DATA": vis,
        "ANTENNA1": np.tile(first, times), "ANTENNA2": np.tile(second, times), "FLAG": np.zeros(vis.shape, bool),
        "SIGMA": sigma, "WEIGHT": sigma**-2,
    })  # fmt: skip
    turn = np.exp(1j * np.radians(-107.62)) * (xyz[:, 0] + 1j * xyz[:, 1])
    widths, centre = [np.full(len(freq), freq[1] - freq[0])], [[[RA, DEC]]]
    fill(path, "ANTENNA", {
        "NAME": [f"ea{i + 1:02}" for i in range(len(xyz))], "MOUNT": ["ALT-AZ"] * len(xyz),
        "POSITION": np.column_stack([turn.real, turn.imag, xyz[:, 2]]), "DISH_DIAMETER": [25.0] * len(xyz),
    })  # fmt: skip
    fill(path, "FIELD", {"NAME": [path.stem], "PHASE_DIR": centre, "DELAY_DIR": centre, "REFERENCE_DIR": centre})
    fill(path, "SPECTRAL_WINDOW", {
        "NUM_CHAN": [len(freq)], "CHAN_FREQ": [freq], "CHAN_WIDTH": widths, "EFFECTIVE_BW": widths, "RESOLUTION": widths,
        "REF_FREQUENCY": [freq[0]], "TOTAL_BANDWIDTH": [np.sum(widths)], "MEAS_FREQ_REF": [1],  # LSRK
    })  # fmt: skip
    fill(path, "POLARIZATION", {"NUM_CORR": [4], "CORR_TYPE": [codes], "CORR_PRODUCT": [[[0, 0], [0, 1], [1, 0], [1, 1]]]})
    fill(path, "DATA_DESCRIPTION", {"SPECTRAL_WINDOW_ID": [0], "POLARIZATION_ID": [0]})
    fill(path, "OBSERVATION", {"TELESCOPE_NAME": ["EVLA"], "TIME_RANGE": [seconds[[0, -1]]]})


SETS = {"line": (LINE, "circular"), "wide": (WIDE, "circular"), "linear": (WIDE, "linear")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--times", type=int, default=60, help="integrations, over 7.6 hours")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    for name in args.sets:
        if (path := args.folder / f"{name}.ms").exists():
            print(f"{path} is there already")
        else:
            write(path, *SETS[name], args.times)


if __name__ == "__main__":
    main()
