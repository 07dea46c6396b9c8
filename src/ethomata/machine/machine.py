"""Everything that is learned."""

from dataclasses import dataclass, field

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.actions.features import LAGS, NEAR_COSINE, Features
from ethomata.machine.action import Action
from ethomata.machine.detection import Detector
from ethomata.machine.switching import Switching
from ethomata.machine.tables import rule_tables
from ethomata.machine.training import Training
from ethomata.study.schema import Study
from ethomata.world.perception import MOTORS
from ethomata.world.triggers import Triggers


@dataclass(frozen=True)
class Machine:
    """A hand-written machine has no detector: it runs, but cannot segment."""

    study: Study
    layout: Layout
    features: Features
    actions: tuple[Action, ...]
    switching: Switching
    detector: Detector | None = None
    training: Training = field(default_factory=Training)

    @property
    def action_names(self) -> list[str]:
        return [action.name for action in self.actions]

    def check(self) -> None:
        """Kernels trust their indices, so a machine from a file must show that its parts fit together."""
        features, motors = len(self.features.sources), len(self.layout.motors)
        recipes, senses = self.features.recipes, len(self.layout.senses)
        limits = np.array([NEAR_COSINE + 1, senses + LAGS * motors, max(senses, 1)])
        if (recipes.shape, self.features.constants.shape) != ((features, 3), (features, 5)):
            raise ValueError("the features' arrays disagree")
        if recipes.dtype != np.int64 or ((recipes < 0) | (recipes >= limits)).any():
            raise ValueError("a feature reads a column that there is not")
        if self.layout.spatial and motors != len(MOTORS):
            raise ValueError("tracks have three motors")
        for action in self.actions:
            action.controller.check_against(features, motors)  # type: ignore[attr-defined]
        if self.detector is not None:
            self.detector.check_against(self.layout, features, len(self.actions))
        states = self.switching.states
        if not states or any(not state.runs or set(state.runs) - set(self.action_names) for state in states):
            raise ValueError("a state runs an action that there is not")
        rule_tables(self.switching)
        Triggers.of(self.switching.triggers, self.layout.sense_names)
