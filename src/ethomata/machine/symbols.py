"""Rules in the engine's terms: a symbol for each frame, and transitions for each symbol and age."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.arrays import Floats, Ints
from ethomata.machine.switching import Switching
from ethomata.machine.tables import rule_places, rule_tables
from ethomata.study.expressions import Sense, comparisons, parse, senses_of, spell
from ethomata.world.perception import TIME_IN_STATE
from ethomata.world.triggers import NO, UNKNOWN, YES, Triggers

# Following time in state costs a cell for each age of each state, and a table for each class of ages.
_MOST_CELLS, _MOST_ENTRIES = 256, 2_000_000
MISTIMED, SURPRISE = 2e-5, 1e-7


@dataclass(frozen=True)
class Symbols:
    """Each row's symbol, and the `answers` (symbols * classes, states, triggers) that each stands for."""

    of_rows: Ints
    answers: Ints
    ages: tuple[int, ...]


def patterns(answers: Ints) -> tuple[Ints, Ints]:
    """Number the distinct rows of `answers`. Gives each row's number, and a row for each number."""
    numbers, count = np.zeros(len(answers), np.int64), 1
    for first in range(0, answers.shape[1], 4):
        for column in answers.T[first : first + 4]:
            numbers, count = 3 * numbers + column, 3 * count
        occurs = np.bincount(numbers, minlength=count) > 0
        numbers, count = (np.cumsum(occurs) - 1)[numbers], int(occurs.sum())
    examples = np.zeros(count, np.int64)
    examples[numbers] = np.arange(len(numbers))
    return numbers, examples


def symbols_of(switching: Switching, layout: Layout, senses: Floats, timed: bool = True) -> Symbols:
    """Tests of time in state are left unknown unless `timed`, and where long bouts make them too costly."""
    names, tried = layout.sense_names, {rule.when for rule in switching.rules}
    used = {name: source for name, source in switching.triggers.items() if name in tried}
    of_rows, examples = patterns(Triggers.of(_timeless_parts(used), names).ask(senses))
    states = len(switching.states)
    turning = {name: _turning_ages(source) for name, source in used.items()}
    by_state = [
        {age for rule in switching.rules if rule.source == state and rule.when for age in turning[rule.when]}
        for state in switching.state_names
    ]
    ages: set[int] = set()
    cells, followed = 0, np.zeros(states, bool)
    for state in sorted(range(states), key=lambda state: max(by_state[state], default=0)):
        cells += max(by_state[state], default=1)
        entries = len(examples) * (len(ages | by_state[state]) + 1) * states * max(states, len(used))
        if timed and cells <= _MOST_CELLS and entries <= _MOST_ENTRIES:
            followed[state], ages = True, ages | by_state[state]
    times = np.array([1, *sorted(ages), np.nan], np.float64)
    cases = np.repeat(senses[examples], len(times), axis=0)
    asked = Triggers.of(switching.triggers, names).ask(cases, np.tile(times, len(examples)))
    asked = asked.reshape(len(examples), len(times), 1, len(switching.triggers))
    answers = np.where(followed[:, None], asked[:, :-1], asked[:, -1:])
    blocks = len(examples) * (len(times) - 1)
    return Symbols(of_rows, answers.reshape(blocks, states, len(switching.triggers)), tuple(sorted(ages)))


def rank_weights(switching: Switching, symbols: Symbols) -> Floats:
    """The probability that each rank decides, (symbols * classes, states, ranks).

    An unknown trigger holds as often as it did in training when it was tried.
    """
    order, decided, answers = rule_tables(switching).order, _decided(switching), symbols.answers
    tried = np.maximum([state.frames for state in switching.states], decided.sum(1))[:, None]
    usual = (decided + 0.1) / (tried - np.cumsum(decided, axis=1) + decided + 1)
    padded = np.concatenate([answers, np.full((*answers.shape[:2], 1), YES, answers.dtype)], axis=2)
    asked = padded[:, np.arange(len(order))[:, None], order]
    weights = np.where(asked == UNKNOWN, usual, asked != NO)
    weights[:, :, 1:] *= np.cumprod(1 - weights, axis=2)[:, :, :-1]
    return weights


def transitions(weights: Floats, chances: Floats) -> Floats:
    """(symbols * classes, states, states), from rank weights and the `chances` of the rule tables.

    Nothing is impossible: a switch may come at the wrong moment, and far more rarely one that no rule makes.
    """
    known = chances.max(1, keepdims=True) > 0
    lenient = chances + np.where(known, MISTIMED, SURPRISE)
    lenient /= lenient.sum(2, keepdims=True)
    return np.ascontiguousarray((weights.transpose(1, 0, 2) @ lenient).transpose(1, 0, 2))


def _decided(switching: Switching) -> Floats:
    tables = rule_tables(switching)
    decided = np.zeros(tables.order.shape)
    sources, ranks, _ = rule_places(switching, tables)
    decided[sources, ranks] = [rule.chances for rule in switching.rules]
    return decided


def _timeless_parts(triggers: Mapping[str, str]) -> dict[str, str]:
    """Questions whose answers, with the time in state, settle all of the triggers."""
    parts = {}
    for name, source in triggers.items():
        expression = parse(source)
        if TIME_IN_STATE not in senses_of(expression):
            parts[name] = source
            continue
        for index, part in enumerate(comparisons(expression)):
            if TIME_IN_STATE not in senses_of(part):
                parts[f"{name} ({index + 1})"] = spell(part)
    return parts


def _turning_ages(source: str) -> set[int]:
    """The times in state at which the answer may change. A comparison with a sense cannot be followed."""
    ages: set[int] = set()
    for part in comparisons(parse(source)):
        if TIME_IN_STATE in senses_of(part):
            if isinstance(part.right, Sense):
                return {_MOST_CELLS + 1}
            if part.operator not in (">", "<="):
                ages.add(math.ceil(part.right))
            if part.operator not in (">=", "<"):
                ages.add(math.floor(part.right) + 1)
    return {age for age in ages if age > 1}
