"""A machine at work in many agents at once: perceive, switch state, then act."""

from typing import NamedTuple

import numpy as np

from ethomata.actions.controller import Situation
from ethomata.actions.features import LAGS
from ethomata.arrays import Bools, Floats, Ints
from ethomata.compiling import kernel
from ethomata.machine.cast import cast_of
from ethomata.machine.machine import Machine
from ethomata.machine.tables import action_weights, rule_tables
from ethomata.world.triggers import NO, YES, Triggers

# How much more it counts that tracks began in a state than that they spent their time in it.
_BEGINNINGS = 4.0


class Decision(NamedTuple):
    """By agent: the `motors`, whether it tries to `pick_up` and to `let_go`, and the action that chose them."""

    motors: Floats
    pick_up: Bools
    let_go: Bools
    actions: Ints


class Agents:
    """`states` is -1 until the first step. `fired` is the trigger that decided the last step, or -1.

    An agent's steps are those of the controllers times its entry in `paces`.
    """

    def __init__(self, machine: Machine, count: int, rng: np.random.Generator, paces: Floats | None = None) -> None:
        self.machine, self.rng = machine, rng
        self.states, self.fired = np.full(count, -1), np.full(count, -1)
        self.time_in_state = np.zeros(count)
        self._width = len(machine.layout.motors)
        self._earlier = np.full((count, LAGS * self._width), np.nan)
        self._columns = {name: index for index, name in enumerate(machine.layout.sense_names)}
        self._triggers = Triggers.of(machine.switching.triggers, machine.layout.sense_names)
        self._tables = rule_tables(machine.switching)
        self._runs = action_weights([state.runs for state in machine.switching.states], machine.action_names)
        self._cast = cast_of(machine)
        self._actions, self._time_in_action = np.full(count, -1), np.zeros(count, np.int64)
        self._gains = np.ones((count, self._width))
        if paces is not None:
            self._gains[:, :2] = paces[:, None]

    def step(self, senses: Floats) -> Decision:
        """Switch, then act. Follow it with `remember`."""
        count, (controllers, roles, handling) = len(senses), self._cast
        answers = self._triggers.ask(senses, self.time_in_state)
        draws = self.rng.random((count, 4))
        if self.states[0] < 0:
            self.states = self._first_states(answers)
        chosen, handles = np.empty(count, np.int64), np.empty((2, count), bool)
        order, chances, _ = self._tables
        _switch(answers, order, chances, draws, self.states, self.time_in_state, self.fired)
        _choose(
            self.states,
            self._runs,
            roles,
            handling,
            draws,
            self._actions,
            self._time_in_action,
            chosen,
            handles,
        )
        situation = Situation(senses, self._columns, self.machine.features.encode(senses, self._earlier))
        motors = np.empty((count, self._width))
        for index in np.bincount(chosen).nonzero()[0].tolist():
            agents = (chosen == index).nonzero()[0]
            motors[agents] = controllers[index].act(situation, agents, self.rng)
        return Decision(motors * self._gains, handles[0], handles[1], self._actions.copy())

    def remember(self, motors: Floats) -> None:
        """Keep the step as it was really made, which a wall may have cut short."""
        self._earlier = np.concatenate([motors / self._gains, self._earlier[:, : (LAGS - 1) * self._width]], axis=1)

    def _first_states(self, answers: Ints) -> Ints:
        """Drawn by how often tracks began in each state, by its share, and by how usual these answers are in it."""
        holds = self._tables.holds.clip(1e-5, 1 - 1e-5)
        shares = np.array([state.share + _BEGINNINGS * state.starts for state in self.machine.switching.states])
        fit = np.log(shares + 1e-12) + (answers == YES) @ np.log(holds).T + (answers == NO) @ np.log1p(-holds).T
        return (fit + self.rng.gumbel(size=fit.shape)).argmax(1)


@kernel
def _pick(chances: Floats, draw: float) -> int:
    picked = 0
    for index in range(len(chances)):
        if chances[index] > 0:
            picked = index
            draw -= chances[index]
            if draw < 0:
                break
    return picked


@kernel
def _switch(
    answers: Ints, order: Ints, chances: Floats, draws: Floats, states: Ints, ages: Floats, fired: Ints
) -> None:
    for agent in range(len(states)):
        state, rank = states[agent], 0
        while order[state, rank] >= 0 and answers[agent, order[state, rank]] != YES:
            rank += 1
        states[agent] = _pick(chances[state, rank], draws[agent, 0])
        fired[agent] = order[state, rank]
        ages[agent] = ages[agent] + 1 if states[agent] == state else 1


@kernel
def _choose(
    states: Ints,
    runs: Floats,
    roles: Ints,
    handling: Floats,
    draws: Floats,
    actions: Ints,
    ages: Ints,
    chosen: Ints,
    handles: Bools,
) -> None:
    """Each agent's action, and then the controller that makes this step of it."""
    for agent in range(len(states)):
        action = _pick(runs[states[agent]], draws[agent, 1])
        ages[agent] = min(ages[agent] + 1, roles.shape[2] - 1) if action == actions[agent] else 0
        actions[agent] = action
        chosen[agent] = controller = roles[states[agent], action, ages[agent]]
        handles[0, agent] = draws[agent, 2] < handling[controller, 0]
        handles[1, agent] = draws[agent, 3] < handling[controller, 1]
