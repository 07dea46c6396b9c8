"""Dataclasses as JSON and arrays, and back. Only declared field types are built, so no file picks the code."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from functools import cache
from types import GenericAlias, NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from pydantic import BaseModel

from ethomata.arrays import Bools, Floats, Ints
from ethomata.errors import InputError
from ethomata.machine.kinds import KINDS

_DTYPES: dict[Any, tuple[type, ...]] = {
    Floats: (np.float32, np.float64),
    Ints: (np.int8, np.int16, np.int32, np.int64),
    Bools: (np.bool_,),
}
_NAMES = {kind: name for kinds in KINDS.values() for name, kind in kinds.items()}
_hints = cache(get_type_hints)


def encode(value: Any, hint: Any, keep: Callable[[Any], str]) -> Any:
    """`keep` stores an array and gives its name."""
    parts = get_args(hint)
    if get_origin(hint) in (UnionType, Union) and value is not None:
        hint = parts[0]
    if hint in KINDS and type(value) not in _NAMES:
        raise InputError("A model with a controller written in Python cannot be saved. Keep the program instead.")
    if isinstance(value, np.ndarray):
        return {"array": keep(value)}
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    if dataclasses.is_dataclass(value):
        hints = _hints(value.__class__)
        fields = {f.name: encode(getattr(value, f.name), hints[f.name], keep) for f in dataclasses.fields(value)}
        return {"kind": _NAMES[type(value)], "fields": fields} if type(value) in _NAMES else fields
    if isinstance(value, Mapping):
        return {key: encode(part, None, keep) for key, part in value.items()}
    if isinstance(value, tuple | list):
        return [encode(part, parts[0] if ... in parts else None, keep) for part in value]
    value = value.item() if isinstance(value, np.generic) else value
    # JSON has no infinity.
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def decode(data: Any, hint: Any, fetch: Callable[[str], Any]) -> Any:
    """A value of type `hint`. Data of any other shape raises ValueError, TypeError or LookupError."""
    origin, parts = get_origin(hint), get_args(hint)
    if hint in _DTYPES:
        array = fetch(data["array"])
        return _required(array, array.dtype in _DTYPES[hint] and array.ndim > 0 and array.flags.c_contiguous)
    if origin in (UnionType, Union):
        if data is None and NoneType in parts:
            return None
        (other,) = (part for part in parts if part is not NoneType)
        return decode(data, other, fetch)
    if origin is Literal:
        return _required(data, data in parts)
    if origin is tuple:
        hints = parts[:1] * len(data) if parts[-1] is ... else parts
        return tuple(decode(*pair, fetch) for pair in zip(_required(data, isinstance(data, list)), hints, strict=True))
    if origin in (Mapping, dict):
        return {key: decode(part, parts[1], fetch) for key, part in dict.items(data)}
    if hint in KINDS or hint in _NAMES:
        return _built(KINDS[hint][data["kind"]] if hint in KINDS else hint, data["fields"], fetch)
    if dataclasses.is_dataclass(hint):
        return _built(hint, data, fetch)
    if issubclass(hint, tuple):
        return hint(*decode(data, GenericAlias(tuple, tuple(_hints(hint).values())), fetch))
    if issubclass(hint, BaseModel):
        return hint.model_validate(data)
    if hint is float:
        return float(_required(data, type(data) in (int, float) or data in ("inf", "-inf", "nan")))
    return _required(data, type(data) is hint)


def _built(kind: Any, data: Any, fetch: Callable[[str], Any]) -> Any:
    hints = _hints(kind)
    built = kind(**{name: decode(part, hints[name], fetch) for name, part in dict.items(data)})
    if hasattr(built, "check"):
        built.check()
    return built


def _required(value: Any, fits: bool) -> Any:
    if not fits:
        raise TypeError("a value has the wrong type")
    return value
