"""States, and the rules that switch between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ethomata.study.expressions import comparisons, parse

_SLACK = 1e-6


@dataclass(frozen=True)
class State:
    """`runs` gives the actions that a running agent takes in this state, with their chances.

    `mixing` gives the actions that detection reports in it, its errors included. `share` is of all frames.
    `holds` is, for each trigger, the share of this state's frames on which it holds.
    `frames` is the number of frames at which it could have been seen to switch.
    `starts` is the share of tracks that begin in it, which for a plan marks the first step.
    """

    name: str
    runs: Mapping[str, float]
    mixing: Mapping[str, float] = field(default_factory=dict)
    share: float = 0.0
    holds: Mapping[str, float] = field(default_factory=dict)
    frames: float = 0.0
    starts: float = 0.0


@dataclass(frozen=True)
class Rule:
    """In `source`, when the trigger holds, go to `target` with this probability per frame.

    It fired `count` times in the `chances` frames on which it was the one to decide. `interval` is a 95%
    interval for the probability. A `pinned` rule is the user's; an `assumed` one frees agents from a trap.
    """

    source: str
    target: str
    when: str | None
    probability: float
    count: float = 0.0
    chances: float = 0.0
    interval: tuple[float, float] | None = None
    pinned: bool = False
    assumed: bool = False


@dataclass(frozen=True)
class Threshold:
    """A number in a learned trigger, with its 95% interval."""

    trigger: str
    sense: str
    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Memory:
    """Telling apart two states of this action raised the held-out log-likelihood by `gain`."""

    action: str
    gain: float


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
    thresholds: tuple[Threshold, ...] = ()
    memories: tuple[Memory, ...] = ()

    @property
    def state_names(self) -> list[str]:
        return [state.name for state in self.states]

    @property
    def idle_triggers(self) -> list[str]:
        """Those that no rule needs, whether as they are, negated, or as a part of another."""
        parts = {name: set(comparisons(parse(source))) for name, source in self.triggers.items()}
        used = [parts[rule.when] for rule in self.rules if rule.when is not None]
        return [name for name, own in parts.items() if not any(own <= other for other in used)]

    def check(self) -> None:
        names = self.state_names
        if not names or len(set(names)) < len(names):
            raise ValueError("its states are missing, or two have one name")
        for state in self.states:
            weights = [*state.runs.values(), *state.mixing.values(), *state.holds.values(), state.share]
            if not (all(0 <= weight <= 1 + _SLACK for weight in weights) and sum(state.runs.values()) > 0):
                raise ValueError(f'the weights of state "{state.name}" are not probabilities')
        for source in self.triggers.values():
            parse(source)
        totals: dict[tuple[str, str | None], float] = {}
        for rule in self.rules:
            if not ({rule.source, rule.target} <= set(names) and rule.when in (None, *self.triggers)):
                raise ValueError(f'a rule of "{rule.source}" names an unknown state or trigger')
            total = totals[rule.source, rule.when] = totals.get((rule.source, rule.when), 0) + rule.probability
            if not (rule.probability >= 0 and total <= 1 + _SLACK and rule.chances >= 0):
                raise ValueError(f'the rules of "{rule.source}" do not hold probabilities')
