"""Thresholds on the senses: proposed from a sample, tuned on all cases, shared between states, resampled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.learning.switching.history import Cases, spread_out
from ethomata.learning.switching.questions import Conditions, Question

_SAMPLED_EXITS, _SAMPLED_STAYS, _QUANTILES = 400, 2500, 17
# What two thresholds may lose in log-likelihood by becoming one, beyond a share of what they gain.
_SHARING_LOSS, _SHARING_SHARE = 3.0, 0.02
_FAR = 1e300
# In 95% of samples a step's true place is within -ln(1 - sqrt(0.95)) of the best log-likelihood.
_PLAUSIBLE = 3.68

Use = tuple[Cases, Conditions]


def proposals(cases: Cases, among: Ints, probes: Sequence[Question]) -> list[tuple[float, Question]]:
    """For each probe, the question that best divides these cases, and a rough gain in log-likelihood."""
    exits, stays = among[cases.leaves[among]], among[~cases.leaves[among]]
    if not len(exits):
        return []
    left, stayed = spread_out(exits, _SAMPLED_EXITS), spread_out(stays, _SAMPLED_STAYS)
    rows = cases.rows[np.concatenate([left, stayed])]
    values = np.array([cases.history.values(probe, rows) for probe in probes]).clip(-_FAR, _FAR)
    # Sorting puts unknown values last, so here they count as high.
    leaving, staying = values[:, : len(left)], np.sort(values[:, len(left) :])
    order = np.argsort(leaving, kind="stable")
    leaving = np.take_along_axis(leaving, order, axis=1)
    edges = leaving[:, np.linspace(0, len(left) - 1, _QUANTILES).round().astype(int)]
    edges = np.nan_to_num(np.hstack([np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf)]), nan=-_FAR)
    kinds = np.unique(cases.outcomes[left], return_inverse=True)[1]
    running = np.zeros((len(probes), len(left) + 1, kinds.max() + 1), np.int16)
    np.cumsum(np.eye(kinds.max() + 1, dtype=np.int16)[kinds[order]], axis=1, out=running[:, 1:])
    below = np.empty((*edges.shape, kinds.max() + 2))
    for probe, row in enumerate(edges):
        below[probe, :, 0] = staying[probe].searchsorted(row)
        below[probe, :, 1:] = running[probe, leaving[probe].searchsorted(row)]
    scale = np.append(len(stays) / max(len(stayed), 1), np.full(kinds.max() + 1, len(exits) / len(left)))
    whole = np.append(len(stayed), running[0, -1])
    gains = fit_of(below * scale) + fit_of((whole - below) * scale) - fit_of(whole * scale)
    return [
        (
            float(gains[index, best]),
            replace(probe, value=float(edges[index, best])) if probe.kind == "cut" else probe,
        )
        for index, (probe, best) in enumerate(zip(probes, gains.argmax(1), strict=True))
    ]


def fit_of(counts: Floats | Ints) -> Floats:
    """The log-likelihood of counts along the last axis, under their own shares."""
    totals = counts.sum(-1)
    return (counts * np.log(counts + 1e-300)).sum(-1) - totals * np.log(totals + 1e-300)


class Pull(NamedTuple):
    """The rows that a threshold decides: their values, what each gains below it, and their blocks."""

    values: Floats
    gains: Floats
    blocks: Ints


def pull_on(cut: Question, uses: Sequence[Use]) -> Pull:
    """The probabilities of the rules are held as they are."""
    parts = []
    for cases, conditions in uses:
        width = int(cases.outcomes.max(initial=0)) + 1
        ranks = [cases.ranks(moved(conditions, cut, value)) for value in (np.inf, -np.inf)]
        values = cases.values(cut)
        # Infinite values lie on a fixed side of any threshold, as they do of these two stand-ins.
        actual = np.where(values < cut.value, *ranks)
        counts = np.bincount(actual * width + cases.outcomes, minlength=(len(conditions) + 1) * width)
        weights = counts.reshape(-1, width) + 0.1
        logs = np.log(weights / weights.sum(1, keepdims=True))
        rows = np.flatnonzero((ranks[0] != ranks[1]) & np.isfinite(values))
        gains = logs[ranks[0][rows], cases.outcomes[rows]] - logs[ranks[1][rows], cases.outcomes[rows]]
        parts.append(Pull(values[rows], gains, cases.history.setting.blocks[cases.rows[rows]]))
    return _joined(parts)


def _joined(pulls: list[Pull]) -> Pull:
    return Pull._make(np.concatenate(each) for each in zip(*pulls, strict=True))


def moved(conditions: Conditions, cut: Question, value: float) -> Conditions:
    return tuple(
        tuple(replace(each, value=value) if each.plain == cut else each for each in condition)
        for condition in conditions
    )


def cuts_of(conditions: Conditions) -> list[Question]:
    return sorted({each.plain for condition in conditions for each in condition if each.kind == "cut"})


def best_value(cut: Question, pull: Pull) -> tuple[float, float]:
    """The middle of the best gap between values, and the log-likelihood there, up to a constant."""
    if not len(pull.values):
        return cut.value, 0.0
    order = np.argsort(pull.values)
    values = pull.values[order]
    lasts = np.append(np.flatnonzero(values[1:] != values[:-1]), len(values) - 1)
    fits = np.cumsum(pull.gains[order])[lasts]
    best = int(np.argmax(fits > fits.max() - 1e-6))
    low = values[lasts[best]]
    # Beyond the greatest finite value lies only what is infinitely far.
    high = values[lasts[best] + 1] if best + 1 < len(lasts) else low + (1 if cut.timed else 0.01 * abs(low) or 1)
    middle = float(low + high) / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(6, 16))
    return next((each for each in rounded if low < each < high), middle), float(fits[best])


def tuned(cases: Cases, conditions: Conditions) -> Conditions:
    for cut in cuts_of(conditions):
        conditions = moved(conditions, cut, best_value(cut, pull_on(cut, [(cases, conditions)]))[0])
    return conditions


def shared(uses: Sequence[Use]) -> list[Conditions]:
    """The states' conditions, with nearly equal thresholds on one sense made one."""
    lists = [conditions for _, conditions in uses]
    groups: list[tuple[list[tuple[Question, int]], Pull, float, float]] = []
    for cut, state in sorted((cut, state) for state, each in enumerate(lists) for cut in cuts_of(each)):
        if cut.timed:
            continue
        members, pull = [(cut, state)], pull_on(cut, [uses[state]])
        value, fit = best_value(cut, pull)
        if groups and replace(groups[-1][0][0][0], value=cut.value) == cut:
            earlier, earlier_pull, _, earlier_fit = groups[-1]
            both = _joined([earlier_pull, pull])
            common, common_fit = best_value(cut, both)
            stake = min(_stake(pull, fit), _stake(earlier_pull, earlier_fit))
            apart = state in [member for _, member in earlier]
            if not apart and earlier_fit + fit - common_fit < _SHARING_LOSS + _SHARING_SHARE * stake:
                groups[-1] = (earlier + members, both, common, common_fit)
                continue
        groups.append((members, pull, value, fit))
    for members, _, value, _ in groups:
        for cut, state in members:
            lists[state] = moved(lists[state], cut, value)
    return lists


def _stake(pull: Pull, fit: float) -> float:
    """What a threshold gains over having all rows on one side."""
    return fit - max(0.0, float(pull.gains.sum()))


def interval(cut: Question, pull: Pull, resamples: Floats) -> tuple[float, float]:
    """A 95% interval from `resamples` (draws, blocks), which weigh the blocks. It spans whole gaps.

    Resamples never move a threshold past the outermost exit, so it also takes in all that are nearly as likely.
    """
    values = np.unique(pull.values)
    if not len(values):
        return cut.value, cut.value
    offsets = np.geomspace(1, len(values) + 1, 120).astype(int)
    middle = values.searchsorted(cut.value)
    edges = values[np.unique(np.concatenate([middle - offsets, middle + offsets - 1]).clip(0, len(values) - 1))]
    cells = pull.blocks * len(edges) + edges.searchsorted(pull.values)
    table = np.bincount(cells, pull.gains, resamples.shape[1] * len(edges)).reshape(-1, len(edges))
    fits = np.vstack([resamples, np.ones(resamples.shape[1])]) @ np.cumsum(table, axis=1)
    slack = np.append(np.full(len(resamples), 1e-6), _PLAUSIBLE)
    best = fits > (fits.max(1) - slack)[:, None]
    lows, highs = best.argmax(1), np.minimum(len(edges) - best[:, ::-1].argmax(1), len(edges) - 1)
    low = edges[min(np.quantile(lows[:-1], 0.025, method="lower"), lows[-1])]
    high = edges[max(np.quantile(highs[:-1], 0.975, method="higher"), highs[-1])]
    return min(float(low), cut.value), max(float(high), cut.value)
