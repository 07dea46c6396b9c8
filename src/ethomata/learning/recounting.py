"""When a machine was learned from a sample, count its rules again over every recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ethomata import iohmm
from ethomata.arrays import Floats
from ethomata.learning.labelled import clamped
from ethomata.learning.switching.intervals import probability_interval, resampled
from ethomata.machine.counting import counts_along, present_rows
from ethomata.machine.decoding import problem_of
from ethomata.machine.machine import Machine
from ethomata.machine.segmenting import evidence_of
from ethomata.machine.switching import Switching
from ethomata.recordings.recording import Recording
from ethomata.world.episodes import UNLABELLED
from ethomata.world.observing import observe

_BLOCKS_PER_RECORDING = 16


@dataclass(frozen=True)
class Tally:
    """Of one recording. `fired` and `chances` are (blocks of tracks, rules), and `frames` is by state."""

    fired: Floats
    chances: Floats
    frames: Floats
    log_likelihood: float


def tally(machine: Machine, recording: Recording) -> Tally:
    """The E-step, by one path drawn from the posterior: over this many frames, a second would add nothing."""
    episodes, names = observe(recording, machine.study, machine.layout), machine.action_names
    codes = [names.index(name) if name in names else UNLABELLED for name in episodes.label_names]
    evidence = clamped(evidence_of(machine, episodes), np.array([*codes, UNLABELLED])[episodes.labels])
    problem, level = problem_of(machine.switching, names, episodes, evidence)
    path = iohmm.sample_paths(*problem, np.random.default_rng(machine.training.seed))
    counts = counts_along(machine.switching, episodes, path)
    tracks = len(episodes.lengths)
    blocks = np.unique(np.arange(_BLOCKS_PER_RECORDING) * tracks // _BLOCKS_PER_RECORDING)
    return Tally(
        np.add.reduceat(counts.fired, blocks),
        np.add.reduceat(counts.chances, blocks),
        np.bincount(path[present_rows(episodes)], minlength=len(machine.switching.states)).astype(np.float64),
        float(iohmm.log_likelihood(*problem).sum()) + level,
    )


def recounted(switching: Switching, tallies: Sequence[Tally], rng: np.random.Generator) -> Switching:
    """The M-step. The rules stay; their counts, probabilities and intervals become those of all the data."""
    fired, chances = (
        np.concatenate(parts) for parts in zip(*((one.fired, one.chances) for one in tallies), strict=True)
    )
    resamples = resampled(len(fired), rng)
    fixed = {(rule.source, rule.when) for rule in switching.rules if rule.pinned or rule.assumed}
    rules = []
    for rule, own_fired, own_chances in zip(switching.rules, fired.T, chances.T, strict=True):
        count, total = float(own_fired.sum()), float(own_chances.sum())
        rule = replace(rule, count=count, chances=total)
        if count and (rule.source, rule.when) not in fixed:
            interval = probability_interval(count / total, own_fired, own_chances, resamples)
            rule = replace(rule, probability=count / total, interval=interval)
        rules.append(rule)
    frames = np.sum([one.frames for one in tallies], axis=0)
    states = tuple(
        replace(state, share=float(own / frames.sum()), frames=float(own))
        for state, own in zip(switching.states, frames, strict=True)
    )
    likelihood = sum(one.log_likelihood for one in tallies)
    return replace(switching, states=states, rules=tuple(rules), log_likelihood=likelihood)
