"""One side of the player: agents or a log's channels, frame by frame."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ethomata.arrays import Floats, Ints
from ethomata.evaluation.behaviour import Behaviour
from ethomata.reporting.packing import Packed, packed


@dataclass(frozen=True)
class Footage:
    """Each array of `values` is (agents, frames), NaN where an agent is absent.

    They are `state`, `action` and `rule`; then `x`, `y`, `heading` and `carrying` for tracks, or for a log
    each channel shown, under its place in the senses and motors.
    """

    ids: list[str]
    values: dict[str, Floats]

    @property
    def points(self) -> Floats:
        return np.column_stack([self.values["x"].ravel(), self.values["y"].ravel()])

    def packed(self) -> dict[str, Packed]:
        return {name: packed(values, 1 if name == "heading" else 2) for name, values in self.values.items()}


def footage_of(behaviour: Behaviour, rules: Ints, rows: Ints, frames: range, channels: list[int]) -> Footage:
    """Of these rows, which lie within the `frames`."""
    episodes = behaviour.episodes
    tracks, of_rows = np.unique(episodes.tracks[rows], return_inverse=True)
    names = [episodes.ids[track] for track in tracks]
    ids = list(dict.fromkeys(names))
    agents = np.array([ids.index(name) for name in names])[of_rows]
    columns: dict[str, Floats | Ints] = {
        "state": behaviour.states[rows],
        "action": behaviour.actions[rows],
        "rule": rules[rows],
    }
    if episodes.layout.spatial:
        columns |= dict(zip(("x", "y", "heading"), behaviour.poses[rows].T, strict=True))
        columns["heading"] = columns["heading"] % (2 * np.pi)
        columns["carrying"] = episodes.senses[rows, episodes.layout.sense_names.index("carrying")]
    else:
        signals = np.hstack([episodes.senses[rows], episodes.motors[rows]])
        columns |= {str(channel): signals[:, channel] for channel in channels}
    grid = np.full((len(columns), len(ids), len(frames)), np.nan)
    grid[:, agents, episodes.frames[rows] - frames.start] = list(columns.values())
    return Footage(ids, dict(zip(columns, grid, strict=True)))


def resting_objects(objects: pl.DataFrame, kinds: list[str], most: int) -> dict[str, Packed]:
    """Each stay of an object at one spot: `kind`, `x`, `y`, and its `start` and `end` frames, both included.

    `objects` has frames from 0. Objects that keep moving are looked at less often, to make `most` stays.
    """
    known = objects.filter(pl.col("kind").is_in(kinds), pl.col("x").is_finite())
    spot, frame = ("kind", "x", "y"), pl.col("frame")
    every = 1
    while True:
        seen = known.filter(frame % every == 0).sort(*spot, "frame")
        arrives = (pl.struct(spot).rle_id().diff() != 0) | (frame.diff() > every)
        stays = seen.group_by(arrives.fill_null(True).cum_sum().alias("stay"), maintain_order=True).agg(
            pl.col(spot).first(), start=frame.min(), end=frame.max() + every - 1
        )
        if len(stays) <= most or not seen["frame"].max():
            break
        every *= 2
    stays = stays.head(most).drop("stay").with_columns(pl.col("kind").cast(pl.Enum(kinds)).to_physical())
    return {column.name: packed(column.cast(pl.Float64).to_numpy()) for column in stays}
