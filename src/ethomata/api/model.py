"""The model that users hold."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

import ethomata
from ethomata.api.segment import segmented_tables
from ethomata.api.simulate import simulated_tables
from ethomata.machine.agent import Agent
from ethomata.machine.machine import Machine
from ethomata.machine.storage import load_machine, save_machine
from ethomata.machine.wording import as_json, describe
from ethomata.spreading import Cluster
from ethomata.study.loading import StudySource

if TYPE_CHECKING:
    from ethomata.comparison.results import Comparison
    from ethomata.evaluation.experiments.results import Experiment
    from ethomata.evaluation.results import Evaluation
    from ethomata.simulation.environment import Environment


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """A learned state machine. `print(model)` gives its rules."""

    machine: Machine

    def __str__(self) -> str:
        return describe(self.machine.switching, self.machine.study.fps)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """A notebook shows the diagram."""
        return self.export("svg")

    def to_dict(self) -> dict[str, Any]:
        """What `show --json` prints."""
        return as_json(self.machine.switching)

    def segment(self, files: Any = None, *, study: StudySource = None, client: Cluster = None) -> pl.DataFrame:
        """A row for each agent and frame: recording, frame, id, state, action and probability."""
        return pl.concat(segmented_tables(self.machine, files, study, client))

    def simulate(
        self,
        start: Any = None,
        *,
        study: StudySource = None,
        frames: int | None = None,
        seed: int = 0,
        agents: int | None = None,
        objects: Mapping[str, int] | None = None,
    ) -> pl.DataFrame:
        """Tidy tracks with `action` and `state`, from the first frame of `start` or from random places."""
        pieces = simulated_tables(
            self.machine, start, study=study, frames=frames, seed=seed, agents=agents, objects=objects
        )
        return pl.concat(pieces)

    def agent(self, seed: int = 0) -> Agent:
        """One running agent: `agent.step(senses)` gives its motors."""
        return Agent(self.machine, np.random.default_rng(seed))

    def evaluate(self, files: Any = None, **options: Any) -> "Evaluation":
        """See `ethomata.evaluate`."""
        return ethomata.evaluate(self, files, **options)

    def experiment(self, start: Any = None, **options: Any) -> "Experiment":
        """See `ethomata.experiment`."""
        return ethomata.experiment(self, start, **options)

    def compare(self, files: Any = None, **options: Any) -> "Comparison":
        """See `ethomata.compare`."""
        return ethomata.compare(self, files, **options)

    def report(self, files: Any, path: str | os.PathLike[str], **options: Any) -> None:
        """See `ethomata.report`."""
        ethomata.report(self, files, path, **options)

    def export(self, to: str | None = None, path: str | os.PathLike[str] | None = None) -> str:
        """See `ethomata.export`."""
        return ethomata.export(self, to, path)

    def environment(self, start: Any = None, **options: Any) -> "Environment":
        """See `ethomata.environment`."""
        return ethomata.environment(self, start, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        save_machine(self.machine, path)


def load(path: str | os.PathLike[str]) -> Model:
    """The model that `Model.save` or `ethomata learn` wrote."""
    return Model(load_machine(path))


def show(model: Model | str | os.PathLike[str]) -> str:
    """The machine as rules that a person can read."""
    return str(as_model(model))


def segment(model: Model | str | os.PathLike[str], files: Any = None, **options: Any) -> pl.DataFrame:
    """`Model.segment`, for a model or its file."""
    return as_model(model).segment(files, **options)


def simulate(model: Model | str | os.PathLike[str], start: Any = None, **options: Any) -> pl.DataFrame:
    """`Model.simulate`, for a model or its file."""
    return as_model(model).simulate(start, **options)


def as_model(model: Model | str | os.PathLike[str]) -> Model:
    return model if isinstance(model, Model) else load(model)
