"""What agents perceive. Learning and simulation share this, so an agent senses in a run what it was taught on."""

import math
from typing import NamedTuple

import numpy as np

from ethomata.actions.columns import Column
from ethomata.arrays import Floats, Ints
from ethomata.compiling import kernel
from ethomata.errors import InputError
from ethomata.study.schema import Study
from ethomata.world.nearest import nearest_things
from ethomata.world.walls import Walls

MOTORS = (Column("forward"), Column("sideways"), Column("turn"))
TIME_IN_STATE = "time_in_state"
_OWN = (Column("carrying"), Column("speed", "step"), Column("turn", "step"))
_FIRST_PLACE = 10


class Things(NamedTuple):
    """Things in scenes: scene s is the rows of `poses` (x, y, heading) from `starts[s]` to `starts[s + 1]`.

    A scene is one frame of a recording, or one of several runs side by side. A thing at NaN is absent.
    """

    poses: Floats
    starts: Ints


def _pointer(name: str) -> list[Column]:
    return [
        Column(f"{name}_distance", "distance"),
        Column(f"{name}_bearing", "angle", distance=f"{name}_distance"),
    ]


def sense_columns(study: Study) -> tuple[Column, ...]:
    """The senses of tracks in this study, in the order in which `Perception` gives them."""
    columns = [*_OWN, *_pointer("wall"), *_pointer("group"), *_pointer("neighbour")]
    columns.append(Column("neighbour_heading", "angle", distance="neighbour_distance"))
    for place in study.places:
        columns += _pointer(place)
    for kind in study.objects:
        columns += [*_pointer(kind), Column(f"{kind}_visible")]
    for name in study.senses.columns:
        if name in (TIME_IN_STATE, *(column.name for column in columns)):
            raise InputError(f'senses.columns: there is already a sense "{name}". Rename that column.')
        columns.append(Column(name))
    return tuple(columns)


class Perception:
    def __init__(self, study: Study) -> None:
        self.columns = sense_columns(study)
        self.walls = Walls.of(study.arena)
        self._places = np.array([place.at for place in study.places.values()], np.float64).reshape(-1, 2)
        sights = [kind.sight for kind in study.objects.values()]
        self._sights = [(sight.range or math.inf, math.radians(sight.angle)) for sight in sights]

    def __call__(self, agents: Things, objects: list[Things], carrying: Floats, last_motors: Floats) -> Floats:
        """(agents, senses), given the free objects of each kind. The study's own sense columns are left NaN.

        What is absent or unseen is infinitely far, at bearing 0. What cannot be known is NaN.
        """
        poses, starts = agents
        sighted = np.empty((len(objects), len(poses)), np.int64)
        for kind, (things, sight) in enumerate(zip(objects, self._sights, strict=True)):
            sighted[kind] = nearest_things(poses, starts, things.poses, things.starts, *sight)
        senses = np.empty((len(poses), len(self.columns)))
        neighbours = nearest_things(poses, starts, poses, starts)
        _sense(poses, starts, carrying, last_motors, self.walls.nearest(poses), neighbours, self._places, senses)
        for kind, things in enumerate(objects):
            column = _FIRST_PLACE + 2 * len(self._places) + 3 * kind
            _sense_objects(poses, things.poses, sighted[kind], self._sights[kind][1] < math.tau, column, senses)
        return senses


@kernel
def _wrap(angle: float) -> float:
    """Into (-pi, pi]."""
    return angle - math.tau * np.ceil(angle / math.tau - 0.5)


@kernel
def _point_at(x: float, y: float, poses: Floats, agent: int) -> tuple[float, float]:
    """The distance and bearing of a point."""
    dx, dy = x - poses[agent, 0], y - poses[agent, 1]
    distance = math.sqrt(dx * dx + dy * dy)
    if distance == math.inf or distance == 0:
        return distance, 0.0
    return distance, _wrap(math.atan2(dy, dx) - poses[agent, 2])


@kernel
def _sense(
    poses: Floats,
    starts: Ints,
    carrying: Floats,
    last_motors: Floats,
    walls: Floats,
    neighbours: Ints,
    places: Floats,
    senses: Floats,
) -> None:
    for scene in range(len(starts) - 1):
        present, sum_x, sum_y = 0, 0.0, 0.0
        for agent in range(starts[scene], starts[scene + 1]):
            if math.isfinite(poses[agent, 0]):
                present, sum_x, sum_y = present + 1, sum_x + poses[agent, 0], sum_y + poses[agent, 1]
        for agent in range(starts[scene], starts[scene + 1]):
            for column in range(senses.shape[1]):
                senses[agent, column] = math.nan
            senses[agent, 0] = carrying[agent]
            if not math.isfinite(poses[agent, 0]):
                continue
            senses[agent, 1] = math.hypot(last_motors[agent, 0], last_motors[agent, 1])
            senses[agent, 2] = _wrap(last_motors[agent, 2])
            senses[agent, 3], senses[agent, 4] = _point_at(walls[agent, 0], walls[agent, 1], poses, agent)
            other = neighbours[agent]
            if other < 0:
                senses[agent, 5] = senses[agent, 7] = math.inf
                senses[agent, 6] = senses[agent, 8] = senses[agent, 9] = 0.0
            else:
                x, y = (sum_x - poses[agent, 0]) / (present - 1), (sum_y - poses[agent, 1]) / (present - 1)
                senses[agent, 5], senses[agent, 6] = _point_at(x, y, poses, agent)
                senses[agent, 7], senses[agent, 8] = _point_at(poses[other, 0], poses[other, 1], poses, agent)
                senses[agent, 9] = _wrap(poses[other, 2] - poses[agent, 2])
            for place in range(len(places)):
                column = _FIRST_PLACE + 2 * place
                senses[agent, column], senses[agent, column + 1] = _point_at(
                    places[place, 0], places[place, 1], poses, agent
                )


@kernel
def _sense_objects(poses: Floats, things: Floats, sighted: Ints, in_cone: bool, column: int, senses: Floats) -> None:
    for agent in range(len(poses)):
        thing = sighted[agent]
        if thing >= 0:
            senses[agent, column], senses[agent, column + 1] = _point_at(
                things[thing, 0], things[thing, 1], poses, agent
            )
            senses[agent, column + 2] = 1.0
        elif math.isfinite(poses[agent, 0]) and (math.isfinite(poses[agent, 2]) or not in_cone):
            senses[agent, column], senses[agent, column + 1], senses[agent, column + 2] = math.inf, 0.0, 0.0
