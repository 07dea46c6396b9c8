"""`convert`: any format to the tidy table."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from ethomata.progress import say, steps
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.opening import labels_of
from ethomata.recordings.reading import apart_from_labels, files_of, plan_reading, read_plan, refuse_to_replace
from ethomata.recordings.writing import tidy_bouts, tidy_table, write_table
from ethomata.study.loading import StudySource, load_study


def convert(
    files: Any = None,
    output: str | os.PathLike[str] | None = None,
    *,
    study: StudySource = None,
    labels: Any = None,
    inputs: str | Iterable[str] = (),
    outputs: str | Iterable[str] = (),
) -> pl.DataFrame | None:
    """The cleaned recordings as one tidy table: written to `output` (.csv or .parquet), or else returned.

    Files of labels on their own become a table of bouts.
    """
    tables = _tables(files, output, study, labels, inputs, outputs)
    if output is None:
        return pl.concat(tables, how="diagonal_relaxed")
    write_table(tables, output)
    return None


def _tables(
    files: Any, output: Any, study: StudySource, labels: Any, inputs: Iterable[str], outputs: Iterable[str]
) -> Iterator[pl.DataFrame]:
    tracks, label_files = apart_from_labels(files)
    if label_files and not tracks:
        refuse_to_replace(output, label_files)
        found: list[Bouts] = [bouts for path in label_files for bouts in labels_of(path, str(path))]
        for bouts in found:
            for note in bouts.notes:
                say(f"{bouts.place}: {note}.")
        yield tidy_bouts(found)
        return
    plan = plan_reading(tracks + label_files, load_study(study), labels=labels, inputs=inputs, outputs=outputs)
    refuse_to_replace(output, files_of(plan))
    for recording in steps(read_plan(plan), "Converting"):
        yield tidy_table(recording)
