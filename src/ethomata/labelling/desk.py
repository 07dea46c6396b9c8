"""One sitting at the labelling page: what it is shown, and the changes that it asks for."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from ethomata.errors import InputError
from ethomata.exporting.colours import action_colours, ink_on
from ethomata.labelling.adviser import Adviser
from ethomata.labelling.bout_rows import action_name, marked, touching
from ethomata.labelling.drawing import Drawing, StudyFile
from ethomata.labelling.history import Change, History
from ethomata.labelling.labels_file import LabelsFile
from ethomata.labelling.stretches import Stretch
from ethomata.labelling.videos import Video
from ethomata.labelling.windows import extent_of, outline_of
from ethomata.pages.geometry import world_of
from ethomata.recordings.recording import Recording, Tracks

_BOUT = ("id", "start_frame", "end_frame", "action")


class Desk:
    """Safe to call from several threads. A change is on disk by the time that its method returns."""

    def __init__(
        self,
        recordings: Sequence[Recording],
        labels: LabelsFile,
        study: StudyFile,
        videos: Mapping[str, Video],
        seed: int,
    ) -> None:
        self.recordings, self.videos = recordings, videos
        self.study, self.labels = study.read(), labels.read()
        self.adviser = Adviser(seed)
        self._labels_file, self._study_file = labels, study
        self._outlines = {one.name: outline_of(one, self.study, videos.get(one.name)) for one in recordings}
        self._history = History()
        self._slots: dict[str, int] = {}
        self._problem: str | None = None
        self._lock = threading.RLock()
        self._shown: tuple[object, ...] = ()
        self._version = 0
        self._give_slots()
        self.adviser.consider(self.labels.recordings, self.study)

    def outline(self) -> dict[str, Any]:
        return {
            "labelsFile": self._labels_file.path.name,
            "studyFile": self._study_file.path.name,
            "recordings": list(self._outlines.values()),
        }

    def version(self) -> int:
        """A number that grows whenever there is something new to show, whoever caused it."""
        with self._lock:
            with suppress(InputError):
                self._refresh()
            shown = (self.labels, self.study, self.adviser.standing, self._problem)
            if [*map(id, shown[:3]), shown[3:]] != [*map(id, self._shown[:3]), self._shown[3:]]:
                self._shown, self._version = shown, self._version + 1
            return self._version

    def state(self, recording: Recording) -> dict[str, Any]:
        with self._lock:
            version, standing = self.version(), self.adviser.standing
            table = self.labels.table.drop_nulls("action")
            own = pl.col("recording") == recording.name
            proposals = [
                proposal
                for proposal in (*standing.unnamed, *standing.advice.proposals)
                if proposal.guess is None or proposal.guess in self._slots
            ]
            taken = table.select(
                pl.any_horizontal(map(touching, proposal.stretches)).any().alias(str(at))
                for at, proposal in enumerate(proposals)
            )
            return {
                "version": version,
                "recording": recording.name,
                "problem": self._problem,
                "actions": self._actions(table, standing.advice.held_out),
                "bouts": table.filter(own).select(_BOUT).rows(),
                "guesses": standing.advice.guesses.filter(own).select(_BOUT).rows(),
                "proposals": [
                    proposal._asdict() | {"stretches": [stretch._asdict() for stretch in proposal.stretches]}
                    for proposal, column in zip(proposals, taken, strict=True)
                    if not column.item()
                ],
                "doing": standing.doing,
                "trouble": standing.trouble,
                "undo": self._history.done[-1].words if self._history.done else None,
                "redo": self._history.undone[-1].words if self._history.undone else None,
                "world": world_of(self.study, extent_of(recording), recording.y_axis)
                if isinstance(recording, Tracks)
                else None,
                "yAxis": self.study.y_axis,
            }

    def mark(self, stretches: Sequence[Stretch], action: str | None) -> None:
        """Give these stretches to an action, or clear them."""
        name = None if action is None else action_name(action, self._slots)
        words = "clearing labels" if name is None else f'marking "{name}"'
        with self._changing(self._labels_file.path, words, stretches[0]):
            table = self.labels.table
            for stretch in stretches:
                table = marked(table, self._within_track(stretch), name)
            self._labels_file.write(table)

    def rename(self, old: str, new: str) -> None:
        """Throughout the file. Taking the name of another action merges the two."""
        with self._changing(self._labels_file.path, f'renaming "{old}"'):
            name = action_name(new, self._slots.keys() - {old})
            self._labels_file.write(self.labels.table.with_columns(pl.col("action").replace(old, name)))

    def draw(self, drawing: Drawing, on: Recording) -> None:
        with self._changing(self._study_file.path, f"drawing the {drawing.what}"):
            self._study_file.draw(drawing, on.origin if isinstance(on, Tracks) else None)

    def undo(self) -> Change:
        with self._lock:
            return self._history.undo()

    def redo(self) -> Change:
        with self._lock:
            return self._history.redo()

    @contextmanager
    def _changing(self, path: Path, words: str, where: Stretch | None = None) -> Iterator[None]:
        with self._lock, self._history.noting(path, words, where):
            self._refresh()
            yield

    def _refresh(self) -> None:
        try:
            labels, study = self._labels_file.read(), self._study_file.read()
        except InputError as error:
            self._problem = str(error)
            raise
        self._problem = None
        if labels is not self.labels or study is not self.study:
            self.labels, self.study = labels, study
            self._give_slots()
            self.adviser.consider(labels.recordings, study)

    def _give_slots(self) -> None:
        """A slot is an action's key and colour, which it keeps for the sitting."""
        names = self.labels.table["action"].drop_nulls().unique().sort().to_list()
        self._slots = {name: self._slots[name] for name in names if name in self._slots}
        free = (slot for slot in count() if slot not in self._slots.values())
        for name in names:
            if name not in self._slots:
                self._slots[name] = next(free)

    def _actions(self, table: pl.DataFrame, held_out: Mapping[str, tuple[int, int]]) -> list[dict[str, Any]]:
        frames = (pl.col("end_frame") - pl.col("start_frame") + 1).sum()
        totals = table.group_by(name="action").agg(bouts=pl.len(), frames=frames).to_dicts()
        colours = [*action_colours(map(str, range(max(self._slots.values(), default=0) + 1))).values()]
        for action in totals:
            slot = self._slots[action["name"]]
            action.update(
                slot=slot,
                colour=colours[slot],
                ink=ink_on(colours[slot]),
                heldOut=held_out.get(action["name"]),
            )
        return sorted(totals, key=lambda action: action["slot"])

    def _within_track(self, stretch: Stretch) -> Stretch:
        agents = self._outlines[stretch.recording]["agents"] if stretch.recording in self._outlines else []
        for agent in agents:
            start, end = max(stretch.start, agent["first"]), min(stretch.end, agent["last"])
            if agent["name"] == stretch.agent and start <= end:
                return stretch._replace(start=start, end=end)
        raise InputError(
            f'"{stretch.agent}" is not in {stretch.recording} from frame {stretch.start} to {stretch.end}. '
            "Choose another agent or other frames."
        )
