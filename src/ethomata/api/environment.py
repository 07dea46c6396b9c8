"""`environment`: a model's world, for reinforcement learning."""

import os
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from ethomata.api.inputs import recordings_for, world_for
from ethomata.errors import InputError
from ethomata.recordings.recording import Tracks
from ethomata.simulation.starts import Start, scattered, start_of
from ethomata.study.loading import StudySource

if TYPE_CHECKING:
    from ethomata.api.model import Model
    from ethomata.simulation.environment import Environment, Reward


def environment(
    model: "Model | str | os.PathLike[str]",
    start: Any = None,
    *,
    study: StudySource = None,
    frames: int = 1000,
    agents: int | None = None,
    objects: Mapping[str, int] | None = None,
    controlled: int | Sequence[str] | None = None,
    reward: "Reward | None" = None,
) -> "Environment":
    """A PettingZoo parallel environment. `start`, `study`, `agents` and `objects` are as for `simulate`.

    controlled: how many agents you drive, or their ids; the model runs the rest. By default you drive all.
    reward: a function of an agent's senses after its step. By default, the deliveries that anyone made.
    """
    from ethomata.api.model import as_model

    if find_spec("pettingzoo") is None:
        raise InputError('The environment needs PettingZoo. Install it: pip install "ethomata[pettingzoo]"')
    from ethomata.simulation.environment import Environment

    machine = as_model(model).machine
    if not machine.layout.spatial:
        raise InputError("A log's model has no world to make an environment of. Use model.agent() in your own.")
    if start is None and agents is None:
        raise InputError("There is nothing to start from. Give start=FILE, or agents=N.")
    if min(frames, 1 if agents is None else agents) < 1:
        raise InputError("frames and agents must be whole numbers from 1 up.")
    world = world_for(machine, study).without_files()
    recordings = [] if start is None else list(recordings_for(machine, start, world))
    if len(recordings) > 1 or not all(isinstance(one, Tracks) for one in recordings):
        raise InputError("An environment starts from the tracks of one recording. Give a file that holds just one.")

    def begin(rng: np.random.Generator) -> Start:
        recorded = next((start_of(one, world, rng) for one in recordings if isinstance(one, Tracks)), None)
        return scattered(world, rng, agents, objects or {}, recorded)

    return Environment(machine, world, begin, frames, controlled, reward)
