"""Bring episodes that were observed apart, each in its own columns, into one layout."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ethomata.actions.columns import Column, Layout
from ethomata.arrays import Floats
from ethomata.errors import InputError
from ethomata.world.episodes import Episodes
from ethomata.world.layouts import category, missing_column


def widened(layout: Layout, other: Layout, source: str) -> Layout:
    """The layout with the other's categories too, in alphabetical order. `source` is the other's file."""

    def both(ours: Sequence[Column], theirs: Sequence[Column]) -> tuple[Column, ...]:
        return tuple(_widened(column, {one.name: one for one in theirs}, source) for column in ours)

    return replace(
        layout,
        senses=both(layout.senses, other.senses),
        motors=both(layout.motors, other.motors),
        posture=tuple(dict.fromkeys([*layout.posture, *other.posture])),
    )


def conformed(episodes: Episodes, layout: Layout) -> Episodes:
    """In a layout that has been widened by theirs. Posture that they lack is missing."""
    own = episodes.layout
    if own == layout:
        return episodes
    posture = np.full((len(episodes), len(layout.posture)), np.nan, np.float32)
    posture[:, [layout.posture.index(name) for name in own.posture]] = episodes.posture
    return replace(
        episodes,
        layout=layout,
        senses=_recoded(episodes.senses, own.senses, layout.senses),
        motors=_recoded(episodes.motors, own.motors, layout.motors),
        posture=posture,
    )


def _widened(column: Column, others: dict[str, Column], source: str) -> Column:
    if column.name not in others:
        raise missing_column(column.name, others, source)
    other = others[column.name]
    if other.kind != column.kind:
        raise InputError(f'{source}: "{column.name}" holds text in one file and numbers in another. Check it.')
    return category(column.name, column.levels + other.levels, source) if column.kind == "category" else column


def _recoded(values: Floats, own: Sequence[Column], wanted: Sequence[Column]) -> Floats:
    places = {column.name: index for index, column in enumerate(own)}
    recoded = values.take([places[column.name] for column in wanted], axis=1)
    for index, column in enumerate(wanted):
        if column.levels:
            codes = np.array([*map(column.levels.index, own[places[column.name]].levels), np.nan])
            recoded[:, index] = codes[np.nan_to_num(recoded[:, index], nan=-1).astype(np.int64)]
    return recoded
