"""Each agent's actions over time, at a resolution that a screen can show."""

from dataclasses import dataclass

import numpy as np

from ethomata.reporting.clips import Watched
from ethomata.reporting.packing import Packed, packed

_MOST_STRIPS, _MOST_CELLS = 400, 1500


@dataclass(frozen=True)
class Strips:
    """`actions` is (ids, cells): the commonest action in each `cell` frames from `first`, or NaN."""

    recording: str
    ids: list[str]
    first: int
    frames: int
    cell: int
    actions: Packed


class Ethogram:
    """Of the first agents, while there is room."""

    def __init__(self, actions: int) -> None:
        self._actions = actions
        self.strips: list[Strips] = []
        self._room = _MOST_STRIPS

    def add(self, watched: Watched) -> None:
        episodes = watched.behaviour.episodes
        places = {name: place for place, name in enumerate(dict.fromkeys(episodes.ids))}
        ids = list(places)[: self._room]
        self._room -= len(ids)
        if not ids:
            return
        agents = np.array([places[name] for name in episodes.ids])[episodes.tracks]
        first, frames = int(episodes.frames.min()), int(np.ptp(episodes.frames)) + 1
        cell = -(-frames // _MOST_CELLS)
        shape = len(ids), -(-frames // cell), self._actions
        rows = np.flatnonzero(watched.visible & (agents < len(ids)))
        where = agents[rows], (episodes.frames[rows] - first) // cell, watched.behaviour.actions[rows]
        counts = np.bincount(np.ravel_multi_index(where, shape), minlength=np.prod(shape)).reshape(shape)
        commonest = np.where(counts.any(2), counts.argmax(2), np.nan)
        self.strips.append(Strips(watched.recording.name, ids, first, frames, cell, packed(commonest)))
