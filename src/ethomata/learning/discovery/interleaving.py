"""Actions come in bouts. Laws that take turns as a tossed coin would are the modes of one action.

That is how skewed, clipped or very heavy-tailed noise looks to laws that are symmetric.
"""

from collections.abc import Iterator

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.learning.discovery.cutting import Cut

# An action comes in bouts if its chance at a frame foretells that at later ones: by this correlation, and in this
# many frames more than luck gives. A brief one shows strongly at the next frame, a faint one weakly over several.
_LASTING, _BY_LUCK, _FRAMES = np.array([0.1, 0.04]), np.array([3.0, 0.6]), 8


def interleaved(cut: Cut, pairs: Bools, actions: Ints) -> Iterator[tuple[int, int]]:
    """Those of the `pairs` of laws whose `actions` take turns at random.

    An action is numbered by its first law. The caller joins a pair, if it will, by changing `actions` in place.
    """
    chances = np.exp(((cut.evidence - cut.evidence.max(1, keepdims=True)) / cut.sample.weight).clip(-60)).T
    frames = np.bincount(actions, cut.frames, len(cut))
    waiting = np.argsort(-frames, kind="stable")[: np.count_nonzero(frames)].tolist()
    while waiting:
        one = waiting.pop()
        meetings = np.bincount(actions, ((cut.switches + cut.switches.T) * pairs)[actions == one].sum(0), len(cut))
        meetings[one] = 0
        kept, lost = sorted((one, int(meetings.argmax())))
        if meetings.any() and not _come_in_bouts(cut, chances, actions, [kept, lost]):
            yield kept, lost
            if actions[lost] == kept:
                waiting = [kept, *(action for action in waiting if action not in (kept, lost))]
    # Among many modes, the frames that were given to any two were chosen for coming in bouts.
    first, *others = np.unique(actions[cut.frames > 0]).tolist()
    if len(others) > 1 and not _come_in_bouts(cut, chances, actions, [first, *others]):
        yield from ((first, other) for other in others)


def _come_in_bouts(cut: Cut, chances: Floats, actions: Ints, group: list[int]) -> bool:
    """Whether any of the group's actions lasts, when each frame is judged alone. `chances` is (laws, rows)."""
    members = (actions == np.array(group)[:, None]) * cut.frames
    laws, frames = members.any(0), members.sum(1)
    densities = members[:, laws] / frames[:, None] @ chances[laws][:, laws[cut.path]]
    shares = frames / frames.sum()
    for _ in range(3):
        belonging = shares[:, None] * densities / (shares @ densities)
        shares = belonging.mean(1)
    excess, stride = belonging - shares[:, None], cut.sample.stride
    foretold = np.array(
        [np.einsum("ar,ar->a", excess[:, lag:], excess[:, :-lag]) for lag in range(stride, stride + _FRAMES)]
    )
    needed = np.outer((excess**2).sum(1), _LASTING) + _BY_LUCK * stride
    return bool((np.column_stack([foretold[0], foretold.mean(0)]) > needed).any())
