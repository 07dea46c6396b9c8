"""Stretches: the frames of one agent that are marked, or proposed for marking."""

from typing import NamedTuple


class Stretch(NamedTuple):
    """Both ends are included."""

    recording: str
    agent: str
    start: int
    end: int
