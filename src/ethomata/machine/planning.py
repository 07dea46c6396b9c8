"""Planning units: runs of actions that recur together, and the plan as their order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import groupby, pairwise
from typing import Any

Run = tuple[str, ...]

_FEWEST_TIMES = 2
_NEARLY_ALWAYS = 0.85
_STEPS_SHOWN = 24


@dataclass(frozen=True)
class Unit:
    name: str
    actions: tuple[str, ...]
    times: int


@dataclass(frozen=True, repr=False)
class Plan:
    """`orders` gives, for each recording or agent, its units and the actions that are in none, in order."""

    units: tuple[Unit, ...]
    orders: Mapping[str, tuple[str, ...]]

    def __str__(self) -> str:
        lines = [f"  {unit.name} ({unit.times} times): {' -> '.join(unit.actions)}" for unit in self.units]
        lines = ["Planning units", *(lines or ["  none: no run of actions recurs reliably"]), "", "Plan"]
        return "\n".join(lines + [f"  {name}: {_in_words(order)}" for name, order in self.orders.items()])

    __repr__ = __str__

    def to_dict(self) -> dict[str, Any]:
        units = [asdict(unit) | {"actions": list(unit.actions)} for unit in self.units]
        return {"units": units, "plan": {name: list(order) for name, order in self.orders.items()}}


def plan_of(sequences: Mapping[str, Sequence[str]]) -> Plan:
    """From the actions of each track's bouts. Neighbours are joined, most tightly bound first, while any are."""
    orders: list[list[Run]] = [[(action,) for action in sequence] for sequence in sequences.values()]
    while pair := _bound_pair(orders):
        orders = [_joined(order, pair) for order in orders]
    times = Counter(run for order in orders for run in order)
    recurring = [run for run in times if len(run) > 1 and times[run] >= _FEWEST_TIMES]
    names = {run: f"unit {number}" for number, run in enumerate(recurring, 1)}
    return Plan(
        tuple(Unit(name, run, times[run]) for run, name in names.items()),
        {
            track: tuple(step for run in order for step in ([names[run]] if run in names else run))
            for track, order in zip(sequences, orders, strict=True)
        },
    )


def _bound_pair(orders: list[list[Run]]) -> tuple[Run, Run] | None:
    """Two runs are bound if each nearly always comes with the other.

    A single action may serve in several units, as a stop does, so beside one it is enough that its partner does.
    """
    times = Counter(run for order in orders for run in order)
    best, tightest = None, (0.0, 0.0)
    for (first, second), count in Counter(pair for order in orders for pair in pairwise(order)).items():
        # A recording may end, or begin, between the two.
        onward = count / (times[first] - 0.5 * sum(order[-1:] == [first] for order in orders))
        backward = count / (times[second] - 0.5 * sum(order[:1] == [second] for order in orders))
        ahead, behind = onward >= _NEARLY_ALWAYS, backward >= _NEARLY_ALWAYS
        bound = (ahead and (behind or len(second) == 1)) or (behind and len(first) == 1)
        tightness = min(onward, backward), float(count)
        if bound and first != second and count >= _FEWEST_TIMES and tightness > tightest:
            best, tightest = (first, second), tightness
    return best


def _joined(order: list[Run], pair: tuple[Run, Run]) -> list[Run]:
    joined: list[Run] = []
    for run in order:
        if joined and (joined[-1], run) == pair:
            joined[-1] += run
        else:
            joined.append(run)
    return joined


def _in_words(order: Sequence[str]) -> str:
    counted = [(step, len(list(repeats))) for step, repeats in groupby(order)]
    steps = [step if count == 1 else f"{step} x{count}" for step, count in counted]
    more = f" and {len(steps) - _STEPS_SHOWN} more steps" if len(steps) > _STEPS_SHOWN else ""
    return " -> ".join(steps[:_STEPS_SHOWN]) + more
