"""`compare`: what differs between groups of recordings, under one model."""

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ethomata.api.inputs import recordings_for, world_for
from ethomata.comparison.groups import Measured, compare_groups, paces_of_groups
from ethomata.comparison.measures import tallies_of
from ethomata.comparison.results import Comparison
from ethomata.comparison.sheet_groups import files_by
from ethomata.errors import InputError, suggestion
from ethomata.machine.machine import Machine
from ethomata.machine.paces import at_common_pace
from ethomata.machine.segmenting import segment_episodes
from ethomata.progress import say, steps
from ethomata.recordings.reading import listed
from ethomata.recordings.recording import Recording
from ethomata.study.loading import StudySource
from ethomata.study.schema import Study
from ethomata.threads import own_threads_only
from ethomata.world.observing import observe

if TYPE_CHECKING:
    from ethomata.api.model import Model

_UNITS = ("animal", "recording", "agent")
_MOST_ROUNDS = 3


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
    # They may be read again, so a generator such as Path.glob must be kept.
    files = {name: listed(each) for name, each in files.items()} if isinstance(files, Mapping) else listed(files)

    def measured(paces: Mapping[str, float] | None = None) -> Iterator[Measured]:
        for group, recording in steps(_grouped(machine, files, world, by), "Comparing"):
            if paces is None or group in paces:
                yield _measured(machine, recording, world, group, unit, paces[group] if paces else 1.0)

    if unit == "agent":
        say("Each agent counts as a unit. That holds only if agents do not affect one another.")
    first = list(measured())
    control = _control(list(dict.fromkeys(one.group for one in first)), control)
    comparison = compare_groups(first, control)
    # A pace that was measured on mistaken actions is rough, and the next round mends it.
    for _ in range(_MOST_ROUNDS):
        paces = paces_of_groups(comparison)
        if all(math.isclose(pace, comparison.paces.get(group, 1), rel_tol=0.05) for group, pace in paces.items()):
            break
        again = [*(one for one in first if one.group not in paces), *measured(paces)]
        comparison = replace(compare_groups(again, control), paces=paces)
    return comparison


def _measured(
    machine: Machine, recording: Recording, world: Study, group: str, unit: str | None, pace: float
) -> Measured:
    """Actions are told from the steps divided by `pace`. Movement is measured as it was recorded."""
    fps = recording.fps or world.fps or machine.study.fps
    with own_threads_only():
        episodes = observe(recording, world, machine.layout)
        segmented = segment_episodes(machine, at_common_pace(episodes, np.full(len(episodes.lengths), pace)))
        tallies = tallies_of(machine, segmented._replace(episodes=episodes), fps)
    unit = unit or ("recording" if recording.animal is None else "animal")
    return Measured(group, unit, _units(recording, episodes.ids, unit), tallies, fps)


def _grouped(machine: Machine, files: Any, world: Study, by: str) -> Iterator[tuple[str, Recording]]:
    if by not in ("group", "animal") and not isinstance(files, Mapping):
        files = files_by(by, files, world)
    if isinstance(files, Mapping):
        for group, members in files.items():
            if not members:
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


def _units(recording: Recording, ids: tuple[str, ...], unit: str) -> tuple[str, ...]:
    if unit == "agent":
        return tuple(f"{recording.animal or recording.name}/{name}" for name in ids)
    if (name := recording.animal if unit == "animal" else recording.name) is None:
        raise InputError(
            f'{recording.source}: the recording "{recording.name}" has no animal. '
            'Fill the column "animal" of the recordings sheet, or leave out --unit.'
        )
    return (name,) * len(ids)


def _control(groups: list[str], chosen: str | None) -> str:
    if len(groups) < 2:
        cause = f'Every recording is in the group "{groups[0]}"' if groups else "There are no groups"
        raise InputError(f"{cause}, so there is nothing to compare. Give recordings of two groups or more.")
    if chosen is not None and chosen not in groups:
        raise InputError(f'control: there is no group "{chosen}". {suggestion(chosen, groups)}')
    return chosen or next((group for group in groups if group.casefold() == "control"), groups[0])
