"""Checks that the engine's public functions share."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ethomata.arrays import Ints
from ethomata.errors import InputError


def numbers(name: str, values: ArrayLike) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise InputError(f"{name}: is a masked array, whose mask would be lost. Fill it in with .filled().")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name}: its rows differ in length. Pass one rectangular array.") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name}: holds {array.dtype} values. Pass an array of real numbers.")
    return array


def whole_numbers(name: str, values: ArrayLike) -> Ints:
    array = numbers(name, values)
    if array.dtype.kind == "f" and not ((np.abs(array) < 2.0**53) & (array == np.round(array))).all():
        raise InputError(f"{name}: holds a fraction, NaN or infinity. Pass whole numbers.")
    return array.astype(np.int64, copy=False)


def count(name: str, value: object, least: int) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name}: is {value!r}. Pass a whole number of at least {least}.")
    return int(value)


def amount(name: str, value: object) -> float:
    if not isinstance(value, int | float | np.integer | np.floating) or not 0 <= value < np.inf:
        raise InputError(f"{name}: is {value!r}. Pass a finite number of at least 0.")
    return float(value)


def increasing_ages(ages: Iterable[int]) -> tuple[int, ...]:
    if not isinstance(ages, Iterable):
        raise InputError(f"ages: is {ages!r}. Pass a tuple of frame counts, such as (5, 20).")
    checked = tuple(count("ages", age, least=1) for age in ages)
    if any(later <= earlier for earlier, later in pairwise(checked)):
        raise InputError(f"ages: {checked} does not increase. Sort it and drop repeats.")
    return checked


def spread(name: str, array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise InputError(f"{name}: has shape {array.shape}. Pass one that broadcasts to {shape}.") from None
