"""Take the data out of a pickle without unpickling it: nothing is imported, and nothing is called."""

import pickletools
from dataclasses import dataclass
from typing import Any

import numpy as np

from ethomata.arrays import Floats

MAX_STEPS = 2_000_000
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_VALUES = ("INT", "LONG", "FLOAT", "STRING", "UNICODE", "BYTE")
_SHORT_LISTS = {"EMPTY_LIST": 0, "EMPTY_SET": 0, "EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}


@dataclass(repr=False, eq=False)
class Call:
    """A call that the pickle asked for, and the state that it would have given the result."""

    name: Any
    arguments: Any = None
    state: Any = None


def contents(pickle: bytes) -> Any:
    """Numbers, text, lists (for tuples and sets too), dicts with text keys, and a Call for anything else."""
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def take(start: int) -> list[Any]:
        items = stack[start:]
        del stack[start:]
        return items

    for step, (opcode, value, _) in enumerate(pickletools.genops(pickle)):
        name = opcode.name
        if step > MAX_STEPS:
            raise ValueError(f"its pickle has over {MAX_STEPS:,} steps")
        if name == "MARK":
            marks.append(len(stack))
        elif name.endswith("PUT") or name == "MEMOIZE":
            memo[len(memo) if value is None else value] = stack[-1]
        elif name.endswith("GET"):
            stack.append(memo[value])
        elif name in _CONSTANTS or any(word in name for word in _VALUES):
            stack.append(_CONSTANTS.get(name, value))
        elif name in ("LIST", "TUPLE", "FROZENSET"):
            stack.append(take(marks.pop()))
        elif name in _SHORT_LISTS:
            stack.append(take(len(stack) - _SHORT_LISTS[name]))
        elif name in ("APPEND", "APPENDS", "ADDITEMS"):
            items = take(-1 if name == "APPEND" else marks.pop())
            stack[-1].extend(items)
        elif name in ("EMPTY_DICT", "DICT", "SETITEM", "SETITEMS"):
            items = [] if name == "EMPTY_DICT" else take(-2 if name == "SETITEM" else marks.pop())
            if name.endswith("DICT"):
                stack.append({})
            stack[-1].update(pair for pair in zip(items[::2], items[1::2], strict=True) if type(pair[0]) is str)
        elif name in ("GLOBAL", "STACK_GLOBAL"):
            stack.append(Call(value.split()[-1] if value else take(-2)[1]))
        elif name in ("REDUCE", "NEWOBJ"):
            function, arguments = take(-2)
            stack.append(Call(function.name, arguments))
        elif name == "BUILD":
            state = stack.pop()
            stack[-1].state = state
        elif name not in ("PROTO", "FRAME", "STOP"):
            raise ValueError(f"its pickle holds more than plain data: {name}")
    return stack.pop()


def numbers_in(item: Any) -> Floats:
    """A number, or a numpy array or scalar of numbers."""
    if isinstance(item, int | float):
        return np.array(float(item))
    if item.name == "scalar":
        (kind, content), shape, by_column = item.arguments, [], False
    else:
        _, shape, kind, by_column, content = item.state
    code, order = kind.arguments[0], kind.state[1]
    if code not in ("f2", "f4", "f8", "i4", "i8") or order not in ("<", ">"):
        raise ValueError("its pickle holds an array that is not of numbers")
    return np.frombuffer(content, order + code).reshape(shape, order="F" if by_column else "C").astype(float)
