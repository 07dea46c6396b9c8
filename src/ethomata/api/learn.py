"""`learn`: recordings in, a model out."""

import hashlib
import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ethomata.actions.functions import Law
from ethomata.api import gathering
from ethomata.api.calls import command_of, named
from ethomata.api.gathering import Gathered, gather
from ethomata.api.held_out import report_held_out
from ethomata.api.model import Model
from ethomata.api.sources import over_recordings
from ethomata.errors import InputError
from ethomata.fidelity.tuning import tuned
from ethomata.learning.options import MAX_STATES, Options
from ethomata.learning.pipeline import learn_machine
from ethomata.learning.recounting import recounted, tally
from ethomata.learning.sampled import machine_from_controllers
from ethomata.learning.stages import Stages
from ethomata.machine.machine import Machine
from ethomata.progress import say
from ethomata.recordings.reading import column_names, files_of, listed, plan_reading
from ethomata.recordings.sources import Source
from ethomata.spreading import Cluster, connected
from ethomata.study.loading import StudySource, load_study
from ethomata.threads import own_threads_only
from ethomata.version import __version__
from ethomata.world.episodes import UNLABELLED, Episodes

_FEWEST_STEPS = 10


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
    controllers: Mapping[str, Law] | None = None,
    client: Cluster = None,
) -> Model:
    """Learn the actions in `files`, and the machine that switches between them.

    files: paths, pandas or polars frames, or `movement` datasets; may be left out if the study has a sheet.
    labels: files or frames of bouts, which replace every `action` column. `no_labels` ignores all labels.
    states, actions: how many; chosen from the data if left out.
    inputs, outputs: a log's sense and motor columns; wildcards are allowed.
    table, search, input_prior: the variants of the published method.
    controllers: the actions as Python functions, by name; only the switching between them is learned.
    client: a Dask client, or a scheduler's address, whose workers read and count the recordings.
    """
    if no_labels and labels is not None:
        raise InputError("Labels were both given and turned off. Leave out --labels or --no-labels.")
    options, world = Options(states, actions, seed, table, search, input_prior), load_study(study)
    files, labels = listed(files), None if labels is None else listed(labels)
    inputs, outputs = column_names(inputs), column_names(outputs)
    plan = plan_reading(files, world, labels=labels, use_labels=not no_labels, inputs=inputs, outputs=outputs)
    stages = Stages(_identity(plan, options))
    with connected(client) as cluster:
        gathered = stages.run("reading", Gathered, lambda: gather(plan, world, seed, cluster))
        _check_enough(gathered.episodes)
        say(_what_is_used(gathered))
        machine = _machine_of(gathered, options, stages, controllers)
        if not gathered.whole:
            tallies = list(over_recordings(plan, partial(tally, machine), "Counting rules", cluster, aloud=False))
            machine = replace(machine, switching=recounted(machine.switching, tallies, np.random.default_rng(seed)))
    stages.finish()
    call = command_of(
        "learn",
        files,
        study=named(study, "STUDY"),
        labels=[named(one, "LABELS") for one in listed(labels)],
        no_labels=no_labels,
        states=states,
        actions=actions,
        inputs=",".join(inputs) or None,
        outputs=",".join(outputs) or None,
        seed=seed,
        table=None if table == "rules" else table,
        search=None if search == "grow" else search,
        no_input_prior=not input_prior,
    )
    return Model(replace(machine, training=replace(machine.training, call=call)))


def _identity(plan: list[Source], options: Options) -> Iterator[bytes]:
    """All that the model depends on. An object given from Python could change unseen, so it never matches."""
    yield repr((options, gathering.SAMPLE_FRAMES)).encode()
    if not all(isinstance(part, Path) for source in plan for part in source.parts):
        yield secrets.token_bytes()
        return
    for source in plan:
        # A table's repr leaves rows out.
        yield "".join([repr(source), *(bouts.table.write_csv() for bouts in source.labels)]).encode()
    for path in files_of(plan):
        try:
            with path.open("rb") as content:
                yield hashlib.file_digest(content, "sha256").digest()
        except OSError as error:
            yield str(error).encode()


def _machine_of(gathered: Gathered, options: Options, stages: Stages, laws: Mapping[str, Law] | None) -> Machine:
    with own_threads_only():
        if laws is not None:
            machine = machine_from_controllers(gathered.episodes, gathered.study, laws, options)
        else:
            learned = learn_machine(gathered.episodes, gathered.study, options, stages)
            report_held_out(gathered.episodes, learned.held_out)
            rng = np.random.default_rng(options.seed)
            machine = stages.run("tuning", Machine, lambda: tuned(learned, gathered.episodes, gathered.starts, rng))
    training = replace(
        machine.training, version=__version__, frames=gathered.frames, fingerprints=gathered.fingerprints
    )
    return replace(machine, training=training)


def _what_is_used(gathered: Gathered) -> str:
    count = len(gathered.fingerprints)
    note = (
        f"Learning from {gathered.frames:,} frames in {count} recording{'s' * (count != 1)}, "
        f"using {gathered.labelled_frames:,} labelled frames."
    )
    if gathered.whole:
        return note
    kept = np.count_nonzero(gathered.episodes.labels != UNLABELLED)
    return (
        f"{note} The actions and rules are found in a sample of {len(gathered.episodes):,} frames "
        f"({kept:,} labelled), and the rules are then counted in all."
    )


def _check_enough(episodes: Episodes) -> None:
    known = int(np.isfinite(episodes.motors).any(1).sum()) if episodes.layout.motors else len(episodes)
    if known < _FEWEST_STEPS:
        raise InputError(
            f"There are only {known} steps from one frame to the next, and learning needs {_FEWEST_STEPS}. "
            "Give longer tracks, and check that frames are numbered one by one."
        )
    if len(episodes.label_names) > MAX_STATES:
        raise InputError(
            f"The labels name {len(episodes.label_names)} actions, and at most {MAX_STATES} can be learned. "
            "Check the action column, or merge actions."
        )
