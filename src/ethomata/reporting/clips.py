"""Cut short clips from a recording, of a size that a page can hold.

A clip's `room` is in frames of one agent, each of which costs the page up to 35 bytes with its twin.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ethomata.arrays import Bools, Floats, Ints
from ethomata.evaluation.behaviour import Behaviour
from ethomata.evaluation.clips import between
from ethomata.machine.machine import Machine
from ethomata.recordings.recording import Recording, Tracks
from ethomata.reporting.footage import Footage, footage_of
from ethomata.study.expressions import parse, senses_of
from ethomata.world.episodes import rows_of_stretches

_MOST_CHANNELS, _IN_A_TURN = 24, 3
_LONGEST, _SHORTEST = 3000, 300


@dataclass(frozen=True)
class Watched:
    """A whole recording, segmented. `rules` is what `entering_rules` gives."""

    recording: Recording
    behaviour: Behaviour
    rules: Ints
    probability: Floats

    @cached_property
    def visible(self) -> Bools:
        """By row, whether there is anything to draw."""
        if isinstance(self.recording, Tracks):
            return np.isfinite(self.behaviour.poses[:, 0])
        return self.behaviour.episodes.rows >= 0


@dataclass(frozen=True)
class Clip:
    """`recording` is cut to the clip. It shows the `focus`, and those nearest of the `present` agents."""

    recording: Recording
    frames: range
    focus: str
    present: int
    real: Footage


def shown_channels(machine: Machine) -> list[int]:
    """Places in a log's senses and motors: those that triggers ask about by turns with the outputs, then the rest.

    Only the outputs differ between the player's two sides, so some must be among the first.
    """
    layout, switching = machine.layout, machine.switching
    used = [rule.when for rule in switching.rules if rule.when]
    asked = {sense for name in used for sense in senses_of(parse(switching.triggers[name]))}
    is_asked = np.array([name in asked for name in layout.sense_names], bool)
    turns = np.append(np.where(is_asked, is_asked.cumsum() - 1, 2 * _MOST_CHANNELS), np.arange(len(layout.motors)))
    return [] if layout.spatial else np.argsort(turns // _IN_A_TURN, kind="stable")[:_MOST_CHANNELS].tolist()


def opening_clip(watched: Watched, room: int, channels: list[int]) -> Clip | None:
    """The start of a recording, as far as the `room` allows. None if nobody is seen."""
    episodes = watched.behaviour.episodes
    seen = np.flatnonzero(watched.visible)
    if not len(seen):
        return None
    row = seen[episodes.frames[seen].argmin()]
    first = int(episodes.frames[row])
    crowd = np.count_nonzero(episodes.frames == first) if episodes.layout.spatial else 1
    frames = min(max(room // crowd, _SHORTEST), _LONGEST)
    return clip_around(watched, row, range(first, first + frames), room, channels)


def clip_around(watched: Watched, row: int, frames: range, room: int, channels: list[int]) -> Clip:
    """The agent of this row, where it is visible, with as many of the nearest as fit in the `room`."""
    behaviour, episodes = watched.behaviour, watched.behaviour.episodes
    firsts = episodes.frames[episodes.starts]
    skipped, reached = ((edge - firsts).clip(0, episodes.lengths) for edge in (frames.start, frames.stop))
    rows = rows_of_stretches(episodes.starts + skipped, reached - skipped)
    rows = rows[watched.visible[rows]]
    away = np.hypot(*np.nan_to_num(behaviour.poses[rows, :2] - behaviour.poses[row, :2]).T)
    tracks, focus = episodes.tracks[rows], episodes.ids[episodes.tracks[row]]
    nearest = pl.Series(tracks[np.argsort(away, kind="stable")]).unique(maintain_order=True)
    present = list(dict.fromkeys([focus, *(episodes.ids[track] for track in nearest)]))
    shown = set(present[: max(room // len(frames), 1) if episodes.layout.spatial else 1])
    rows = rows[np.isin(tracks, [track for track in nearest if episodes.ids[track] in shown])]
    frames = range(int(episodes.frames[rows].min()), int(episodes.frames[rows].max()) + 1)
    cut = replace(watched.recording, table=watched.recording.table[episodes.rows[rows]])
    real = footage_of(behaviour, watched.rules, rows, frames, channels)
    return Clip(between(cut, frames[0], frames[-1]), frames, focus, len(present), real)
