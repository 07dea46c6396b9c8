"""An action of a machine."""

from dataclasses import dataclass

from ethomata.actions.controller import Controller


@dataclass(frozen=True)
class Bout:
    recording: str
    id: str
    start_frame: int
    end_frame: int


@dataclass(frozen=True)
class Action:
    """`pick_up` is the chance per frame of taking an object in reach, and `let_go` of releasing a load."""

    name: str
    controller: Controller
    pick_up: float = 0.0
    let_go: float = 0.0
    description: str = ""
    examples: tuple[Bout, ...] = ()
