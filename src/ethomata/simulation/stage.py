"""The bodies and objects of several runs, side by side in copies of one world."""

from collections.abc import Sequence

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.simulation.starts import Start
from ethomata.study.schema import ObjectKind, Study
from ethomata.world.perception import Perception, Things
from ethomata.world.reaching import within_reach

_EMPTY_HANDED = -1


def _starts(counts: list[int]) -> Ints:
    return np.cumsum([0, *counts], dtype=np.int64)


class Stage:
    """Agents are rows, run after run. `delivered` counts each run's deliveries."""

    def __init__(self, study: Study, starts: Sequence[Start]) -> None:
        self.study, self.frame = study, 0
        self.perception = Perception(study)
        self.sense_names = [column.name for column in self.perception.columns]
        self.agents = Things(np.concatenate([start.poses for start in starts]), _starts([len(s.ids) for s in starts]))
        self.runs = np.repeat(np.arange(len(starts)), np.diff(self.agents.starts))
        self.carrying = np.concatenate([start.carrying for start in starts])
        self.delivered = np.zeros(len(starts), np.int64)
        self._last_motors = np.full((len(self.runs), 3), np.nan)
        self._blocked = np.zeros(len(self.runs), np.int64)
        self._columns = [start.columns for start in starts]
        self._kinds = list(study.objects.values())
        self._loads = np.full((len(self.runs), 2), _EMPTY_HANDED)
        self.objects = [self._lay_out(index, kind, starts) for index, kind in enumerate(study.objects)]
        self._margin = max(study.agent.radius, 1e-3 * self.perception.walls.size)

    def senses(self) -> Floats:
        senses = self.perception(self.agents, self.objects, self.carrying, self._last_motors)
        if self.study.senses.columns:
            for columns, first in zip(self._columns, self.agents.starts, strict=False):
                if columns is not None:
                    now = columns[min(self.frame, len(columns) - 1)]
                    senses[first : first + len(now), -now.shape[1] :] = now
        return senses

    def step(self, motors: Floats, pick_up: Bools, let_go: Bools) -> None:
        """Pick up and let go, then move everyone. `motors` ends as the steps that were really made."""
        if self.objects:
            loaded = self.carrying > 0
            for agent in (let_go & loaded).nonzero()[0].tolist():
                self._let_go(agent)
            if (trying := pick_up > loaded).any():
                self._pick_up(trying)
        self.perception.walls.move(self.agents.poses, motors, self._blocked, self._margin)
        self._last_motors = motors
        self.frame += 1

    def _lay_out(self, index: int, kind: str, starts: Sequence[Start]) -> Things:
        """A load held at the start counts as the first kind, and gets a row of its own."""
        places = []
        for start, first in zip(starts, self.agents.starts, strict=False):
            places.append(start.objects.get(kind, np.empty((0, 2))))
            for agent in first + np.flatnonzero(start.carrying * (index == 0)):
                self._loads[agent] = index, sum(map(len, places))
                places.append(np.full((1, 2), np.nan))
        counts = [len(start.objects.get(kind, ())) + int(start.carrying.sum()) * (index == 0) for start in starts]
        return Things(np.ascontiguousarray(np.concatenate(places), np.float64), _starts(counts))

    def _pick_up(self, trying: Bools) -> None:
        for index, (kind, things) in enumerate(zip(self._kinds, self.objects, strict=True)):
            found = within_reach(self.agents, things, kind, self.study.agent.radius, self._last_motors)
            for agent in (trying & (found >= 0)).nonzero()[0]:
                if not self.carrying[agent] and not np.isnan(things.poses[found[agent], 0]):
                    things.poses[found[agent]] = np.nan
                    self.carrying[agent], self._loads[agent] = 1.0, (index, found[agent])

    def _let_go(self, agent: int) -> None:
        index, thing = self._loads[agent]
        place = self.agents.poses[agent, :2]
        self.carrying[agent], self._loads[agent] = 0.0, _EMPTY_HANDED
        if self._arrived(self._kinds[index], place):
            self.delivered[self.runs[agent]] += 1
        else:
            self.objects[index].poses[thing] = place

    def _arrived(self, kind: ObjectKind, place: Floats) -> bool:
        goal = kind.deliver_to
        return goal is not None and bool(np.hypot(*(place - self.study.places[goal.place].at)) <= goal.within)
