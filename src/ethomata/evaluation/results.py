"""What `evaluate` finds."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from ethomata.errors import listing
from ethomata.evaluation.columns import aligned, number, percent, wrapped
from ethomata.evaluation.labels import LabelScores

# A model must be this much closer than the blind one before its senses are said to help.
_CLEARLY = 0.75
_BETTER = 0.9
_LOOSE = 0.4


@dataclass(frozen=True)
class Histogram:
    """A value for each bin, of the recordings, the model and the blind model.

    Bins of `numbers` lie between `edges`, and the outer ones also hold what is beyond. Bins of `categories`
    have `names`. A `grid` lies between `edges` in x and `y_edges` in y, with x changing fastest; what is
    outside it is in no bin. Values are shares, but for switches, which are counts per 1,000 frames.
    """

    kind: Literal["numbers", "categories", "grid"]
    real: tuple[float, ...]
    model: tuple[float, ...]
    blind: tuple[float, ...]
    edges: tuple[float, ...] = ()
    y_edges: tuple[float, ...] = ()
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Measure:
    """Distances from the recordings, 0 to 1: of the `model`, and of the same model `blind` to its senses.

    `real` is between two parts of the recordings. `typical` has the real and the simulated median or rate.
    """

    name: str
    title: str
    model: float
    real: float | None
    blind: float
    allowed: float
    histogram: Histogram
    typical: tuple[float | None, float | None] = (None, None)

    @property
    def reproduced(self) -> bool:
        return self.model <= self.allowed


@dataclass(frozen=True)
class Forecast:
    """The mean error after some `steps`, of position for tracks and of the command for a log.

    `real` is the error of copying another real moment, and `repeat` of repeating the last step or command.
    """

    steps: int
    model: float
    real: float
    blind: float
    repeat: float


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`seen` and `unseen` name the recordings that were and were not learned from.

    `frames` were given, `compared_frames` of them sampled, and `simulated_frames` run; all count each agent.
    `parts` says what the real yardstick compares.
    """

    spatial: bool
    seen: tuple[str, ...]
    unseen: tuple[str, ...]
    frames: int
    compared_frames: int
    simulated_frames: int
    parts: str
    measures: tuple[Measure, ...]
    forecasts: tuple[Forecast, ...]
    labels: LabelScores | None = None
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Measure:
        return {measure.name: measure for measure in self.measures}[name]

    @property
    def passed(self) -> bool:
        """Whether all is reproduced and, for a log, the commands are followed."""
        return not self._strays and all(measure.reproduced for measure in self.measures)

    @property
    def _strays(self) -> bool:
        """Whether a log's commands, far ahead, are predicted no better than without a model."""
        last = () if self.spatial else self.forecasts[-1:]
        return any(one.model > _BETTER * min(one.repeat, one.real) for one in last)

    @property
    def verdict(self) -> str:
        good = [measure for measure in self.measures if measure.reproduced]
        bad = [measure for measure in self.measures if not measure.reproduced]
        sightless = [measure for measure in bad if measure.model > _CLEARLY * measure.blind]
        lines = [
            f"The model reproduces all {len(good)} measures."
            if not bad
            else f"The model cannot fully stand in for the recordings: it reproduces {len(good)} of "
            f"{len(self.measures)} measures."
        ]
        lines += ["It does not follow the recorded commands."] * self._strays
        lines += [f"Reproduced: {_titles(good)}."] * bool(good and bad)
        if loose := [measure for measure in good if measure.allowed > _LOOSE]:
            lines.append(f"Weakly tested, as the data are few or unlike each other: {_titles(loose)}.")
        lines += [f"Not reproduced: {_titles(bad)}."] * bool(bad)
        lines += [f"Little or no better than a blind model: {_titles(sightless)}."] * bool(sightless)
        if not bad and all(measure.blind <= measure.allowed for measure in good):
            lines.append("So does a blind model: these measures show nothing of how the senses are used.")
        for last in self.forecasts[-1:]:
            what, how = ("position", "step") if self.spatial else ("command", "command")
            lines.append(
                f"After {last.steps} steps it predicts the {what} {_against(last.model, last.repeat)} "
                f"repeating the last {how}, and {_against(last.model, last.blind)} a blind model."
            )
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """What `evaluate --json` prints."""
        return {
            "verdict": self.verdict,
            "passed": self.passed,
            "seen_in_training": bool(self.seen),
            **{name: list(getattr(self, name)) for name in ("seen", "unseen", "notes")},
            **{name: getattr(self, name) for name in ("frames", "compared_frames", "simulated_frames", "parts")},
            "measures": {one.name: {"reproduced": one.reproduced, **asdict(one)} for one in self.measures},
            "position_error" if self.spatial else "command_error": [asdict(one) for one in self.forecasts],
            "labels": self.labels and self.labels.to_dict(),
        }

    def __str__(self) -> str:
        how = "from the recordings' own starting positions" if self.spatial else "on the recorded inputs"
        sample = f" of {self.frames:,}" * (self.compared_frames < self.frames)
        sections = [
            wrapped(
                f"The model was run {how}: {self.simulated_frames:,} simulated frames against "
                f"{self.compared_frames:,}{sample} real ones. {self.training}",
                *self.notes,
            ),
            wrapped(
                f'Distances from the recordings, from 0 (alike) to 1. "real" compares {self.parts}; '
                '"blind" is this model with its senses scrambled.'
            ),
            self._measures(),
        ]
        if self.forecasts:
            what = "Position error" if self.spatial else "Command error"
            rows = [
                [
                    f"after {one.steps} step{'s' * (one.steps > 1)}",
                    *map(number, (one.real, one.model, one.blind, one.repeat)),
                ]
                for one in self.forecasts
            ]
            sections.append(aligned([[what, "another real moment", "model", "blind", "repeat the last"], *rows]))
        if self.labels:
            agreement = f"Against the labels, {percent(self.labels.accuracy)} of frames agree."
            sections += [agreement] * self.labels.named_alike + [str(self.labels)]
        return "\n\n".join([*sections, "Verdict\n" + wrapped(*self.verdict.splitlines())])

    __repr__ = __str__

    @property
    def training(self) -> str:
        """Whether the data were seen in training, in words."""
        if not self.seen:
            return "None of these recordings is one that it was trained on."
        which = f"Of these recordings, {listing(self.seen, 5)}" if self.unseen else "These recordings"
        verb = "was" if self.unseen and len(self.seen) == 1 else "were"
        return f"{which} {verb} seen in training, so expect worse figures on new ones."

    def _measures(self) -> str:
        rows = [
            [
                one.title,
                *("-" if value is None else f"{value:.2f}" for value in (one.real, one.model, one.blind, one.allowed)),
                "yes" if one.reproduced else "NO",
                *map(number, one.typical),
            ]
            for one in self.measures
        ]
        return aligned(
            [["", "real", "model", "blind", "allowed", "reproduced", "typical: real", "model"], *rows], (0, 5)
        )


def _titles(measures: Iterable[Measure]) -> str:
    return "; ".join(measure.title for measure in measures)


def _against(error: float, other: float) -> str:
    return "better than" if error < _BETTER * other else "worse than" if _BETTER * error > other else "about as well as"
