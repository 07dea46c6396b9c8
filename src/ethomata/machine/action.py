"""An action of a machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ethomata.actions.controller import Controller


@dataclass(frozen=True)
class Bout:
    recording: str
    id: str
    start_frame: int
    end_frame: int


@dataclass(frozen=True)
class Action:
    """`pick_up` is the chance per frame of taking an object in reach, and `let_go` of releasing a load.

    `openings` make the first steps of a bout in place of the `controller`, one each. An action made by merging
    others keeps them as `variants`, by the name of the state that runs each.
    """

    name: str
    controller: Controller
    pick_up: float = 0.0
    let_go: float = 0.0
    description: str = ""
    examples: tuple[Bout, ...] = ()
    openings: tuple[Controller, ...] = ()
    variants: Mapping[str, "Action"] = field(default_factory=dict)

    @property
    def controllers(self) -> list[Controller]:
        """Every controller that may make one of its steps."""
        others = [controller for variant in self.variants.values() for controller in variant.controllers]
        return [self.controller, *self.openings, *others]
