"""A controller that a user writes as a Python function."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ethomata.actions.controller import Situation
from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError, suggestion

Law = Callable[[Mapping[str, Floats], np.random.Generator], Mapping[str, ArrayLike]]


@dataclass(frozen=True)
class FunctionController:
    """`law(senses, rng)` takes an array for each sense, and gives a number or an array for each motor.

    A motor that it leaves out is 0.
    """

    name: str
    law: Law
    motors: tuple[str, ...]

    def act(self, situation: Situation, agents: Ints, rng: np.random.Generator) -> Floats:
        given, place = self.law(_Senses(situation, agents), rng), f'The controller "{self.name}"'
        if not isinstance(given, Mapping):
            raise InputError(f"{place} gave a {type(given).__name__}. Return a dict with an entry for each motor.")
        motors = np.zeros((len(agents), len(self.motors)))
        for name, values in given.items():
            if name not in self.motors:
                raise InputError(f'{place} sets "{name}", which is no motor. {suggestion(name, self.motors)}')
            if np.shape(values) not in ((), agents.shape):
                raise InputError(
                    f'{place} gave "{name}" the shape {np.shape(values)}. Give a number, or one for each of '
                    f"the {len(agents)} entries of a sense."
                )
            motors[:, self.motors.index(name)] = values
        # A sense is NaN where it is unknown, as is `speed` on a track's first frame.
        return np.nan_to_num(motors, nan=0.0, posinf=0.0, neginf=0.0)


@dataclass(frozen=True, eq=False)
class _Senses(Mapping[str, Floats]):
    situation: Situation
    agents: Ints

    def __getitem__(self, name: str) -> Floats:
        return self.situation.sense(name, self.agents)

    def __iter__(self) -> Iterator[str]:
        return iter(self.situation.columns)

    def __len__(self) -> int:
        return len(self.situation.columns)
