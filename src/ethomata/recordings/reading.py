"""The way in: files, data frames and labels become checked recordings, a file at a time."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from ethomata.errors import InputError, listing
from ethomata.progress import say
from ethomata.recordings.assembling import assembled
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.drafts import Request
from ethomata.recordings.formats import bout_tables
from ethomata.recordings.labels import labelled
from ethomata.recordings.matching import owner_of
from ethomata.recordings.opening import drafts_of, grid_of, refusing_damage
from ethomata.recordings.recording import Recording
from ethomata.study.schema import Study


@dataclass(frozen=True)
class Source:
    """One file or object, with all that is needed to read it. It can be pickled and read elsewhere."""

    given: Any
    place: str
    name: str
    request: Request
    labels: tuple[Bouts, ...] = ()
    fps: float | None = None

    def read(self) -> list[Recording]:
        study = self.request.study
        if isinstance(self.given, Recording):
            table = self.given.table
            recordings = [
                self.given
                if self.request.actions
                else replace(self.given, table=table.with_columns(action=pl.lit(None, pl.String)))
            ]
        else:
            recordings = [
                assembled(draft, draft.name or self.name, study)
                for draft in drafts_of(self.given, self.place, self.request)
            ]
        names = [recording.name for recording in recordings]
        owners = [bouts.recording or names[owner_of(bouts, names)] for bouts in self.labels]
        return [
            labelled(
                one,
                [bouts for bouts, owner in zip(self.labels, owners, strict=True) if owner == one.name],
                study,
            )
            for one in recordings
        ]


@dataclass(frozen=True)
class Heading:
    """What the checks across files need to know of a recording."""

    name: str
    source: str
    fps: float | None


def heading_of(recording: Recording) -> Heading:
    return Heading(recording.name, recording.source, recording.fps)


class Roll:
    """The checks across files: `add` each recording as it is read, here or elsewhere, and then `close`."""

    def __init__(self, plan: Sequence[Source]) -> None:
        self._labels = {
            bouts.recording: bouts for source in plan for bouts in source.labels if bouts.recording
        }
        self._seen: dict[str, Heading] = {}
        self._timed: Heading | None = None

    def add(self, new: Heading) -> None:
        if new.name in self._seen:
            raise InputError(
                f'{new.source}: the recording "{new.name}" is also in {self._seen[new.name].source}. '
                "Give each file once, and each recording a name of its own."
            )
        self._seen[new.name] = new

    def close(self) -> None:
        for name, bouts in self._labels.items():
            if name not in self._seen:
                raise InputError(
                    f'{bouts.place}, row {bouts.table["row"][0]}: no recording "{name}" '
                    f"(there are {listing(self._seen)}). Check the recording column."
                )


def plan_reading(
    sources: Any,
    study: Study,
    *,
    labels: Any = None,
    use_labels: bool = True,
    inputs: Iterable[str] = (),
    outputs: Iterable[str] = (),
    fps: float | None = None,
) -> list[Source]:
    """A source for each file. Labels are read now, tracks only by `Source.read`."""
    label_files = _listed(labels) if use_labels else []
    request = Request(study, tuple(inputs), tuple(outputs), use_labels and not label_files)
    plan = []
    for number, given in enumerate(_listed(sources), 1):
        name = (
            given.stem
            if isinstance(given, Path)
            else given.name
            if isinstance(given, Recording)
            else f"table{number}"
        )
        plan.append(Source(given, str(given) if isinstance(given, Path) else name, name, request, fps=fps))
    if not plan:
        raise InputError("There are no files to read. Give some, or a study with a recordings sheet.")
    for given in label_files:
        place = str(given) if isinstance(given, Path) else "the labels"
        with refusing_damage(place):
            found = bout_tables.read(grid_of(given, place))
        for bouts in found:
            bouts = replace(bouts, hints=(Path(place).stem,))
            for at in range(len(plan)) if bouts.recording else [owner_of(bouts, [one.name for one in plan])]:
                plan[at] = replace(plan[at], labels=(*plan[at].labels, bouts))
    return plan


def read_recordings(
    sources: Any,
    study: Study,
    *,
    labels: Any = None,
    use_labels: bool = True,
    inputs: Iterable[str] = (),
    outputs: Iterable[str] = (),
    fps: float | None = None,
) -> Iterator[Recording]:
    """The recordings, a file at a time. Labels that match none are refused after the last."""
    plan = plan_reading(
        sources, study, labels=labels, use_labels=use_labels, inputs=inputs, outputs=outputs, fps=fps
    )
    roll = Roll(plan)
    for source in plan:
        for recording in source.read():
            roll.add(heading_of(recording))
            for note in recording.notes:
                say(f"{recording.name}: {note}.")
            yield recording
    roll.close()


def _listed(given: Any) -> list[Any]:
    items = [] if given is None else list(given) if isinstance(given, list | tuple | Iterator) else [given]
    return [Path(item) if isinstance(item, str | os.PathLike) else item for item in items]
