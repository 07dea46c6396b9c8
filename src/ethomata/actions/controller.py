"""What a running agent asks of an action."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from ethomata.arrays import Floats, Ints


class Situation(NamedTuple):
    """What some agents know at one frame: (agents, senses), each sense's column, and (agents, features)."""

    senses: Floats
    columns: Mapping[str, int]
    features: Floats

    def sense(self, name: str, agents: Ints) -> Floats:
        return self.senses[agents, self.columns[name]]


class Controller(Protocol):
    def act(self, situation: Situation, agents: Ints, rng: np.random.Generator) -> Floats:
        """One draw of the motors for each of these rows of the situation: (len(agents), motors)."""
        ...
