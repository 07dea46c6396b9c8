"""Laws that the likelihood keeps apart, but that a person would call one action."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from ethomata.actions.features import LAGS
from ethomata.actions.stretches import trend
from ethomata.arrays import Floats, Ints
from ethomata.learning.discovery.cutting import Cut

_BRIEF = LAGS + 2.5
_STEADY = 0.6


def actions_of(cut: Cut, fewest: int = 1) -> Ints:
    """The action of each law. Labels keep their numbers, and no action has two of them."""
    actions = np.arange(len(cut))
    for pair in _kin(cut):
        kept, lost = sorted(actions[list(pair)])
        if len(set(actions)) > fewest and lost >= cut.sample.anchors:
            actions[actions == lost] = kept
    return np.unique(actions, return_inverse=True)[1]


def shortfalls(cut: Cut) -> Floats:
    """[a, b] is how much worse law b explains the frames of law a than a does, in nats per frame."""
    totals = np.zeros((len(cut), len(cut)))
    np.add.at(totals, cut.path[cut.starts], np.add.reduceat(cut.evidence, cut.starts))
    return (totals.diagonal()[:, None] - totals) / np.maximum(cut.frames, 1)[:, None] / cut.sample.weight


def _kin(cut: Cut) -> Iterator[tuple[int, int]]:
    bouts = np.maximum(cut.bouts, 1)
    shortfall, rows = shortfalls(cut), [cut.rows(law) for law in range(len(cut))]
    settings = [_settings(cut, law) for law in range(len(cut))]
    # A flinch, or the opening of a bout, whose earlier motors are still those of the action before.
    brief = cut.frames / bouts < _BRIEF / np.sqrt(cut.sample.weight)
    for law in np.flatnonzero(brief).tolist():
        hosts = ~brief & np.array([setting == settings[law] for setting in settings])
        meetings = (2 * cut.switches[law] + cut.switches[:, law]) * hosts
        if meetings.any() and not (cut.frames[law] >= 2 * bouts[law] and _is_held(cut, rows[law])):
            yield law, int(meetings.argmax())
    drifts = [_drifts(cut, law, rows[law]) for law in range(len(cut))]
    for one, other in permutations(np.flatnonzero(~brief).tolist(), 2):
        if settings[one] != settings[other]:
            continue
        # The stages of one ramp or decay: they go the same way, or the second is the tail of the first.
        follows, alike = cut.switches[one, other] > 0.6 * bouts[other], drifts[one] == drifts[other]
        tail = follows and shortfall[other, one] < 1 and not _is_held(cut, rows[other])
        stages = any(drifts[one]) and (tail or (alike and (follows or shortfall[other, one] < 3)))
        if stages or _differ_by_noise(cut, one, other, rows):
            yield one, other


def _settings(cut: Cut, index: int) -> list[float]:
    """The usual value of each discrete motor, less the last column of a log's view, which is not one."""
    law = cut.fits[index].law
    return [
        levels[np.where(np.isnan(levels), -np.inf, chances).argmax()]
        for levels, chances in zip(law.levels[:-1], law.log_chances[:-1], strict=True)
        if np.isfinite(levels).any()
    ]


def _is_held(cut: Cut, rows: Ints) -> bool:
    """Whether the motors mostly keep exactly one value."""
    motors = np.nan_to_num(cut.sample.motors[rows][:, cut.sample.floors > 0])
    return bool(len(rows) and (motors == np.median(motors, axis=0)).all(1).mean() > 0.8)


def _drifts(cut: Cut, law: int, rows: Ints) -> list[int]:
    """For each motor, 1 if it rises steadily through the law's bouts, -1 if it falls, and else 0."""
    motors, lengths = cut.sample.motors[rows][:, cut.sample.floors > 0], cut.bout_lengths(law)
    return [int(trend(column, lengths) / _STEADY) for column in motors.T]


def _differ_by_noise(cut: Cut, one: int, other: int, rows: list[Ints]) -> bool:
    """Whether each individual shows only one of two laws, and the other foretells the first's motors as well."""
    sample = cut.sample
    shares = [np.bincount(sample.owners[rows[law]], minlength=sample.owners.max() + 1) for law in (one, other)]
    if np.minimum(*shares).sum() >= 0.1 * min(cut.frames[one], cut.frames[other]):
        return False
    features, motors, scales = sample.features[rows[one]], sample.motors[rows[one]], cut.fits[one].law.scales
    own, borrowed = (
        np.nan_to_num(np.abs(motors - cut.fits[law].law.expected(features))).mean(0) for law in (one, other)
    )
    return bool((borrowed <= 1.5 * own + 0.2 * scales)[scales > 0].all())
