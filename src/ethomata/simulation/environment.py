"""The simulator as a PettingZoo parallel environment: your policies, among agents that the machine runs."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from ethomata.arrays import Floats
from ethomata.errors import InputError, listing, suggestion
from ethomata.machine.machine import Machine
from ethomata.machine.running import Agents
from ethomata.simulation.stage import Stage
from ethomata.simulation.starts import Start
from ethomata.study.schema import Study
from ethomata.world.observing import in_layout

Reward = Callable[[Mapping[str, float]], float]
ByAgent = dict[str, Any]
_HANDLING = ("pick_up", "let_go")


class Environment(ParallelEnv):  # type: ignore[misc]
    """An observation holds `sense_names`, and an action `motor_names`; a handling motor acts above 0.5.

    Observations are finite, for neural networks: what is unseen is at the distance `far`, and what
    is unknown is 0. `infos[agent]["senses"]` has the true senses, as `model.agent().step` takes them.
    """

    metadata = {"name": "ethomata_v0", "render_modes": [], "is_parallelizable": True}  # noqa: RUF012
    render_mode = None

    def __init__(
        self,
        machine: Machine,
        study: Study,
        begin: Callable[[np.random.Generator], Start],
        frames: int,
        controlled: int | Sequence[str] | None = None,
        reward: Reward | None = None,
    ) -> None:
        self._machine, self._study, self._begin, self._reward = machine, study, begin, reward
        self.max_cycles, self._rng = frames, np.random.default_rng(0)
        start = begin(self._rng)
        self.possible_agents = _chosen(start.ids, controlled)
        self.agents: list[str] = []
        self._rows = [start.ids.index(name) for name in self.possible_agents]
        self._others = np.setdiff1d(np.arange(len(start.ids)), self._rows)
        self._set_up(start)
        self.sense_names = machine.layout.sense_names
        self.motor_names = [*machine.layout.motor_names, *(_HANDLING if study.objects else ())]
        self.far = _far(machine, self.stage)
        step = machine.training.ranges.get("speed", (0, math.inf))[1]
        limits = np.array([[-step, -step, -np.pi, 0, 0], [step, step, np.pi, 1, 1]], np.float32)
        self._limits = limits[:, : len(self.motor_names)]
        senses = (len(self.sense_names),)
        self.observation_spaces = {name: Box(-np.inf, np.inf, senses) for name in self.possible_agents}
        self.action_spaces = {name: Box(*self._limits) for name in self.possible_agents}

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Box:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._set_up(self._begin(self._rng))
        self.agents = list(self.possible_agents)
        return self._observed()

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """An action is an array, or a dict such as `agent.step` gives. It is held to the action space."""
        if not self.agents:
            raise InputError("No run is under way. Call reset() before step().")
        stage, others = self.stage, self._others
        orders = np.zeros((len(stage.runs), 5))
        orders[self._rows, : len(self.motor_names)] = [self._order(name, actions) for name in self.agents]
        if others.size:
            orders[others] = np.column_stack(self._minds.step(self._senses[others])[:3])
        motors, before = orders[:, :3].copy(), int(stage.delivered[0])
        stage.step(motors, orders[:, 3] > 0.5, orders[:, 4] > 0.5)
        self._minds.remember(motors[others])
        self._perceive()
        observations, infos = self._observed()
        rewards = {
            name: float(self._reward(info["senses"]) if self._reward else stage.delivered[0] - before)
            for name, info in infos.items()
        }
        over = stage.frame >= self.max_cycles
        self.agents = [] if over else self.agents
        return observations, rewards, dict.fromkeys(infos, False), dict.fromkeys(infos, over), infos

    def _set_up(self, start: Start) -> None:
        self.stage = Stage(self._study, [start])
        self._minds = Agents(self._machine, len(self._others), self._rng)
        self._perceive()

    def _perceive(self) -> None:
        self._senses = in_layout(self.stage.senses(), self.stage.sense_names, self._machine.layout)

    def _observed(self) -> tuple[ByAgent, ByAgent]:
        senses, poses = self._senses[self._rows], self.stage.agents.poses[self._rows]
        finite = np.nan_to_num(senses, posinf=self.far, neginf=-self.far).astype(np.float32)
        known = senses.astype(object)
        known[np.isnan(senses)] = None
        infos = {
            name: {"senses": dict(zip(self.sense_names, row, strict=True)), "pose": tuple(pose)}
            for name, row, pose in zip(self.agents, known.tolist(), poses.tolist(), strict=True)
        }
        return dict(zip(self.agents, finite, strict=True)), infos

    def _order(self, name: str, actions: ByAgent) -> Floats:
        action = actions.get(name)
        if isinstance(action, Mapping) and set(action) <= set(self.motor_names):
            action = [action.get(motor, 0.0) for motor in self.motor_names]
        order = np.asarray(action)
        if order.shape != (len(self.motor_names),) or order.dtype.kind not in "fiub" or not np.isfinite(order).all():
            raise InputError(
                f'The action of "{name}" is {action!r}. Give a finite number for each of: {listing(self.motor_names)}.'
            )
        return order.clip(*self._limits)


def _chosen(ids: tuple[str, ...], controlled: int | Sequence[str] | None) -> list[str]:
    if controlled is None:
        return list(ids)
    count = controlled if isinstance(controlled, int) else len(controlled)
    if isinstance(controlled, int) or not count:
        if not 1 <= count <= len(ids):
            raise InputError(f"controlled: {count} of {len(ids)} agents cannot be. Give from 1 to {len(ids)}.")
        return list(ids[:count])
    names = [controlled] if isinstance(controlled, str) else list(dict.fromkeys(map(str, controlled)))
    for name in names:
        if name not in ids:
            raise InputError(f'controlled: there is no agent "{name}". {suggestion(name, ids)}')
    return names


def _far(machine: Machine, stage: Stage) -> float:
    """The arena's diagonal or, with no arena, twice the greatest distance seen in training."""
    if stage.study.arena.drawn:
        return float(np.hypot(*np.ptp(stage.perception.walls.bounds(), axis=0)))
    distances = [column.name for column in machine.layout.senses if column.kind == "distance"]
    return 2 * max(machine.training.ranges.get(name, (0, 0))[1] for name in distances) or 1.0
