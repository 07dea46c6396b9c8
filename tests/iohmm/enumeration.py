"""The oracle: every path of a short track, weighed one by one."""

import itertools
from types import SimpleNamespace

import numpy as np
from scipy.special import logsumexp

from ethomata import iohmm


def random_parameters(rng, states, actions, symbols, ages=(), zeros=0.0):
    def rows(*shape):
        weights = rng.exponential(size=shape)
        keep = (rng.random(shape) >= zeros) | (weights == weights.max(axis=-1, keepdims=True))
        return weights * keep / (weights * keep).sum(axis=-1, keepdims=True)

    return iohmm.Parameters(rows(states), rows(symbols * (len(ages) + 1), states, states), rows(states, actions), ages)


def enumerate_paths(parameters, evidence, symbols):
    frames, states = len(evidence), len(parameters.initial)
    paths = np.array(list(itertools.product(range(states), repeat=frames)))
    with np.errstate(divide="ignore"):
        joint = np.log(parameters.mixing) + evidence[:, None, :].astype(float)
        log_transitions, scores = np.log(parameters.transitions), np.log(parameters.initial)[paths[:, 0]]
    emissions = logsumexp(joint, axis=2)
    scores = scores + emissions[np.arange(frames), paths].sum(axis=1)
    age, switches = np.ones(len(paths), int), []
    for t in range(1, frames):
        block = symbols[t] * (len(parameters.ages) + 1) + sum(limit <= age for limit in parameters.ages)
        switches.append((block, paths[:, t - 1], paths[:, t]))
        scores = scores + log_transitions[switches[-1]]
        age = np.where(paths[:, t] == paths[:, t - 1], age + 1, 1)
    total = logsumexp(scores)
    if total == -np.inf:
        return SimpleNamespace(log_likelihood=total)
    chances = np.exp(scores - total)
    posterior = np.array([np.bincount(paths[:, t], chances, states) for t in range(frames)])
    pairs = posterior[..., None] * np.exp(joint - np.where(emissions == -np.inf, 0, emissions)[..., None])
    counts = np.zeros(parameters.transitions.shape)
    for switch in switches:
        np.add.at(counts, switch, chances)
    return SimpleNamespace(
        log_likelihood=total,
        scores=scores,
        chances=chances,
        states=posterior,
        actions=pairs.sum(axis=1),
        mixing=pairs.sum(axis=0),
        counts=counts,
    )
