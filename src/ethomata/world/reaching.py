"""Which objects an agent could pick up. Learning counts its chances by the rule that the simulator applies."""

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.study.schema import ObjectKind
from ethomata.world.nearest import nearest_things
from ethomata.world.perception import Things

_SHARE_OF_SIGHT = 0.1
_STEPS = 3.0


def within_reach(agents: Things, things: Things, kind: ObjectKind, radius: float, last_motors: Floats) -> Ints:
    """For each agent, the nearest of these objects if it is within reach, else -1.

    Where the study gives no `reach`, it is the greatest of the body's width, a tenth of the range of sight,
    and three steps at the agent's present speed.
    """
    if kind.reach:
        return nearest_things(*agents, *things, kind.reach)
    least = max(2 * radius, _SHARE_OF_SIGHT * (kind.sight.range or 0.0))
    reaches = np.fmax(least, _STEPS * np.hypot(last_motors[:, 0], last_motors[:, 1]))
    found = nearest_things(*agents, *things, float(reaches.max(initial=0.0)))
    near = np.flatnonzero(found >= 0)
    apart = np.hypot(*(things.poses[found[near], :2] - agents.poses[near, :2]).T)
    found[near[apart > reaches[near]]] = -1
    return found
