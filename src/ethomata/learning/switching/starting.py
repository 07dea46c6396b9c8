"""The first path of states, and which of its rows show anything."""

import numpy as np

from ethomata import iohmm
from ethomata.arrays import Bools, Floats, Ints
from ethomata.machine.decoding import levelled, state_evidence
from ethomata.world.episodes import UNLABELLED, Episodes


def sticky_path(evidence: Floats, symbols: Ints, lengths: Ints) -> Ints:
    """One state for each action, after a few steps of EM from a machine that seldom switches."""
    count = evidence.shape[1]
    same = np.eye(count)
    by_state, _ = state_evidence(evidence, same, 0.99 * same + 0.01 / count)
    sticky = np.tile(0.98 * same + 0.02 / count, (symbols.max() + 1, 1, 1))
    start = iohmm.Parameters(np.full(count, 1 / count), sticky, same)
    fit = iohmm.fit(by_state, symbols, lengths=lengths, start=start, fix_mixing=True, max_iterations=8, tolerance=1e-5)
    return fit.viterbi(by_state, symbols, lengths)


def witnessed_rows(episodes: Episodes, motor: Floats, path: Ints) -> Bools:
    """Rows that, like the row before, have motors or a label; failing switches there, all not lost."""
    known = episodes.rows >= 0
    telling = known & ((levelled(motor)[0].min(0) < 0.999) | (episodes.labels != UNLABELLED))
    switches = np.append(False, path[1:] != path[:-1])
    enough = (switches & telling & np.roll(telling, 1)).sum() >= 0.1 * switches.sum()
    witnessed = telling & np.roll(telling, 1) if enough else known & np.roll(known, 1)
    witnessed[episodes.starts] = False
    return witnessed
