"""Which senses and motors a recording has."""

from collections.abc import Iterable

import polars as pl

from ethomata.actions.columns import Column, Layout
from ethomata.errors import InputError, listing
from ethomata.recordings.recording import Log, Recording, Tracks
from ethomata.study.schema import Study
from ethomata.world.perception import MOTORS, sense_columns

MAX_LEVELS = 100


def layout_of(recording: Recording, study: Study) -> Layout:
    if isinstance(recording, Tracks):
        return Layout(sense_columns(study), MOTORS, recording.posture)
    assert isinstance(recording, Log)
    inputs, outputs = (
        tuple(_column(name, recording) for name in names) for names in (recording.inputs, recording.outputs)
    )
    return Layout(inputs, outputs, spatial=False)


def category(name: str, levels: Iterable[str], source: str) -> Column:
    """A column of texts, in alphabetical order."""
    ordered = tuple(sorted(set(levels)))
    if len(ordered) > MAX_LEVELS:
        raise InputError(
            f'{source}: "{name}" holds over {MAX_LEVELS} different texts ({listing(ordered, 3)}). '
            "Make it numbers, or leave it out of the inputs and outputs."
        )
    return Column(name, "category", ordered)


def missing_column(name: str, present: Iterable[str], source: str) -> InputError:
    return InputError(
        f'{source}: no column "{name}" (it has {listing(present)}). Every recording needs the same inputs and outputs.'
    )


def values_of(column: Column, recording: Recording) -> pl.Series:
    """A log's column as numbers. A category that the column does not list is missing."""
    if column.name not in recording.table.columns:
        raise missing_column(column.name, recording.table.columns, recording.source)
    values = recording.table[column.name]
    if column.kind == "category":
        return values.cast(pl.String).cast(pl.Enum(column.levels), strict=False).to_physical().cast(pl.Float64)
    if values.dtype == pl.String:
        raise InputError(f'{recording.source}: "{column.name}" holds text, but numbers elsewhere. Check that column.')
    return values


def _column(name: str, log: Log) -> Column:
    values = log.table[name]
    return category(name, values.drop_nulls().unique(), log.source) if values.dtype == pl.String else Column(name)
