"""Where EM starts, and the discrete search over which action each state runs (EM+D).

EM+D is from Guillory, Nguyen, Balch and Isbell, "Learning Executable Agent Behaviors from Observation".
"""

from dataclasses import replace

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.iohmm.em import EM, Fit
from ethomata.iohmm.parameters import Parameters
from ethomata.progress import steps

_STICKINESS = 0.95
# The weight that a state leaves to other actions: a start that EM can move away from, and a map held fixed.
# The second is not 0, so that a map which lacks a labelled action is merely very unlikely.
_LOOSE, _FIRM = 0.05, 1e-15


def random_start(em: EM, rng: np.random.Generator, mixing: Floats | None = None) -> Parameters:
    blocks, states = em.update.constraints.group.shape
    if mixing is None:
        mixing = rng.dirichlet(np.ones(em.smoother.observations.actions), states)
    return em.starting(rng.exponential(size=(blocks, states, states)), mixing)


def sticky_start(em: EM, rng: np.random.Generator) -> Parameters:
    """State i runs action i and seldom leaves. Further states, or too few, go to the commonest actions."""
    blocks, states = em.update.constraints.group.shape
    seen = em.smoother.observations
    runs = np.arange(states)
    exits = np.ones((blocks, states, states))
    if states != seen.actions:
        wins = (seen.log_evidence == seen.log_evidence.max(axis=1, keepdims=True)).sum(axis=0)
        commonest = np.argsort(-wins, kind="stable")
        whole, extra = divmod(states, seen.actions)
        runs = np.concatenate([np.tile(np.arange(seen.actions), whole), np.sort(commonest[:extra])])
    if states > seen.actions:
        # Two states of one action would stay twins for ever if they started alike.
        exits = rng.exponential(size=exits.shape)
    weights = (1 - _STICKINESS) * exits / states + _STICKINESS * np.eye(states)
    return em.starting(weights, _mixing(runs, seen.actions, 0.0 if em.update.fix_mixing else _LOOSE))


def discrete_search(em: EM, first: Fit, proposals: int, rng: np.random.Generator, hasty: bool = False) -> Fit:
    """Round `first` to a map from states to actions, improve the map a state at a time, and free it again.

    `hasty` drops a proposal as soon as it looks hopeless, which the published search does not.
    """
    states, actions = first.mixing.shape
    held = replace(em, update=replace(em.update, fix_mixing=True))

    def score(runs: Ints, goal: float = -np.inf) -> float:
        return held.run(random_start(em, rng, _mixing(runs, actions, _FIRM)), goal).log_likelihood

    runs = first.mixing.argmax(axis=1)
    if actions > 1 and proposals:
        best = score(runs)
        for _ in steps(range(proposals), "Searching for the states' actions"):
            changed, state = runs.copy(), rng.integers(states)
            changed[state] = (runs[state] + rng.integers(1, actions)) % actions
            if (likelihood := score(changed, best if hasty else -np.inf)) > best:
                runs, best = changed, likelihood
    return em.run(random_start(em, rng, _mixing(runs, actions, _LOOSE)))


def _mixing(runs: Ints, actions: int, doubt: float) -> Floats:
    return (1 - doubt) * np.eye(actions)[runs] + doubt / actions
