"""Pool tracks into units, and set each group against the control."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ethomata.comparison.measures import Measure, Tally
from ethomata.comparison.results import Comparison, Estimate, Finding
from ethomata.comparison.statistics import Sample, contrast, holm, interval_of

_PACE = 1.1


@dataclass(frozen=True)
class Measured:
    """What is kept of a recording: the kind of `unit`, and for each track its unit and its tallies."""

    group: str
    unit: str
    units: tuple[str, ...]
    tallies: Mapping[Measure, Tally]
    fps: float | None


def compare_groups(recordings: Sequence[Measured], control: str) -> Comparison:
    names = [control, *sorted({one.group for one in recordings} - {control})]
    groups = {name: [one for one in recordings if one.group == name] for name in names}
    findings = []
    for measure in recordings[0].tallies:
        samples = {name: _sample(measure, members) for name, members in groups.items()}
        for name in names[1:]:
            interval, p_value = contrast(samples[control], samples[name]) or (None, None)
            estimates = _estimate(samples[control], measure), _estimate(samples[name], measure)
            findings.append(Finding(measure, name, *estimates, interval, p_value))
    tested = [index for index, finding in enumerate(findings) if finding.p_value is not None]
    for index, adjusted in zip(tested, holm(np.array([findings[at].p_value for at in tested])), strict=True):
        findings[index] = replace(findings[index], adjusted_p_value=float(adjusted))
    units = {name: sorted({unit for one in members for unit in one.units}) for name, members in groups.items()}
    kind = "animal" if any(one.unit == "animal" for one in recordings) else recordings[0].unit
    return Comparison(control, kind, units, tuple(findings), recordings[0].fps)


def paces_of_groups(comparison: Comparison) -> dict[str, float]:
    """The factor on the speed of each group that does most of its actions much faster, or much slower.

    Left in, it would have the detector mistake one action for another, and so shift rules and budgets.
    """
    paces = {}
    for group in list(comparison.groups)[1:]:
        speeds = [each for each in comparison.findings if each.group == group and each.measure.speed_in]
        ratios = [each.ratio for each in speeds if each.differs and each.ratio]
        for changed in ([one for one in ratios if one > _PACE], [one for one in ratios if one < 1 / _PACE]):
            if len(changed) > sum(each.p_value is not None for each in speeds) / 2:
                paces[group] = float(np.median(changed))
    return paces


def _sample(measure: Measure, recordings: Sequence[Measured]) -> Sample:
    """Units count alike, except in a rule, where one that seldom had the chance says little."""
    units, of_tracks = np.unique([unit for one in recordings for unit in one.units], return_inverse=True)
    by_track = np.concatenate([one.tallies[measure] for one in recordings], axis=1)
    totals, frames = (np.bincount(of_tracks, part).astype(np.float64) for part in by_track)
    seen, counted = frames > 0, measure.kind == "rule"
    totals, frames = totals[seen], frames[seen]
    if not counted:
        totals, frames = totals / frames, np.ones(len(frames))
    return Sample(tuple(units[seen].tolist()), totals, frames, counted)


def _estimate(sample: Sample, measure: Measure) -> Estimate:
    if not sample.units:
        return Estimate(None, None, {})
    interval = interval_of(sample)
    if interval and measure.kind != "movement":
        interval = max(interval[0], 0.0), min(interval[1], 1.0)
    by_unit = dict(zip(sample.units, (sample.totals / sample.weights).tolist(), strict=True))
    return Estimate(sample.mean, interval, by_unit)
