"""Laws that the likelihood keeps apart, but that a person would call one action."""

from collections.abc import Iterator

import numpy as np

from ethomata.actions.features import LAGS, frame_in_track
from ethomata.actions.stretches import trends
from ethomata.arrays import Bools, Floats, Ints
from ethomata.learning.discovery.cutting import Cut
from ethomata.learning.discovery.interleaving import interleaved

_BRIEF = LAGS + 2.5
_STEADY = 0.6
# Two laws look alike if they differ by less than this on each frame, plus what choosing the frames gains, in nats.
_ALIKE_PER_FRAME, _ALIKE_BY_CHOICE = 0.15, 20.0
_MOST_FROM_A_FRAME = 4.0


def actions_of(cut: Cut, fewest: int = 1) -> Ints:
    """The action of each law. Labels keep their numbers, and no action has two of them."""
    actions = np.arange(len(cut))
    for pair in _kin(cut, actions):
        kept, lost = sorted(actions[list(pair)])
        if len(set(actions)) > fewest and lost >= cut.sample.anchors:
            actions[actions == lost] = kept
    return np.unique(actions, return_inverse=True)[1]


def _kin(cut: Cut, actions: Ints) -> Iterator[tuple[int, int]]:
    """The later tests read the `actions` as the pairs before them have left them."""
    settings = [_settings(cut, law) for law in range(len(cut))]
    comparable = np.array([[one == other for other in settings] for one in settings]) & ~np.eye(len(cut), dtype=bool)
    brief = cut.frames / np.maximum(cut.bouts, 1) < _BRIEF / np.sqrt(cut.sample.weight)
    yield from _flinches(cut, brief, comparable)
    lasting = comparable & ~brief & ~brief[:, None]
    yield from _lookalikes(cut, lasting)
    yield from _stages(cut, lasting)
    yield from _differing_by_noise(cut, lasting, actions)
    yield from interleaved(cut, comparable & ~cut.cued & ~cut.cued[:, None], actions)


def _flinches(cut: Cut, brief: Bools, comparable: Bools) -> Iterator[tuple[int, int]]:
    """A flinch, or the opening of a bout, whose earlier motors are still those of the action before."""
    for law in np.flatnonzero(brief).tolist():
        meetings = (2 * cut.switches[law] + cut.switches[:, law]) * (comparable[law] & ~brief)
        if meetings.any() and not (cut.frames[law] >= 2 * cut.bouts[law] and _is_held(cut, law)):
            yield law, int(meetings.argmax())


def _lookalikes(cut: Cut, pairs: Bools) -> Iterator[tuple[int, int]]:
    """A law that owes its place to the openings of bouts or to a few wild frames, and is else like a larger one."""
    settled = frame_in_track(np.diff(cut.starts, append=len(cut.path))) >= LAGS
    for law in np.flatnonzero(pairs.any(1)).tolist():
        rows = np.flatnonzero(settled & (cut.path == law))
        leads = (cut.own[rows, None] - cut.evidence[rows]) / cut.sample.weight
        lead = np.minimum(leads, _MOST_FROM_A_FRAME).sum(0)
        lead[~pairs[law] | (cut.frames <= cut.frames[law])] = np.inf
        if lead.min() < _ALIKE_PER_FRAME * len(rows) + min(_ALIKE_BY_CHOICE, len(rows)):
            yield law, int(lead.argmin())


def _stages(cut: Cut, pairs: Bools) -> Iterator[tuple[int, int]]:
    """The stages of one ramp or decay: they go the same way, or the second is the tail of the first."""
    motors, lengths = cut.sample.motors[:, cut.sample.floors > 0], np.diff(cut.starts, append=len(cut.path))
    drifts = np.trunc(trends(motors, lengths, cut.path[cut.starts], len(cut)) / _STEADY)
    for one in np.flatnonzero(drifts.any(1)).tolist():
        stages = [one]
        for other in 2 * np.flatnonzero(pairs[one]).tolist():
            follows, near = cut.switches[stages, other].sum() > 0.6 * cut.bouts[other], cut.shortfalls[other, one] < 3
            smooth = follows and _smooth_starts(cut, other, drifts[one] == 0).mean() > 0.5
            alike = (drifts[one] == drifts[other]).all() and (smooth or near)
            if other not in stages and (alike or (follows and _carries_on(cut, other, near))):
                stages.append(other)
                yield one, other


def _carries_on(cut: Cut, law: int, near: bool) -> bool:
    """Whether its bouts begin where the motors already were. One that holds a value must be the last of a stair."""
    smooth = _smooth_starts(cut, law)
    if _is_held(cut, law):
        return bool(np.mean(smooth & (_before_bouts(cut, law, 1) == _before_bouts(cut, law, LAGS)).all(1)) > 0.9)
    return near and bool(smooth.mean() > 0.5)


def _smooth_starts(cut: Cut, law: int, judged: Bools | bool = True) -> Bools:
    """For each switch to the law, whether none of the `judged` continuous motors jumps."""
    jumps = np.abs(_before_bouts(cut, law, 0) - _before_bouts(cut, law, LAGS))
    return np.asarray(~((jumps > 4 * cut.laws[law].scales[cut.sample.floors > 0]) & judged).any(1))


def _before_bouts(cut: Cut, law: int, frames: int) -> Floats:
    """The continuous motors so many frames before each switch to the law."""
    starts = cut.starts[(cut.path[cut.starts] == law) & ~cut.sample.firsts[cut.starts]]
    return cut.sample.motors[np.maximum(starts - frames, 0)][:, cut.sample.floors > 0]


def _differing_by_noise(cut: Cut, pairs: Bools, actions: Ints) -> Iterator[tuple[int, int]]:
    """Laws of different individuals, of which one foretells the other's motors too. The closest are paired first."""
    sample, owners = cut.sample, cut.sample.owners.max() + 1
    shown = np.bincount(cut.path * owners + sample.owners, minlength=len(cut) * owners).reshape(len(cut), -1)
    # Smoothing adds a last column, of roughness, which is the very thing that may differ.
    compared = np.flatnonzero(sample.floors[: -1 if sample.blur > 1 else None] > 0)
    apart, candidates = pairs & _apart(shown[:, None], shown) & (cut.frames > 0)[:, None], []
    for one in np.flatnonzero(apart.any(1) & bool(compared.size)).tolist():
        rows, scales, others = cut.rows(one), cut.laws[one].scales[compared], np.flatnonzero(apart[one])
        features, motors = sample.features[rows], sample.motors[rows]
        errors: Floats = np.array([motors - cut.laws[law].expected(features) for law in (one, *others)])
        errors = np.where(np.isnan(errors), 0, errors)[:, :, compared]
        misses, biases = np.abs(errors).mean(1), np.abs(errors.mean(1))
        for other, miss, bias in zip(others.tolist(), misses[1:], biases[1:], strict=True):
            if (miss <= 1.6 * misses[0] + 0.2 * scales).all():
                candidates.append((float((bias / (scales + cut.laws[other].scales[compared])).max()), one, other))
    for _, one, other in sorted(candidates):
        if _apart(shown[actions == actions[one]].sum(0), shown[actions == actions[other]].sum(0)):
            yield one, other


def _apart(one: Ints, other: Ints) -> Bools:
    """From frames by individual: whether hardly any individual shows both."""
    return np.asarray(np.minimum(one, other).sum(-1) < 0.2 * np.minimum(one.sum(-1), other.sum(-1)))


def _settings(cut: Cut, index: int) -> list[float]:
    """The usual value of each discrete motor, less the last column of a log's view, which is not one."""
    law = cut.fits[index].law
    if not law.levels.size:
        return []
    usual = np.where(np.isnan(law.levels), -np.inf, law.log_chances).argmax(1)
    return [value for value in law.levels[np.arange(len(usual)), usual][:-1].tolist() if value == value]


def _is_held(cut: Cut, law: int) -> bool:
    """Whether the motors mostly keep exactly one value."""
    motors = np.nan_to_num(cut.sample.motors[cut.rows(law)][:, cut.sample.floors > 0])
    return bool(len(motors) and (motors == np.median(motors, axis=0)).all(1).mean() > 0.8)
