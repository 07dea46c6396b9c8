"""States, and the rules that switch between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class State:
    """`runs` gives the actions that a running agent takes in this state, with their chances.

    `mixing` gives the actions that detection reports in it, its errors included. `share` is of all frames.
    `holds` is, for each trigger, the share of this state's frames on which it holds.
    """

    name: str
    runs: Mapping[str, float]
    mixing: Mapping[str, float] = field(default_factory=dict)
    share: float = 0.0
    holds: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Rule:
    """In `source`, when the trigger holds, go to `target` with this probability per frame."""

    source: str
    target: str
    when: str | None
    probability: float
    count: float = 0.0


@dataclass(frozen=True)
class Switching:
    """A state tries its rules' triggers in order, and the first that holds decides.

    All of the state's rules on that trigger share one draw, and what is left is the chance of staying.
    Rules with no trigger apply when none holds.
    """

    states: tuple[State, ...]
    rules: tuple[Rule, ...]
    triggers: Mapping[str, str]
    log_likelihood: float = 0.0
    converged: bool = True

    @property
    def state_names(self) -> list[str]:
        return [state.name for state in self.states]
