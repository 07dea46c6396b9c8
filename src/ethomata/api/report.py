"""`report`: one page that shows a model beside recordings."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ethomata.api.calls import command_of, named
from ethomata.api.check import MENDS, check
from ethomata.api.inputs import recordings_for, world_for
from ethomata.errors import InputError
from ethomata.progress import quiet
from ethomata.recordings.reading import listed
from ethomata.recordings.recording import Recording
from ethomata.reporting.writing import Origin, report_html
from ethomata.saving import replacing
from ethomata.study.loading import StudySource
from ethomata.study.schema import Study
from ethomata.version import __version__

if TYPE_CHECKING:
    from ethomata.api.model import Model


def report(
    model: "Model | str | os.PathLike[str]",
    files: Any,
    path: str | os.PathLike[str],
    *,
    study: StudySource = None,
    seed: int = 0,
) -> None:
    """Write one HTML file that works offline: the machine, a player, the ethogram, and how well it fits.

    files: the recordings to show it on; None if the study has a sheet. Any labels in them are scored.
    """
    from ethomata.api.model import as_model

    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report is a web page. End the name in .html.")
    if seed < 0:
        raise InputError(f"seed: {seed} is negative. Give a whole number from 0 up.")
    machine = as_model(model).machine
    world = world_for(machine, study)
    origin = Origin(_command(model, files, path, study, seed), __version__, seed)
    with replacing(path) as file:
        recordings = recordings_for(machine, files, world, use_labels=True)
        page = report_html(machine, recordings, world, origin, partial(_quality, study=world))
        file.write(page.encode())


def _quality(recording: Recording, study: Study) -> dict[str, Any]:
    """What `check` finds, less the file's path."""
    with quiet():
        [entry] = check(recording, study=study.without_files().model_copy(update={"triggers": {}})).recordings
    told = (
        "name",
        "format",
        "agents",
        "frames",
        "rows",
        "missing",
        "gaps",
        "longest_gap",
        "outside_arena",
        "notes",
    )
    mended = {MENDS[what]: count for what, count in entry["mended"].items()}
    return {key: entry.get(key) for key in told} | {
        "mended": mended,
        "labelled": sum(entry["labels"].values()),
    }


def _command(model: object, files: object, path: object, study: object, seed: int) -> str:
    given = [named(model, "MODEL"), *listed(files)]
    return command_of("report", given, study=named(study, "STUDY"), seed=seed, output=named(path, ""))
