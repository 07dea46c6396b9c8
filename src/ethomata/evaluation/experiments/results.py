"""What an experiment finds. The run is the unit of every interval."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from ethomata.arrays import Floats
from ethomata.comparison.statistics import LEVEL, Sample, contrast, interval_of
from ethomata.evaluation.columns import aligned, number, wrapped
from ethomata.evaluation.experiments.running import TIME_IN, TIME_TO_DELIVERIES
from ethomata.evaluation.measures import title_of

_RESAMPLES = 2000


@dataclass(frozen=True)
class Outcome:
    """A `value` with its 95% interval: the mean over `runs`, but the median for the time to deliveries.

    A time is infinite where the deliveries were not made within the run.
    """

    value: float
    interval: tuple[float, float] | None
    runs: tuple[float, ...] = ()


@dataclass(frozen=True, repr=False, eq=False)
class Experiment:
    """`experiment[group, measure]` is one of the `outcomes`. `differences` are from the first group."""

    setting: str
    changes: tuple[str, ...]
    outcomes: Mapping[str, Mapping[str, Outcome]]
    differences: Mapping[str, Mapping[str, Outcome]]
    warnings: tuple[str, ...] = ()
    tracks: pl.DataFrame | None = None

    def __getitem__(self, key: tuple[str, str]) -> Outcome:
        return self.outcomes[key[0]][key[1]]

    def table(self) -> pl.DataFrame:
        """A row for each group, run and measure."""
        rows = [
            (group, run, name, value)
            for group, outcomes in self.outcomes.items()
            for name, outcome in outcomes.items()
            for run, value in enumerate(outcome.runs)
        ]
        return pl.DataFrame(rows, ["group", "run", "measure", "value"], orient="row")

    def to_dict(self) -> dict[str, Any]:
        """What `experiment --json` prints. An infinite time is null."""
        tables = {"outcomes": self.outcomes, "differences": self.differences}
        return {"setting": self.setting, "changes": list(self.changes), "warnings": list(self.warnings)} | {
            key: {group: {name: _plain(one) for name, one in found.items()} for group, found in table.items()}
            for key, table in tables.items()
        }

    def __str__(self) -> str:
        control = next(iter(self.outcomes))
        differences = {f"{group} less {control}": found for group, found in self.differences.items()}
        tables = [{**self.outcomes, **differences}] if len(differences) < 2 else [self.outcomes, differences]
        changes = [f"Changed: {'; '.join(self.changes)}."] * bool(self.changes)
        key = "Means over runs, with 95% intervals. These cover the runs' luck, not the model's errors."
        if not any(one.interval for found in self.outcomes.values() for one in found.values()):
            key = "One run gives no intervals. Ask for more replicates."
        key += " Time is a median, in frames." * (TIME_TO_DELIVERIES in self.outcomes[control])
        notes = wrapped(key, *(f"Warning: {warning}" for warning in self.warnings))
        return "\n\n".join([wrapped(self.setting, *changes), *map(_table, tables), notes])

    __repr__ = __str__


def summarised(
    groups: Mapping[str, Mapping[str, Floats]], rng: np.random.Generator
) -> tuple[dict[str, dict[str, Outcome]], dict[str, dict[str, Outcome]]]:
    """Each group's outcomes, and each later group's differences from the first."""
    outcomes: dict[str, dict[str, Outcome]] = {group: {} for group in groups}
    differences: dict[str, dict[str, Outcome]] = {group: {} for group in list(groups)[1:]}
    control_name, control = next(iter(groups.items()))
    for group, measures in groups.items():
        for name, runs in measures.items():
            timed = name == TIME_TO_DELIVERIES
            own = _median(runs, rng) if timed else _mean(name, runs)
            outcomes[group][name] = Outcome(own.value, own.interval, tuple(runs.tolist()))
            if group != control_name and name in control:
                differences[group][name] = (
                    _median(runs, rng, control[name]) if timed else _mean_difference(runs, control[name])
                )
    return outcomes, differences


def _sample(group: str, runs: Floats) -> Sample:
    return Sample(tuple(f"{group} {run}" for run in range(len(runs))), runs, np.ones(len(runs)), False)


def _mean(name: str, runs: Floats) -> Outcome:
    """The interval is cut to the values that the measure can take."""
    most = 1.0 if name.startswith(TIME_IN) or name == "polarisation" else math.inf
    found = interval_of(_sample("", runs))
    return Outcome(float(runs.mean()), found and (max(found[0], 0.0), min(found[1], most)))


def _mean_difference(runs: Floats, control: Floats) -> Outcome:
    """A control of one value is a recording, and is taken as given."""
    if len(control) == 1:
        return Outcome(float(runs.mean() - control[0]), interval_of(_sample("", runs - control[0])))
    found = contrast(_sample("control", control), _sample("changed", runs))
    return Outcome(float(runs.mean() - control.mean()), found and found.interval)


def _median(runs: Floats, rng: np.random.Generator, less: Floats | None = None) -> Outcome:
    """The median, less that of other runs, with a bootstrap interval. It stands while most runs finish."""

    def medians(values: Floats) -> Floats:
        return np.median(np.vstack([values, rng.choice(values, (_RESAMPLES, len(values)))]), axis=1)

    with np.errstate(invalid="ignore"):
        found = medians(runs) - (0 if less is None else medians(less))
    low, high = (
        np.quantile(np.where(np.isnan(found), unknown, found), level, method="nearest")
        for unknown, level in ((-np.inf, LEVEL / 2), (np.inf, 1 - LEVEL / 2))
    )
    return Outcome(float(found[0]), (float(low), float(high)) if len(runs) > 1 else None)


def _table(columns: Mapping[str, Mapping[str, Outcome]]) -> str:
    names = dict.fromkeys(name for found in columns.values() for name in found)
    rows = [[title_of(name), *(_cell(found.get(name)) for found in columns.values())] for name in names]
    return aligned([["", *columns], *rows], range(len(columns) + 1))


def _cell(outcome: Outcome | None) -> str:
    def shown(value: float) -> str:
        return number(value) if math.isfinite(value) else "?"

    if outcome is None:
        return "-"
    if not math.isfinite(outcome.value):
        return "not reached" if outcome.runs else "-"
    return shown(outcome.value) + (f" [{' to '.join(map(shown, outcome.interval))}]" if outcome.interval else "")


def _plain(outcome: Outcome) -> dict[str, Any]:
    def finite(values: tuple[float, ...]) -> list[float | None]:
        return [value if math.isfinite(value) else None for value in values]

    plain = {"value": finite((outcome.value,))[0], "interval": outcome.interval and finite(outcome.interval)}
    return plain | ({"runs": finite(outcome.runs)} if outcome.runs else {})
