"""Everything that is learned."""

from dataclasses import dataclass, field

from ethomata.actions.columns import Layout
from ethomata.actions.features import Features
from ethomata.machine.action import Action
from ethomata.machine.detection import Detector
from ethomata.machine.switching import Switching
from ethomata.machine.training import Training
from ethomata.study.schema import Study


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
