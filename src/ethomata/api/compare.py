"""`compare`: what differs between groups of recordings, under one model."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

from ethomata.api.inputs import recordings_for, world_for
from ethomata.comparison.groups import Measured, compare_groups
from ethomata.comparison.measures import tallies_of
from ethomata.comparison.results import Comparison
from ethomata.comparison.sheet_groups import files_by
from ethomata.errors import InputError, suggestion
from ethomata.machine.machine import Machine
from ethomata.machine.segmenting import segment_recording
from ethomata.progress import say, steps
from ethomata.recordings.recording import Recording
from ethomata.study.loading import StudySource
from ethomata.study.schema import Study
from ethomata.threads import own_threads_only

if TYPE_CHECKING:
    from ethomata.api.model import Model

_UNITS = ("animal", "recording", "agent")


def compare(
    model: "Model | str | os.PathLike[str]",
    files: Any = None,
    *,
    study: StudySource = None,
    by: str = "group",
    control: str | None = None,
    unit: Literal["animal", "recording", "agent"] | None = None,
) -> Comparison:
    """Which rules, time budgets and movements differ between groups.

    files: recordings that the study's sheet puts in groups, or `{"control": files, "treated": files}`.
    by: the sheet's column that names the groups.
    control: the group that the others are set against; by default "control", or else the first.
    unit: what counts as one observation; by default the sheet's animal, or else the recording.
        Choose "agent" only if the agents of a recording cannot affect one another.
    """
    from ethomata.api.model import as_model

    if unit not in (None, *_UNITS):
        raise InputError(f'unit: there is no unit "{unit}". {suggestion(str(unit), _UNITS)}')
    machine = as_model(model).machine
    world = world_for(machine, study)
    unit = unit or ("recording" if by == "animal" else None)
    measured, rates, animals = [], [], False
    for group, recording in steps(_grouped(machine, files, world, by), "Comparing"):
        rates.append(recording.fps or world.fps or machine.study.fps)
        animals |= recording.animal is not None
        with own_threads_only():
            segmented = segment_recording(machine, recording, world)
            tallies = tallies_of(machine, segmented, rates[0])
        measured.append(Measured(group, _units(recording, segmented.episodes.ids, unit), tallies))
    if unit == "agent":
        say("Each agent counts as a unit. That holds only if agents do not affect one another.")
    control = _control(list(dict.fromkeys(one.group for one in measured)), control)
    return compare_groups(measured, control, unit or ("animal" if animals else "recording"), rates[0])


def _grouped(machine: Machine, files: Any, world: Study, by: str) -> Iterator[tuple[str, Recording]]:
    if by not in ("group", "animal") and not isinstance(files, Mapping):
        files = files_by(by, files, world)
    if isinstance(files, Mapping):
        for group, members in files.items():
            if members is None or (isinstance(members, list | tuple) and not members):
                raise InputError(f'The group "{group}" has no files. Give it some, or leave it out.')
            for recording in recordings_for(machine, members, world):
                # Each group's folder may well have a run1.csv.
                yield str(group), replace(recording, name=f"{group}/{recording.name}")
        return
    for recording in recordings_for(machine, files, world):
        if (group := getattr(recording, by)) is None:
            raise InputError(
                f'{recording.source}: the recording "{recording.name}" has no {by}. Give a study whose '
                f'recordings sheet fills the column "{by}", or name each group with --group NAME FILE...'
            )
        yield group, recording


def _units(recording: Recording, ids: tuple[str, ...], unit: str | None) -> tuple[str, ...]:
    if unit == "agent":
        return tuple(f"{recording.animal or recording.name}/{name}" for name in ids)
    if unit == "animal" and recording.animal is None:
        raise InputError(
            f'{recording.source}: the recording "{recording.name}" has no animal. '
            'Fill the column "animal" of the recordings sheet, or leave out --unit.'
        )
    return (recording.name if unit == "recording" else recording.animal or recording.name,) * len(ids)


def _control(groups: list[str], chosen: str | None) -> str:
    if len(groups) < 2:
        cause = f'Every recording is in the group "{groups[0]}"' if groups else "There are no groups"
        raise InputError(f"{cause}, so there is nothing to compare. Give recordings of two groups or more.")
    if chosen is not None and chosen not in groups:
        raise InputError(f'control: there is no group "{chosen}". {suggestion(chosen, groups)}')
    return chosen or next((group for group in groups if group.casefold() == "control"), groups[0])
