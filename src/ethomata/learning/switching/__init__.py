"""Learn the states of a machine and the rules that switch between them."""

from typing import Literal

import numpy as np

from ethomata import iohmm
from ethomata.machine.decoding import state_evidence
from ethomata.machine.detection import FoundActions
from ethomata.machine.switching import Rule, State, Switching
from ethomata.study.schema import Study
from ethomata.world.episodes import Episodes
from ethomata.world.triggers import YES, Triggers


def learn_switching(
    episodes: Episodes,
    found: FoundActions,
    study: Study,
    rng: np.random.Generator,
    *,
    states: int | None = None,
    table: Literal["rules", "ranked", "unranked"] = "rules",
    search: Literal["grow", "em", "em+d"] = "grow",
) -> Switching:
    """One state for each action, with the study's triggers in the study's order."""
    names, triggers = found.names, [*study.triggers, None]
    holds = Triggers.of(study.triggers, episodes.layout.sense_names).ask(episodes.senses) == YES
    symbols = np.column_stack([holds, np.ones(len(holds), bool)]).argmax(1)
    same = np.eye(len(names))
    evidence, level = state_evidence(found.evidence.detected, same, same)
    sticky = np.tile(0.95 * same + 0.05 / len(names), (len(triggers), 1, 1))
    start = iohmm.Parameters(np.full(len(names), 1 / len(names)), sticky, same)
    fit = iohmm.fit(evidence, symbols, lengths=episodes.lengths, start=start, fix_mixing=True, tolerance=1e-5)
    path = fit.viterbi(evidence, symbols, episodes.lengths)
    made = [
        State(
            name,
            {name: 1.0},
            {name: 1.0},
            float(np.mean(path == state)),
            dict(
                zip(
                    study.triggers,
                    (holds[path == state].sum(0) / max((path == state).sum(), 1)).tolist(),
                    strict=True,
                )
            ),
            float(fit.counts[:, state].sum()),
        )
        for state, name in enumerate(names)
    ]
    rules = [
        Rule(
            names[state],
            names[target],
            triggers[symbol],
            float(fit.transitions[symbol, state, target]),
            float(fit.counts[symbol, state, target]),
            float(fit.counts[symbol, state].sum()),
        )
        for state, symbol, target in np.argwhere(fit.counts.transpose(1, 0, 2) > 0.5)
        if state != target
    ]
    return Switching(
        tuple(made), tuple(rules), dict(study.triggers), fit.log_likelihood + level, fit.converged
    )
