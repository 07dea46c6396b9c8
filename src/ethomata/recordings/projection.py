"""Longitude and latitude to metres and back, by a stereographic projection, which keeps angles."""

import numpy as np

from ethomata.arrays import Floats

_EARTH_DIAMETER = 2 * 6_371_008.8


def to_metres(longitude: Floats, latitude: Floats, origin: tuple[float, float]) -> tuple[Floats, Floats]:
    """East and north of the origin, which is a longitude and a latitude."""
    across, up, up0 = np.radians(longitude - origin[0]), np.radians(latitude), np.radians(origin[1])
    level = np.cos(up) * np.cos(across)
    scale = _EARTH_DIAMETER / (1 + np.sin(up0) * np.sin(up) + np.cos(up0) * level)
    return scale * np.cos(up) * np.sin(across), scale * (np.cos(up0) * np.sin(up) - np.sin(up0) * level)


def to_degrees(east: Floats, north: Floats, origin: tuple[float, float]) -> tuple[Floats, Floats]:
    u, v, up0 = east / _EARTH_DIAMETER, north / _EARTH_DIAMETER, np.radians(origin[1])
    inward = 1 - u**2 - v**2
    level, polar = inward * np.cos(up0) - 2 * v * np.sin(up0), inward * np.sin(up0) + 2 * v * np.cos(up0)
    longitude = origin[0] + np.degrees(np.arctan2(2 * u, level))
    return (longitude + 180) % 360 - 180, np.degrees(np.arctan2(polar, np.hypot(2 * u, level)))
