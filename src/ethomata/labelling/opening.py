"""Open the recordings, labels, study and videos of a sitting, and refuse what would not work later."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from ethomata.errors import InputError, listing
from ethomata.labelling.desk import Desk
from ethomata.labelling.drawing import StudyFile
from ethomata.labelling.labels_file import LabelsFile
from ethomata.labelling.videos import matched_videos
from ethomata.progress import say, steps
from ethomata.recordings.bouts import bouts_of
from ethomata.recordings.reading import Roll, Source, heading_of, plan_reading
from ethomata.recordings.recording import Recording
from ethomata.recordings.sheets import Entry
from ethomata.recordings.writing import check_table_path
from ethomata.study.loading import StudySource, load_study
from ethomata.study.schema import Study


def open_desk(
    files: Any,
    output: Path,
    *,
    study: StudySource = None,
    labels: Any = None,
    videos: Sequence[Path] = (),
    inputs: Iterable[str] = (),
    outputs: Iterable[str] = (),
    seed: int = 0,
) -> Desk:
    check_table_path(output)
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise InputError(f"{output}: cannot be written. Give a file that you may change.")
    world = load_study(study)
    # What the study says of unlabelled frames must not be copied into the file as labels.
    as_marked = world.model_copy(update={"unlabelled": None})
    read = list(_read(plan_reading(files, as_marked, labels=labels, inputs=inputs, outputs=outputs)))
    recordings, entries = [one for one, _ in read], {one.name: entry for one, entry in read}
    _check_subjects(world, recordings)
    matched = matched_videos(videos, recordings, entries)
    offsets = {name: entry.labels_offset or 0.0 for name, entry in entries.items()}
    file = LabelsFile(output, recordings, world, offsets)
    begun = set(file.read().table["recording"])
    earlier = [one for one in recordings if one.table["action"].count() and one.name not in begun]
    names = listing(one.name for one in earlier)
    if earlier and labels is not None:
        file.write(pl.concat([file.read().table, *map(_bouts_in, earlier)], how="diagonal_relaxed"))
        say(f"Copied the labels of {names} into {output}.")
    elif earlier:
        say(f"{names}: their own labels are not shown. To go on from them, give their file with --labels.")
    return Desk(recordings, file, _study_file(study, world, output), matched, seed)


def _read(plan: list[Source]) -> Iterator[tuple[Recording, Entry]]:
    """Never resampled, because labels count the frames of the file."""
    roll, said = Roll(plan), set()
    for source in steps(plan, "Reading"):
        study = source.request.study
        unconverted = replace(source, request=replace(source.request, study=study.model_copy(update={"fps": None})))
        for at, recording in enumerate(source.read()):
            roll.add(heading_of(recording))
            if "resampled_rows" in recording.mended:
                recording = unconverted.read()[at]
            for note in recording.notes:
                if note not in said:
                    say(f"{recording.name}: {note}.")
                    said.add(note)
            yield recording, source.entry
    roll.close()


def _check_subjects(study: Study, recordings: Sequence[Recording]) -> None:
    agents = {agent for recording in recordings for agent in recording.table["id"].unique()}
    for subject, ids in study.labels.subjects.items():
        if subject in agents and [*ids] != [subject]:
            raise InputError(
                f'labels.subjects: the study gives the labels of "{subject}" to other agents, and would do '
                "so with those marked here. Convert the labels that need it, and take it out."
            )


def _bouts_in(recording: Recording) -> pl.DataFrame:
    return bouts_of(recording.table.with_columns(pl.col("id").cast(pl.String), recording=pl.lit(recording.name)))


def _study_file(source: StudySource, study: Study, output: Path) -> StudyFile:
    """With no study, drawing starts one beside the labels."""
    if isinstance(source, str | os.PathLike):
        return StudyFile(Path(source), study)
    path = output.with_name("study.toml")
    if source is not None:
        return StudyFile(path, study, "Drawings go into the study's file. Give the study as a path.")
    if path.exists():
        return StudyFile(path, study, f"{path} exists, but was not given. Start again with --study {path}.")
    return StudyFile(path, study)
