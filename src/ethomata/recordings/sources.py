"""One file or object with all that is needed to read it, and the checks across files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from ethomata.errors import InputError, listing
from ethomata.progress import say
from ethomata.recordings.assembling import assembled
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.drafts import Draft, Request
from ethomata.recordings.labels import labelled
from ethomata.recordings.matching import owner_of
from ethomata.recordings.names import action_key
from ethomata.recordings.opening import drafts_of
from ethomata.recordings.recording import Recording, Tracks
from ethomata.recordings.resampling import resampled
from ethomata.recordings.sheets import Entry
from ethomata.recordings.timing import same_rate

_RESAMPLE = "To resample it, give the study that fps, and resample = true under [cleaning]."


@dataclass(frozen=True)
class Source:
    """It can be pickled and read elsewhere. `parts` is a path or object, or a path for each animal.

    `fps` is the rate of the model that the recordings are for.
    """

    parts: tuple[Any, ...]
    place: str
    name: str
    request: Request
    entry: Entry
    labels: tuple[Bouts, ...] = ()
    fps: float | None = None

    def read(self) -> list[Recording]:
        recordings = self._unlabelled()
        names = [recording.name for recording in recordings]
        owners = [bouts.recording or names[owner_of(bouts, names)] for bouts in self.labels]
        return [
            self._finished(one, [bouts for bouts, owner in zip(self.labels, owners, strict=True) if owner == one.name])
            for one in recordings
        ]

    def _unlabelled(self) -> list[Recording]:
        given, study = self.parts[0], self.request.study
        if isinstance(given, Recording):
            if not self.request.actions:
                given = replace(given, table=given.table.with_columns(action=pl.lit(None, pl.String)))
            return [given]
        drafts = drafts_of(self.parts, self.place, self.request)
        recordings: list[Recording] = []
        while drafts:
            draft = drafts.pop(0)
            name = self._name_of(draft, alone=not drafts and not recordings)
            recordings.append(assembled(self._placed(draft), name, study, self.entry))
        return recordings

    def _name_of(self, draft: Draft, alone: bool) -> str:
        if self.entry.recording and alone and draft.format != "LeRobot":
            return self.entry.recording
        if self.entry.recording and draft.name:
            return f"{self.entry.recording}_{draft.name}"
        return draft.name or (f"{self.name}_{draft.part}" if draft.part else self.name)

    def _placed(self, draft: Draft) -> Draft:
        """The draft, unless it is in its camera's pixels while the study is in units that a sheet gave."""
        if not self.request.study.calibrated or self.entry.file or draft.is_log:
            return draft
        if draft.format == "table":
            return draft.note("it is in no sheet of recordings, so it is taken to be in the study's units")
        raise InputError(
            f"{self.place}: the study's lengths come from the scales and origins in a sheet of recordings, "
            "and this file has no row in one. Add a row for it, and give that study with --study."
        )

    def _finished(self, recording: Recording, labels: list[Bouts]) -> Recording:
        study = self.request.study
        wanted = self.fps or study.fps
        scored_at = next((bouts.fps for bouts in labels if bouts.fps), None)
        recording = replace(recording, fps=recording.fps or study.fps or scored_at or self.fps)
        if scored_at and recording.fps and not same_rate(scored_at, recording.fps):
            note = f"its labels were scored on a video of {scored_at:g} frames a second, not {recording.fps:g}"
            recording = replace(recording, notes=(*recording.notes, note))
        if labels or (self.request.actions and (study.unlabelled or study.labels.ignore)):
            recording = labelled(recording, labels, study, self.entry.labels_offset or 0.0)
        if not wanted or not recording.fps or same_rate(recording.fps, wanted):
            return recording
        if study.cleaning.resample:
            return resampled(recording, wanted)
        raise InputError(
            f'{self.place}: the recording "{recording.name}" has {recording.fps:g} frames a second, but the '
            f"{'model' if self.fps else 'study'} has {wanted:g}. Check the rate, and that its times are "
            f"in seconds. {_RESAMPLE}"
        )


@dataclass(frozen=True)
class Heading:
    """What the checks across files need to know of a recording."""

    name: str
    source: str
    fps: float | None
    y_axis: str | None
    actions: tuple[str, ...]
    notes: tuple[str, ...]


def heading_of(recording: Recording) -> Heading:
    actions = recording.table["action"]
    names = actions.drop_nulls().unique().sort() if actions.count() else ()
    y_axis = recording.y_axis if isinstance(recording, Tracks) else None
    return Heading(recording.name, recording.source, recording.fps, y_axis, tuple(names), recording.notes)


class Roll:
    """The checks across files: `add` each recording as it is read, here or elsewhere, and then `close`.

    With `aloud`, each note is said once.
    """

    def __init__(self, plan: Sequence[Source], aloud: bool = False) -> None:
        self._aloud = aloud
        self._said: set[str] = set()
        self._labels = {bouts.recording: bouts for one in plan for bouts in one.labels if bouts.recording}
        self._seen: dict[str, Heading] = {}
        self._timed: Heading | None = None
        self._planar: Heading | None = None
        self._spellings: dict[str, tuple[str, str]] = {}

    def add(self, new: Heading) -> None:
        if new.name in self._seen:
            raise InputError(
                f'{new.source}: the recording "{new.name}" is also in {self._seen[new.name].source}. Give '
                "each file once, and name recordings apart: by file name, recording column or sheet."
            )
        self._seen[new.name] = new
        if new.fps:
            first = self._timed = self._timed or new
            if first.fps and not same_rate(new.fps, first.fps):
                raise InputError(
                    f'{new.source}: the recording "{new.name}" has {new.fps:g} frames a second, but '
                    f'"{first.name}" has {first.fps:g}. {_RESAMPLE}'
                )
        if new.y_axis:
            first = self._planar = self._planar or new
            if new.y_axis != first.y_axis:
                raise InputError(
                    f"{new.source}: its y axis points {new.y_axis}, but that of {first.source} "
                    f"{first.y_axis}, which would swap left and right. If not, give y_axis in the study."
                )
        for action in new.actions:
            spelling, source = self._spellings.setdefault(action_key(action), (action, new.source))
            if spelling != action:
                raise InputError(
                    f'{new.source}: its labels spell an action "{action}", and those of {source} '
                    f'"{spelling}". Use one spelling.'
                )
        for note in new.notes:
            if self._aloud and note not in self._said:
                say(f"{new.name}: {note}.")
                self._said.add(note)

    def close(self) -> None:
        for name, bouts in self._labels.items():
            if name not in self._seen:
                raise InputError(
                    f'{bouts.place}, row {bouts.table["row"][0]}: no recording "{name}" '
                    f"(there are {listing(self._seen)}). Check the recording column."
                )
