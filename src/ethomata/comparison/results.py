"""The outcome of a comparison: as objects, in words, as JSON and as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import polars as pl

from ethomata.comparison.measures import Measure
from ethomata.comparison.statistics import LEVEL
from ethomata.errors import listing

_ENOUGH_UNITS = 4
_LARGE_CHANGE = 0.25


@dataclass(frozen=True)
class Estimate:
    """A measure in one group, with its 95% interval and each unit's own value."""

    value: float | None
    interval: tuple[float, float] | None
    by_unit: Mapping[str, float]


@dataclass(frozen=True)
class Finding:
    """A measure in `group` against the control. `interval` is a 95% interval for the `difference`.

    The interval and p-values are None where there is too little to test.
    """

    measure: Measure
    group: str
    in_control: Estimate
    in_group: Estimate
    interval: tuple[float, float] | None
    p_value: float | None
    adjusted_p_value: float | None = None

    @property
    def differs(self) -> bool:
        return self.adjusted_p_value is not None and self.adjusted_p_value < LEVEL

    @property
    def difference(self) -> float | None:
        before, after = self.in_control.value, self.in_group.value
        return None if before is None or after is None else after - before

    @property
    def ratio(self) -> float | None:
        before, after = self.in_control.value, self.in_group.value
        return None if before is None or after is None or before <= 0 or after < 0 else after / before


@dataclass(frozen=True, repr=False)
class Comparison:
    """`groups` lists each group's units, the control first. `print` gives the findings and a verdict.

    The steps of a group in `paces` were divided by that factor while its actions were told apart.
    """

    control: str
    unit: str
    groups: Mapping[str, Sequence[str]]
    findings: tuple[Finding, ...]
    fps: float | None
    paces: Mapping[str, float] = field(default_factory=dict)

    @property
    def differences(self) -> list[Finding]:
        """The findings that stand after the correction for multiple tests."""
        return [finding for finding in self.findings if finding.differs]

    @property
    def verdict(self) -> str:
        fewest, smallest = min((len(units), name) for name, units in self.groups.items())
        tests = sum(finding.p_value is not None for finding in self.findings)
        if not tests:
            return (
                f'There are too few {self.unit}s to tell: "{smallest}" has {fewest}. '
                f"A test needs 2 in each group, and {_ENOUGH_UNITS} or more to find much."
            )
        sentences = [
            "\n  ".join([f"{group} differs from {self.control} in:", *map(_change, found)])
            for group in self.groups
            if (found := [finding for finding in self.differences if finding.group == group])
        ] or [f"No difference was found in {tests} tests. The intervals show how large one could still be."]
        if fewest < _ENOUGH_UNITS:
            sentences.append(
                f'"{smallest}" has only {_counted(fewest, self.unit)}: too few to tell '
                + ("anything about it." if fewest < 2 else "any but a very large difference.")
            )
        sentences += [
            f"{group} moves at {pace:.2f} times the pace, which was allowed for in telling its actions apart."
            for group, pace in self.paces.items()
        ]
        # Mean speed follows from the time budget, so it is no sign that an action itself has changed.
        others = [each for each in self.differences if each.group not in self.paces and each.measure.name != "speed"]
        moved = [each.ratio or 1 for each in others if each.measure.kind == "movement"]
        if len(moved) < len(others) and any(abs(ratio - 1) > _LARGE_CHANGE for ratio in moved):
            sentences.append("Actions are told from movement, so a change in movement can shift rules and budgets too.")
        return "\n".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        """What `compare --json` prints."""
        return {
            "control": self.control,
            "unit": self.unit,
            "groups": {name: list(units) for name, units in self.groups.items()},
            "movement_per": "second" if self.fps else "frame",
            "paces": dict(self.paces),
            "level": LEVEL,
            "differs": bool(self.differences),
            "verdict": self.verdict,
            "findings": [
                _row(each) | {"in_control": asdict(each.in_control), "in_group": asdict(each.in_group)}
                for each in self.findings
            ],
        }

    def table(self) -> pl.DataFrame:
        """A row for each finding. `low` and `high` are the ends of the difference's interval."""
        rows = [
            _row(each) | {"in_control": each.in_control.value, "in_group": each.in_group.value}
            for each in self.findings
        ]
        table = pl.DataFrame(rows, schema_overrides={"interval": pl.List(pl.Float64)}, infer_schema_length=None)
        return table.with_columns(pl.col("interval").list.to_struct(fields=["low", "high"])).unnest("interval")

    def __str__(self) -> str:
        sizes = listing(f"{name} ({_counted(len(units), self.unit)})" for name, units in self.groups.items())
        lines = [f"Groups: {sizes}. The {self.unit} is the unit of every test."]
        for group in list(self.groups)[1:]:
            lines += self._lines(group)
        key = "* differs. p is corrected for all the tests: the chance of any false alarm is at most 5%."
        return "\n".join([*lines, "", key, "", self.verdict])

    __repr__ = __str__

    def _lines(self, group: str) -> list[str]:
        headings = {
            "rule": "Rules (chance a frame)",
            "budget": "Time budget",
            "movement": f"Movement (a {'second' if self.fps else 'frame'})",
        }
        rows = []
        for kind, heading in headings.items():
            cells = [_cells(each) for each in self.findings if (each.group, each.measure.kind) == (group, kind)]
            if cells:
                rows += [[""] * 5, [heading, self.control, group, "difference [95% interval]", "p"], *cells]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _counted(count: int, unit: str) -> str:
    return f"{count} {unit}{'s' * (count != 1)}"


def _row(finding: Finding) -> dict[str, Any]:
    rule = finding.measure.rule
    return {
        "kind": finding.measure.kind,
        "name": finding.measure.name,
        "from": rule and rule.source,
        "to": rule and rule.target,
        "when": rule and rule.when,
        "group": finding.group,
        "difference": finding.difference,
        "interval": finding.interval and list(finding.interval),
        "ratio": finding.ratio,
        "p_value": finding.p_value,
        "adjusted_p_value": finding.adjusted_p_value,
        "differs": finding.differs,
    }


def _cells(finding: Finding) -> list[str]:
    def shown(value: float | None, sign: str = "") -> str:
        return "-" if value is None else format(value, sign + (".1%" if kind == "budget" else ".3g"))

    kind, p_value = finding.measure.kind, finding.adjusted_p_value
    interval = " to ".join(shown(end, "+") for end in finding.interval or ())
    return [
        f"{'*' if finding.differs else ' '} {finding.measure.name}",
        shown(finding.in_control.value),
        shown(finding.in_group.value),
        shown(finding.difference, "+") + (f" [{interval}]" if interval else ""),
        "untested" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.2g}",
    ]


def _change(finding: Finding) -> str:
    name = ("time in " if finding.measure.kind == "budget" else "") + finding.measure.name
    if finding.ratio is None:
        return f"{name}: {finding.difference:+.3g}"
    return f"{name}: {finding.ratio:.{3 if abs(finding.ratio - 1) < 0.05 else 2}f} times"
