"""Evidence: how well each action explains each frame."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ethomata.actions.columns import Layout
from ethomata.arrays import Floats
from ethomata.world.episodes import Episodes


class Detector(Protocol):
    def evidence(self, episodes: Episodes, features: Floats) -> Floats:
        """Log evidence, (rows, actions) float32, from whole recordings. It may look ahead, but not at labels."""
        ...

    def check_against(self, layout: Layout, features: int, actions: int) -> None:
        """Raise ValueError unless it fits a model with these columns and counts."""
        ...


class Evidence(NamedTuple):
    """Both are (rows, actions) float32 logarithms, with -inf for each action that a row's label rules out.

    `detected` is the best guess at the actions. It may lean on the senses and on later frames, so it can
    invent or shift the very rule that it then supports. `motor` is P(motors | senses) alone, which cannot.
    """

    detected: Floats
    motor: Floats


@dataclass(frozen=True)
class FoundActions:
    """The actions of some episodes, from their labels or by discovery."""

    names: tuple[str, ...]
    detector: Detector
    evidence: Evidence
