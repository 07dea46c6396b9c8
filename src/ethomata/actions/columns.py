"""What each sense and motor is."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Column:
    """A `step` restates the last motors. A `category` is coded by its place in `levels`.

    An `angle` names the `distance` of the thing that it points at.
    """

    name: str
    kind: Literal["number", "distance", "angle", "step", "category"] = "number"
    levels: tuple[str, ...] = ()
    distance: str | None = None


@dataclass(frozen=True)
class Layout:
    """The columns of a set of episodes. Tracks are `spatial`; logs are not."""

    senses: tuple[Column, ...]
    motors: tuple[Column, ...]
    posture: tuple[str, ...] = ()
    spatial: bool = True

    @property
    def sense_names(self) -> list[str]:
        return [column.name for column in self.senses]

    @property
    def motor_names(self) -> list[str]:
        return [column.name for column in self.motors]
