"""Triggers, asked of many rows of senses at once. A missing sense leaves the answer unknown."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.compiling import kernel
from ethomata.errors import InputError, suggestion
from ethomata.study.expressions import Comparison, Expression, Joined, Not, Sense, parse, senses_of
from ethomata.world.perception import TIME_IN_STATE

# In this order, "and" is the least of its parts and "or" the greatest.
NO, UNKNOWN, YES = 0, 1, 2
_AND, _OR, _NOT, _END = -1, -2, -3, -4
# Bits: the comparison holds when its left side is less, equal, greater.
_HOLDS_WHEN = {"<": 1, "==": 2, "<=": 3, ">": 4, "!=": 5, ">=": 6}

_Step = tuple[int, int, bool, int, bool, float]


@dataclass(frozen=True)
class Triggers:
    """The expressions as one postfix program.

    A row of `program` is the operation, then a column and whether to take its size, for each side. Column -1
    is that row's `numbers` entry, and the column after the last sense is the time in the state.
    """

    names: tuple[str, ...]
    program: Ints
    numbers: Floats

    @classmethod
    def of(cls, expressions: Mapping[str, str], senses: list[str]) -> Self:
        columns = {name: index for index, name in enumerate([*senses, TIME_IN_STATE])}
        steps: list[_Step] = []
        for name, source in expressions.items():
            expression = parse(source)
            for sense in senses_of(expression):
                if sense not in columns:
                    raise InputError(f'triggers.{name}: there is no sense "{sense}". {suggestion(sense, columns)}')
            steps += [*_postfix(expression, columns), _operation(_END)]
        program = np.array([step[:5] for step in steps], np.int64).reshape(-1, 5)
        return cls(tuple(expressions), program, np.array([step[5] for step in steps], np.float64))

    def ask(self, senses: Floats, time_in_state: Floats | None = None) -> Ints:
        """(rows, triggers) of NO, UNKNOWN and YES. With no time in the state, tests of it are unknown."""
        answers = np.empty((len(senses), len(self.names)), np.int8)
        ages = np.full(len(senses), np.nan) if time_in_state is None else time_in_state
        _answer(np.ascontiguousarray(senses), ages, self.program, self.numbers, answers)
        return answers


def _operation(code: int) -> _Step:
    return code, 0, False, 0, False, 0.0


def _postfix(expression: Expression, columns: dict[str, int]) -> Iterator[_Step]:
    match expression:
        case Comparison(left, operator, Sense() as right):
            yield (
                _HOLDS_WHEN[operator],
                columns[left.name],
                left.absolute,
                columns[right.name],
                right.absolute,
                0.0,
            )
        case Comparison(left, operator, float(number) | int(number)):
            yield _HOLDS_WHEN[operator], columns[left.name], left.absolute, -1, False, number
        case Not(part):
            yield from (*_postfix(part, columns), _operation(_NOT))
        case Joined(word, (first, *rest)):
            yield from _postfix(first, columns)
            for part in rest:
                yield from (*_postfix(part, columns), _operation(_AND if word == "and" else _OR))


@kernel
def _answer(senses: Floats, ages: Floats, program: Ints, numbers: Floats, answers: Ints) -> None:
    stack = np.empty(len(program), np.int64)
    width = senses.shape[1]
    for row in range(len(answers)):
        top, trigger = -1, 0
        for step in range(len(program)):
            code, first, second = program[step, 0], program[step, 1], program[step, 3]
            if code > 0:
                left = senses[row, first] if first < width else ages[row]
                right = numbers[step] if second < 0 else senses[row, second] if second < width else ages[row]
                left = abs(left) if program[step, 2] else left
                right = abs(right) if program[step, 4] else right
                order = 1 if left < right else 2 if left == right else 4
                top += 1
                stack[top] = UNKNOWN if math.isnan(left) or math.isnan(right) else YES if code & order else NO
            elif code == _NOT:
                stack[top] = YES - stack[top]
            elif code == _END:
                answers[row, trigger] = stack[top]
                top, trigger = -1, trigger + 1
            else:
                top -= 1
                stack[top] = min(stack[top], stack[top + 1]) if code == _AND else max(stack[top], stack[top + 1])
