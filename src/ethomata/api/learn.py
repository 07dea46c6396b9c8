"""`learn`: recordings in, a model out."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ethomata import __version__
from ethomata.actions.columns import Layout
from ethomata.api.model import Model
from ethomata.errors import InputError
from ethomata.learning.options import MAX_STATES, Options
from ethomata.learning.pipeline import learn_machine
from ethomata.machine.training import Training, fingerprint
from ethomata.progress import say, steps
from ethomata.recordings.reading import read_recordings
from ethomata.recordings.recording import Tracks
from ethomata.study.loading import StudySource, load_study
from ethomata.threads import own_threads_only
from ethomata.world.episodes import UNLABELLED, Episodes, joined
from ethomata.world.layouts import layout_of
from ethomata.world.observing import observe
from ethomata.world.triggers import Triggers

_FEWEST_STEPS = 10
_OFTEN_CONFUSED = 0.3


def learn(
    files: Any = None,
    *,
    study: StudySource = None,
    labels: Any = None,
    no_labels: bool = False,
    states: int | None = None,
    actions: int | None = None,
    seed: int = 0,
    inputs: str | Iterable[str] = (),
    outputs: str | Iterable[str] = (),
    table: Literal["rules", "ranked", "unranked"] = "rules",
    search: Literal["grow", "em", "em+d"] = "grow",
    input_prior: bool = True,
) -> Model:
    """Learn the actions in `files`, and the machine that switches between them.

    files: paths, pandas or polars frames, or `movement` datasets; may be left out if the study has a sheet.
    labels: files or frames of bouts, which replace every `action` column. `no_labels` ignores all labels.
    states, actions: how many; chosen from the data if left out.
    inputs, outputs: a log's sense and motor columns; wildcards are allowed.
    table, search, input_prior: the variants of the published method.
    """
    if no_labels and labels is not None:
        raise InputError("Labels were both given and turned off. Leave out --labels or --no-labels.")
    options, world = Options(states, actions, seed, table, search, input_prior), load_study(study)
    recordings = read_recordings(
        files, world, labels=labels, use_labels=not no_labels, inputs=_names(inputs), outputs=_names(outputs)
    )
    parts: list[Episodes] = []
    layout: Layout | None = None
    with own_threads_only():
        for recording in steps(recordings, "Reading"):
            layout = layout_of(recording, world, layout)
            if not parts:
                Triggers.of(world.triggers, layout.sense_names)
                y_axis = recording.y_axis if isinstance(recording, Tracks) else None
                world = world.without_files().model_copy(
                    update={"fps": recording.fps or world.fps, "y_axis": y_axis}
                )
            parts.append(observe(recording, world, layout))
        fingerprints = {part.recording_names[0]: fingerprint(part) for part in parts}
        episodes = joined(parts)
        del parts
        _check_enough(episodes)
        frames, labelled = (
            np.count_nonzero(episodes.rows >= 0),
            np.count_nonzero(episodes.labels != UNLABELLED),
        )
        say(
            f"Learning from {frames:,} frames in {len(fingerprints)} recording(s), using {labelled:,} labelled frames."
        )
        machine = learn_machine(episodes, world, options).machine
    training = replace(machine.training, version=__version__, frames=int(frames), fingerprints=fingerprints)
    _report_held_out(training)
    return Model(replace(machine, training=training))


def _names(given: str | Iterable[str]) -> list[str]:
    return (
        [name.strip() for name in given.split(",") if name.strip()] if isinstance(given, str) else list(given)
    )


def _check_enough(episodes: Episodes) -> None:
    known = int(np.isfinite(episodes.motors).any(1).sum()) if episodes.layout.motors else len(episodes)
    if known < _FEWEST_STEPS:
        raise InputError(
            f"There are only {known} steps from one frame to the next, and learning needs {_FEWEST_STEPS} or more. "
            "Give longer tracks, and check that frames are numbered one by one."
        )
    if len(episodes.label_names) > MAX_STATES:
        raise InputError(
            f"The labels name {len(episodes.label_names)} actions, and at most {MAX_STATES} can be learned. "
            "Check the action column, or merge actions."
        )


def _report_held_out(training: Training) -> None:
    totals = {name: total for name, row in training.held_out.items() if (total := sum(row.values()))}
    if len(totals) < 2:
        return
    recalls = ", ".join(
        f"{name} {training.held_out[name][name] / total:.0%}" for name, total in totals.items()
    )
    say(f"Labelled frames found again when their bouts were held out: {recalls}.")
    for name, total in totals.items():
        for other, count in training.held_out[name].items():
            if other != name and count >= _OFTEN_CONFUSED * total:
                say(
                    f'"{name}" cannot be told apart from "{other}": {count / total:.0%} of it was taken for that. '
                    "Label more bouts of both, or merge them."
                )
