"""The model as one Python file that needs only numpy: the running agent's own source, and then its data."""

import base64
import dataclasses
import io
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel

from ethomata.errors import InputError
from ethomata.exporting.bundling import Bundle
from ethomata.exporting.graph import printable
from ethomata.machine.agent import Agent
from ethomata.machine.machine import Machine
from ethomata.machine.wording import describe
from ethomata.version import __version__

_WIDTH = 100
_OWN_NAMES = {"Agent", "MACHINE", "SENSES", "_ARRAYS", "SimpleNamespace", "b64decode", "BytesIO"}
_PROGRAM = '''\
"""An agent that ethomata {version} learned. It needs Python 3.10 or later, and numpy.

    agent = Agent(seed=0)
    motors = agent.step(senses)  # once a frame: a dict with keys from SENSES in, a dict out
    agent.state, agent.action    # those that made the step

The machine's data and the class Agent are at the end of this file.
"""

{rules}

from base64 import b64decode
from io import BytesIO
from types import SimpleNamespace
{source}


_ARRAYS = np.load(BytesIO(b64decode("""
{arrays}""")), allow_pickle=False)

MACHINE = {machine}

SENSES = {senses}


class Agent({base}):
    def __init__(self, seed=0):
        super().__init__(MACHINE, np.random.default_rng(seed))

    def step(self, senses):
        with np.errstate(all="ignore"):
            return super().step(senses)
'''


def to_python(machine: Machine) -> str:
    bundle = Bundle(_OWN_NAMES, attributes={"step"})
    base = bundle.need(Agent)
    # The data bring in classes, whose methods read more of the data.
    while True:
        writer = _Writer(bundle)
        data = writer.expression(machine)
        if bundle.settle():
            break
    packed = io.BytesIO()
    np.savez_compressed(packed, *writer.arrays)
    rules = describe(machine.switching, machine.study.fps).split("\n")
    return _PROGRAM.format(
        version=__version__,
        rules="\n".join(f"# {printable(line)}".rstrip() for line in rules),
        source=bundle.source(),
        arrays=base64.encodebytes(packed.getvalue()).decode(),
        machine=data,
        senses=writer.expression(tuple(machine.layout.sense_names)),
        base=base,
    )


class _Writer:
    """Values as Python expressions. What the agent never reads, such as the detector, is left out."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.arrays: list[Any] = []

    def expression(self, value: Any) -> str:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return f'_ARRAYS["arr_{len(self.arrays) - 1}"]'
        if isinstance(value, BaseModel):
            read = [name for name in type(value).model_fields if self.bundle.reads(type(value), name)]
            return _enclosed("SimpleNamespace(", [self._argument(value, name) for name in read], ")")
        if dataclasses.is_dataclass(value) and type(value).__module__.startswith("ethomata."):
            return self._instance(value)
        if isinstance(value, Mapping):
            return _enclosed("{", [f"{self.expression(key)}: {self.expression(value[key])}" for key in value], "}")
        if type(value) in (tuple, list):
            return _enclosed("(", [self.expression(part) for part in value], ",)" if len(value) == 1 else ")")
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{value}")'
        if value is None or type(value) in (str, int, float, bool):
            return repr(value)
        raise InputError("A controller written in Python cannot be exported. Keep the program that defines it.")

    def _argument(self, value: Any, name: str) -> str:
        return f"{name}={self.expression(getattr(value, name))}"

    def _instance(self, value: Any) -> str:
        arguments = []
        for field in dataclasses.fields(value):
            if self.bundle.reads(type(value), field.name):
                arguments.append(self._argument(value, field.name))
            elif field.default is field.default_factory is dataclasses.MISSING:
                arguments.append(f"{field.name}=None")
        return _enclosed(f"{self.bundle.need(type(value))}(", arguments, ")")


def _enclosed(opening: str, parts: list[str], closing: str) -> str:
    line = opening + ", ".join(parts) + closing
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    lines = "".join(f"\n{part}," for part in parts).replace("\n", "\n    ")
    return f"{opening}{lines}\n{closing.lstrip(',')}"
