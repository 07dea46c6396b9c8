"""The published way to a machine: one table of transitions for each answer to the triggers, fitted by EM.

From Guillory, Nguyen, Balch and Isbell, "Learning Executable Agent Behaviors from Observation".
"""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from ethomata import iohmm
from ethomata.arrays import Floats, Ints
from ethomata.learning.switching.draft import Node
from ethomata.learning.switching.questions import Conditions, Question, unused_name
from ethomata.machine.symbols import patterns
from ethomata.world.episodes import Episodes
from ethomata.world.triggers import YES, Triggers

Table = Literal["rules", "ranked", "unranked"]
Search = Literal["grow", "em", "em+d"]
STRICT, LOOSE = 0.1, 1.0
# A state runs the actions that have this share of its commonest one's weight. The rest is detection noise.
_REAL_SHARE = 0.2


def table_of(episodes: Episodes, given: Mapping[str, str], table: Table) -> tuple[Conditions, Ints]:
    """The conditions that every state tries, and a symbol for each row.

    Ranked: the first trigger that holds. Unranked: each combination of answers that occurs.
    """
    holds = Triggers.of(given, episodes.layout.sense_names).ask(episodes.senses) == YES
    if table != "unranked":
        ranks = np.column_stack([holds, np.ones(len(holds), bool)]).argmax(1)
        return tuple((Question("given", name),) for name in given), ranks
    symbols, examples = patterns(holds.view(np.int8))
    return tuple(
        tuple(Question("given", name, wanted=bool(answer)) for name, answer in zip(given, answers, strict=True))
        for answers in holds[examples]
        if answers.any()
    ), symbols


def fit_table(
    evidence: Floats,
    symbols: Ints,
    lengths: Ints,
    states: int,
    search: Search,
    rng: np.random.Generator,
    tolerance: float = STRICT,
) -> iohmm.Fit:
    """EM stops when the mean log-likelihood of a track changes by less than `tolerance`."""
    how: bool | Literal["published"] = "published" if search == "em+d" else search == "grow"
    return iohmm.fit(
        evidence,
        symbols,
        lengths=lengths,
        states=states,
        seed=rng,
        search=how,
        tolerance=tolerance,
        tolerance_per="track",
    )


def nodes_of(fit: iohmm.Fit, actions: tuple[str, ...]) -> tuple[Node, ...]:
    """The fit's states. Every action is run by at least the state in which it is commonest."""
    real = fit.mixing >= _REAL_SHARE * fit.mixing.max(1, keepdims=True)
    orphans = np.flatnonzero(~real.any(0))
    real[(fit.counts.sum((0, 2))[:, None] * fit.mixing).argmax(0)[orphans], orphans] = True
    nodes: list[Node] = []
    for mixing, runs in zip(fit.mixing, real * np.maximum(fit.mixing, 1e-5), strict=True):
        name = unused_name(actions[runs.argmax()], (node.name for node in nodes))
        nodes.append(Node(name, runs / runs.sum(), mixing))
    return tuple(nodes)
