"""Gather what the report shows, and put it into one HTML file with its styles and scripts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from string import Template
from typing import Any

import numpy as np
from pydantic_core import to_json

from ethomata.evaluation.evaluating import evaluate_machine
from ethomata.exporting.diagram import diagram_svg
from ethomata.machine.machine import Machine
from ethomata.pages.assets import base_script, base_style, text_of
from ethomata.recordings.recording import Recording
from ethomata.reporting.overview import overview_of
from ethomata.reporting.survey import Survey
from ethomata.study.schema import Study
from ethomata.threads import own_threads_only

_MOST_CHECKED = 200
_SCRIPTS = (
    *("contents", "figures", "axes", "machine", "footage", "side", "player"),
    *("ethogram", "actions", "curves", "fidelity", "provenance", "main"),
)


@dataclass(frozen=True)
class Origin:
    """What made a page."""

    call: str
    version: str
    seed: int


def report_html(
    machine: Machine,
    recordings: Iterable[Recording],
    study: Study,
    origin: Origin,
    quality_of: Callable[[Recording], dict[str, Any]],
) -> str:
    """Recordings are read once, one at a time. The fidelity is what `evaluate` gives with the same seed."""
    survey = Survey(machine, study, np.random.default_rng([origin.seed, 1]))
    quality: list[dict[str, Any]] = []

    def surveyed() -> Iterator[Recording]:
        for recording in recordings:
            survey.add(recording)
            if len(quality) < _MOST_CHECKED:
                quality.append(quality_of(recording))
            yield recording

    with own_threads_only():
        fidelity = evaluate_machine(machine, surveyed(), study, np.random.default_rng(origin.seed))
        contents = overview_of(machine) | survey.summary()
    contents |= {
        "fidelity": fidelity.to_dict() | {"training": fidelity.training},
        "quality": quality,
        "origin": origin,
    }
    states = len(machine.switching.states)
    return Template(text_of("ethomata.reporting", "page/report.html")).substitute(
        title=f"A machine of {states} state{'s' * (states > 1)}",
        style=base_style() + text_of("ethomata.reporting", "page/report.css"),
        diagram=diagram_svg(machine),
        contents=_embedded(contents),
        script=base_script() + text_of("ethomata.reporting", *(f"page/{name}.js" for name in _SCRIPTS)),
    )


def _embedded(contents: dict[str, Any]) -> str:
    """JSON with no "<", so that no name can end the element that holds it."""
    text = to_json(contents, inf_nan_mode="null", fallback=lambda number: number.tolist()).decode()
    return text.replace("<", "\\u003c")
