"""Read rows as JSON, and print the uvw and the lower elevation that astropy finds for each."""

import json
import sys

import numpy as np
from astropy import units
from astropy.coordinates import AltAz, EarthLocation, SkyCoord
from astropy.time import Time
from astropy.utils import iers

iers.conf.auto_download = False
iers.conf.auto_max_age = None
with open(sys.argv[1]) as file:
    given = json.load(file)
source = SkyCoord(given["RA"], given["Dec"], unit="rad")
times = Time([row["Time"] for row in given["Rows"]], format="mjd")


def station(key: str) -> tuple[np.ndarray, np.ndarray]:
    xyz = np.array([given["Stations"][row[key]]["Position"] for row in given["Rows"]])
    place = EarthLocation.from_geocentric(*xyz.T, unit=units.m)
    return place.get_gcrs_posvel(times)[0].xyz.to_value(units.m).T, source.transform_to(AltAz(obstime=times, location=place)).alt.deg


(first, first_elevation), (second, second_elevation) = station("Station1"), station("Station2")
w = source.cartesian.xyz.value
u = np.cross([0, 0, 1], w)
u /= np.linalg.norm(u)
uvw = (first - second) @ np.array([u, np.cross(w, u), w]).T
json.dump(np.column_stack([uvw, np.minimum(first_elevation, second_elevation)]).tolist(), sys.stdout)
