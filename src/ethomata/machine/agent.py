"""One running agent, for a robot or another simulator: a dict of senses in, a dict of motors out."""

import math
from collections.abc import Mapping

import numpy as np

from ethomata.actions.columns import Column
from ethomata.errors import InputError, suggestion
from ethomata.machine.machine import Machine
from ethomata.machine.running import Agents


class Agent:
    """`state` and `action` are those that made the last step, and None before the first."""

    def __init__(self, machine: Machine, rng: np.random.Generator) -> None:
        self.state: str | None = None
        self.action: str | None = None
        self._machine = machine
        self._agents = Agents(machine, 1, rng)
        self._columns = {column.name: (index, column) for index, column in enumerate(machine.layout.senses)}
        self._absent = np.array([[_absent(column, machine) for column in machine.layout.senses]], np.float64)

    def step(self, senses: Mapping[str, float | str | None]) -> dict[str, float | str]:
        """The motors for this frame. A thing left out of `senses` is unseen; the agent knows its own last step."""
        row = self._absent.copy()
        for name, value in senses.items():
            if name not in self._columns:
                raise InputError(f'There is no sense "{name}". {suggestion(name, self._columns)}')
            index, column = self._columns[name]
            row[0, index] = _number(column, value)
        decision = self._agents.step(row)
        self._agents.remember(decision.motors)
        machine, values = self._machine, decision.motors[0].tolist()
        self.state = machine.switching.states[self._agents.states[0]].name
        self.action = machine.actions[decision.actions[0]].name
        motors: dict[str, float | str] = {
            column.name: column.levels[int(value)] if column.levels else value
            for column, value in zip(machine.layout.motors, values, strict=True)
        }
        if machine.layout.spatial:
            self._absent[0, self._columns["speed"][0]] = math.hypot(values[0], values[1])
            self._absent[0, self._columns["turn"][0]] = values[2]
            if machine.study.objects:
                motors |= {"pick_up": int(decision.pick_up[0]), "let_go": int(decision.let_go[0])}
        return motors


def _absent(column: Column, machine: Machine) -> float:
    if column.kind == "distance":
        return math.inf
    given = not machine.layout.spatial or column.name in machine.study.senses.columns
    return math.nan if given or column.kind == "step" else 0.0


def _number(column: Column, value: float | str | None) -> float:
    if value is None:
        return math.nan
    if column.levels:
        return column.levels.index(value) if value in column.levels else math.nan
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f'The sense "{column.name}" must be a number, not {value!r}.') from None
