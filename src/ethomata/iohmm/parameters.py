"""The model's probabilities, and the expected counts from which they are estimated."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ethomata.arrays import Floats
from ethomata.errors import InputError
from ethomata.iohmm.checking import increasing_ages, numbers

# How far from 1 a distribution may sum; wide enough for one that was stored as float32.
SLACK = 1e-5


@dataclass(frozen=True, eq=False)
class Parameters:
    """initial (states,), transitions (symbols * classes, states, states) and mixing (states, actions).

    There are len(ages) + 1 classes. A state's age at frame t is the number of frames that it has run before
    t, its class is the number of `ages` that are at most that, and block `symbol * classes + class` of
    `transitions` governs the switch into t.
    """

    initial: Floats
    transitions: Floats
    mixing: Floats
    ages: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "ages", increasing_ages(self.ages))
        for name, axes in (("initial", 1), ("transitions", 3), ("mixing", 2)):
            object.__setattr__(self, name, _distributions(name, getattr(self, name), axes))
        if self.transitions.shape[1:] != (self.states, self.states) or len(self.mixing) != self.states:
            raise InputError(
                f"parameters: initial {self.initial.shape}, transitions {self.transitions.shape} and mixing "
                f"{self.mixing.shape} disagree. Pass (states,), (symbols, states, states) and "
                "(states, actions)."
            )
        if len(self.transitions) % self.classes:
            raise InputError(
                f"transitions: has {len(self.transitions)} blocks, but the ages {self.ages} make "
                f"{self.classes} classes. Pass one block for each symbol and class."
            )

    def updated(self, initial: Floats, transitions: Floats, mixing: Floats) -> "Parameters":
        """With other probabilities of the same shapes, unchecked: the checks would slow each step of EM."""
        new = object.__new__(Parameters)
        vars(new).update(initial=initial, transitions=transitions, mixing=mixing, ages=self.ages)
        return new

    @property
    def states(self) -> int:
        return len(self.initial)

    @property
    def actions(self) -> int:
        return self.mixing.shape[1]

    @property
    def classes(self) -> int:
        return len(self.ages) + 1

    @property
    def symbols(self) -> int:
        return len(self.transitions) // self.classes


def require_parameters(given: object) -> Parameters:
    if not isinstance(given, Parameters):
        raise InputError(f"parameters: is a {type(given).__name__}. Pass Parameters, such as a fit's .parameters.")
    return given


def _distributions(name: str, values: ArrayLike, axes: int) -> Floats:
    array = np.ascontiguousarray(numbers(name, values), dtype=np.float64)
    if array.ndim != axes or not array.size:
        raise InputError(f"{name}: has shape {array.shape}. Pass an array of {axes} axes, none of them empty.")
    if not (array.min() >= 0 and np.abs(array.sum(axis=-1) - 1).max() <= SLACK):
        raise InputError(f"{name}: is not a set of probabilities. Make each row non-negative, with sum 1.")
    return array


@dataclass(frozen=True, eq=False)
class Statistics:
    """Expected counts, shaped like the parameters of the same names. `+` and `sum` join recordings."""

    initial: Floats
    transitions: Floats
    mixing: Floats
    log_likelihood: float

    def __add__(self, other: "Statistics") -> "Statistics":
        if not isinstance(other, Statistics):
            return NotImplemented
        if (self.transitions.shape, self.mixing.shape) != (other.transitions.shape, other.mixing.shape):
            raise InputError("statistics: their shapes differ. Add only those of the same parameters.")
        return Statistics(
            self.initial + other.initial,
            self.transitions + other.transitions,
            self.mixing + other.mixing,
            self.log_likelihood + other.log_likelihood,
        )

    def __radd__(self, other: Literal[0]) -> "Statistics":
        return self if other == 0 else NotImplemented
