"""Which senses and motors a recording has."""

from dataclasses import replace

import polars as pl

from ethomata.actions.columns import Column, Layout
from ethomata.errors import InputError, listing
from ethomata.recordings.recording import Log, Recording, Tracks
from ethomata.study.schema import Study
from ethomata.world.perception import MOTORS, sense_columns

MAX_LEVELS = 100


def layout_of(recording: Recording, study: Study, so_far: Layout | None = None) -> Layout:
    """The recording's layout, or the one `so_far` with the recording's new categories after the known ones."""
    if isinstance(recording, Tracks):
        return so_far or Layout(sense_columns(study), MOTORS, recording.posture)
    assert isinstance(recording, Log)
    if so_far is None:
        inputs, outputs = (tuple(map(Column, names)) for names in (recording.inputs, recording.outputs))
        so_far = Layout(inputs, outputs, spatial=False)
    return replace(
        so_far,
        senses=tuple(_widened(column, recording) for column in so_far.senses),
        motors=tuple(_widened(column, recording) for column in so_far.motors),
    )


def values_of(column: Column, recording: Recording) -> pl.Series:
    """A log's column as numbers. A category that the column does not list is missing."""
    values = _series(column, recording)
    if column.kind == "category":
        return values.cast(pl.String).cast(pl.Enum(column.levels), strict=False).to_physical().cast(pl.Float64)
    if values.dtype == pl.String:
        raise InputError(f'{recording.source}: "{column.name}" holds text, but numbers elsewhere. Check that column.')
    return values


def _series(column: Column, recording: Recording) -> pl.Series:
    if column.name not in recording.table.columns:
        raise InputError(
            f'{recording.source}: no column "{column.name}" (it has {listing(recording.table.columns)}). '
            "Every recording needs the same inputs and outputs."
        )
    return recording.table[column.name]


def _widened(column: Column, recording: Recording) -> Column:
    values = _series(column, recording)
    if values.dtype != pl.String:
        return column
    levels = tuple(dict.fromkeys([*column.levels, *values.drop_nulls().unique().sort()]))
    if len(levels) > MAX_LEVELS:
        raise InputError(
            f'{recording.source}: "{column.name}" holds over {MAX_LEVELS} different texts ({listing(levels, 3)}). '
            "Make it numbers, or leave it out of the inputs and outputs."
        )
    return Column(column.name, "category", levels)
