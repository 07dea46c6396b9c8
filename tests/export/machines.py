"""Machines to export."""

import numpy as np

from ethomata.examples.foraging import STUDY
from ethomata.examples.written import Steering, written_machine
from ethomata.machine.action import Action
from ethomata.machine.switching import Rule, State

AWKWARD = [
    "<script>alert(1)</script>"[:22],
    'a"b',
    "back\\slash\\N\\",
    "two\nlines",
    "R&D &lt;",
    "日本 %% #35; `x`",
    "'''\x00",
]


def tangled_machine(names, exits=2, seed=0):
    """A ring of states, with further exits at random."""
    rng, count = np.random.default_rng(seed), len(names)
    actions = [Action(name, Steering(lambda sense: (0.01, 0.0, 0.1))) for name in names]
    states = [State(name, {name: 1.0}, share=1 / count, frames=1000.0) for name in names]
    rules = []
    for index, name in enumerate(names):
        for rank, ahead in enumerate([1, *rng.permutation(np.arange(2, count))][:exits]):
            when = [*STUDY.triggers, None][(index + rank) % 5]
            probability = rng.choice([0.3, 0.02, 0.001])
            rules.append(Rule(name, names[(index + ahead) % count], when, probability, rng.integers(1, 50), 99))
    return written_machine(STUDY, actions, states, rules)
