"""`experiment`: what would the agents do if something were different?"""

import os
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ethomata.api.inputs import recordings_for, world_for
from ethomata.api.simulate import DEFAULT_FRAMES, MAX_ROWS
from ethomata.errors import InputError
from ethomata.evaluation.experiments.designs import Question, answered
from ethomata.evaluation.experiments.results import Experiment
from ethomata.recordings.recording import Tracks
from ethomata.spreading import Cluster, connected
from ethomata.study.loading import StudySource
from ethomata.threads import own_threads_only

if TYPE_CHECKING:
    from ethomata.api.model import Model

MAX_REPLICATES = 10_000


def experiment(
    model: "Model | str | os.PathLike[str]",
    start: Any = None,
    *,
    study: StudySource = None,
    agents: int | None = None,
    objects: Mapping[str, int] | None = None,
    knock_out: str | Iterable[str] = (),
    rules: Mapping[str, float | str] | None = None,
    replace: str | int | None = None,
    rival: "Model | str | os.PathLike[str] | None" = None,
    rivals: int | None = None,
    deliveries: int | None = None,
    frames: int | None = None,
    replicates: int = 20,
    seed: int = 0,
    control: bool = True,
    tracks: bool = False,
    client: Cluster = None,
) -> Experiment:
    """Run the model many times with these changes and without, and give the outcomes with intervals.

    start: recordings whose first frames the runs start from; without them, give `agents`.
    study, agents, objects: another world, group size, or number of objects of each kind.
    knock_out: triggers, senses, or things such as "neighbour".
    rules: new probabilities, such as {"loiter -> explore when bumped": 0.5}; "x2" doubles one.
    replace: the id of the one agent that the model takes over, while the others are replayed.
    rival, rivals: a second model in the same world, and how many of the agents it runs; by default half.
    deliveries: also measure the time to this many.
    control: whether to run the unchanged model too.
    tracks: keep the first run with the changes as a tidy table, in the result's `tracks`.
    client: a Dask client, or a scheduler's address, whose workers share the replicates.
    """
    from ethomata.api.model import as_model

    counts = {
        "agents": agents,
        "deliveries": deliveries,
        "frames": frames,
        "replicates": replicates,
        "seed": seed,
    }
    for name, value in counts.items():
        least = {"seed": 0, "frames": 2}.get(name, 1)
        if value is not None and value < least:
            raise InputError(f"{name}: {value} is too small. Give a whole number from {least} up.")
    machine, other = as_model(model).machine, None if rival is None else as_model(rival).machine
    for refused, message in (
        (
            not all(one.layout.spatial for one in (machine, other) if one),
            "A log's model has no world to experiment in. Use evaluate or simulate on recorded inputs.",
        ),
        (
            start is None and agents is None,
            "There is nothing to start from. Give --start FILE, or --agents N.",
        ),
        (
            replace is not None and bool(start is None or agents or objects or other),
            "--replace replays the recording of --start as it is. Leave out --agents, --objects and --rival.",
        ),
        (
            rivals is not None and not other,
            "--rivals counts the agents of a second model. Give it with --rival.",
        ),
        (replicates > MAX_REPLICATES, f"replicates: at most {MAX_REPLICATES:,} can be run. Ask for fewer."),
    ):
        if refused:
            raise InputError(message)
    world, recordings, longest = world_for(machine, study).without_files(), [], 0
    given = () if start is None else recordings_for(machine, start, world)
    for recording in islice(given, replicates if replace is None else 1):
        if not isinstance(recording, Tracks):
            raise InputError(f"{recording.source}: this is a log, but tracks are needed to start from.")
        longest = max(longest, int(np.ptp(recording.table["frame"].to_numpy())) + 1)
        recordings.append(recording)
    question = Question(
        world=world,
        frames=frames or max(longest or DEFAULT_FRAMES, 2),
        replicates=replicates,
        agents=agents,
        objects=objects or {},
        knock_out=[knock_out] if isinstance(knock_out, str) else list(knock_out),
        rules=rules or {},
        replace=None if replace is None else str(replace),
        rival=other,
        rivals=rivals,
        deliveries=deliveries,
        control=control,
        tracks=tracks,
    )
    if question.frames * replicates * (agents or 1) > MAX_ROWS:
        raise InputError(f"These runs would make over {MAX_ROWS:,} steps. Ask for fewer frames or replicates.")
    with connected(client) as cluster, own_threads_only():
        return answered(machine, recordings, question, np.random.default_rng(seed), cluster)
