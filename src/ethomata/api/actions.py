"""`ethogram`, `rename`, `merge` and `plan`: look at a model's actions, edit them, and find their order."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ethomata.api.model import Model, as_model
from ethomata.api.segment import segmented_tables
from ethomata.machine.action import Bout
from ethomata.machine.editing import merged, renamed
from ethomata.machine.paces import paces_in_words
from ethomata.machine.planning import Plan, plan_of
from ethomata.recordings.bouts import bouts_of
from ethomata.study.loading import StudySource

ModelSource = Model | str | os.PathLike[str]


@dataclass(frozen=True)
class Entry:
    """`share` is of all the frames that were learned from."""

    name: str
    share: float
    description: str
    examples: tuple[Bout, ...]


@dataclass(frozen=True, repr=False)
class Ethogram:
    """A model's actions. `paces[recording][id]` is the factor on an agent's steps, where that is not 1."""

    actions: tuple[Entry, ...]
    paces: Mapping[str, Mapping[str, float]]

    def __str__(self) -> str:
        lines = []
        for entry in self.actions:
            lines += [f"{entry.name} ({entry.share:.1%} of the time)", f"  {entry.description}"]
            lines += [
                f"  see {bout.recording}, id {bout.id}, frames {bout.start_frame} to {bout.end_frame}"
                for bout in entry.examples
            ]
        return "\n".join(lines + (["", paces_in_words(self.paces)] if self.paces else []))

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def ethogram(model: ModelSource) -> Ethogram:
    """Each action with a line on what it does, and bouts in which to see it."""
    machine = as_model(model).machine
    entries = (
        Entry(
            action.name,
            sum(state.share * state.runs.get(action.name, 0.0) for state in machine.switching.states),
            action.description,
            action.examples,
        )
        for action in machine.actions
    )
    return Ethogram(tuple(entries), machine.training.paces)


def rename(model: ModelSource, names: Mapping[str, str]) -> Model:
    """A model in which each action that is a key of `names` is called by its value."""
    return Model(renamed(as_model(model).machine, names))


def merge(model: ModelSource, names: Sequence[str], into: str) -> Model:
    """A model that reports these actions as one, called `into`. Its agents run as before."""
    return Model(merged(as_model(model).machine, [names] if isinstance(names, str) else names, into))


def plan(model: ModelSource, files: Any = None, *, study: StudySource = None) -> Plan:
    """The runs of actions that recur in `files`, and the order in which each recording or agent does them."""
    sequences = {}
    for table in segmented_tables(as_model(model).machine, files, study):
        agents = bouts_of(table).partition_by("recording", "id", as_dict=True)
        for (recording, agent), bouts in agents.items():
            actions = bouts["action"]
            name = f"{recording}, id {agent}" if len(agents) > 1 else str(recording)
            sequences[name] = actions.filter(actions.ne_missing(actions.shift())).to_list()
    return plan_of(sequences)
