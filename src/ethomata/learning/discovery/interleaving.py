"""Actions come in bouts. Laws that take turns as a tossed coin would are the modes of one action.

That is how skewed, clipped or very heavy-tailed noise looks to laws that are symmetric.
"""

from collections.abc import Iterator

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.learning.discovery.cutting import Cut

# What choosing its frames gains a law by chance, in nats.
_BY_CHOICE = 10.0


def interleaved(cut: Cut, actions: Ints) -> Iterator[tuple[int, int]]:
    """Pairs of laws whose `actions` explain the frames as well when they are mixed.

    An action is numbered by its first law. The caller joins a pair, if it will, by changing `actions` in place.
    """
    chances = np.exp(((cut.evidence - cut.evidence.max(1, keepdims=True)) / cut.sample.weight).clip(-60)).T
    frames = np.bincount(actions, cut.frames, len(cut))
    waiting = np.argsort(-frames, kind="stable")[: np.count_nonzero(frames)].tolist()
    while waiting:
        one, moves = waiting.pop(), _moves(cut, actions)
        meetings = (moves[one] + moves[:, one]) * (np.arange(len(cut)) != one)
        kept, lost = sorted((one, int(meetings.argmax())))
        if meetings.any() and _mix_well(cut, chances, actions, [kept, lost]):
            yield kept, lost
            if actions[lost] == kept:
                waiting = [kept, *(action for action in waiting if action not in (kept, lost))]
    # Where there are many modes, no two of them may be enough.
    first, *others = np.unique(actions[cut.frames > 0]).tolist()
    if len(others) > 1 and _mix_well(cut, chances, actions, [first, *others]):
        yield from ((first, other) for other in others)


def _mix_well(cut: Cut, chances: Floats, actions: Ints, group: list[int]) -> bool:
    """Whether one mixture of the group's actions is as likely as a chain over them. `chances` is (laws, rows)."""
    pooled = np.where(np.isin(actions, group), group[0], actions)
    rows = np.flatnonzero(pooled[cut.path] == group[0])
    laws = np.flatnonzero(pooled == group[0])
    members = (actions[laws] == np.array(group)[:, None]) * cut.frames[laws]
    frames = members.sum(1)
    densities, shares = members / frames[:, None] @ chances[np.ix_(laws, rows)], frames / frames.sum()
    for _ in range(4):
        shares *= (densities / (shares @ densities)).mean(1)
    own = densities[np.searchsorted(group, actions[cut.path[rows]]), np.arange(len(rows))]
    gain = np.log(shares @ densities / own).sum() + _order(_moves(cut, pooled)) - _order(_moves(cut, actions))
    return bool(gain > -_BY_CHOICE * cut.sample.stride * (len(group) - 1))


def _moves(cut: Cut, actions: Ints) -> Floats:
    """How often each action is followed by each, a stride later."""
    members = np.eye(len(cut))[actions]
    return members.T @ cut.successions @ members


def _order(moves: Floats) -> float:
    """The log-likelihood of the order of the actions, under the chain that these counts give."""
    return float((moves * np.log(moves.clip(1) / moves.sum(1, keepdims=True).clip(1))).sum())
