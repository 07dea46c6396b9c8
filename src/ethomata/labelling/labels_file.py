"""The labels file. It is the only copy of the labels: every change starts from what it holds just then."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from ethomata.errors import InputError
from ethomata.labelling.bout_rows import COLUMNS
from ethomata.labelling.history import content_of
from ethomata.recordings.bouts import Bouts
from ethomata.recordings.formats import bout_tables
from ethomata.recordings.grids import Grid, TextGrid
from ethomata.recordings.labels import _with_agents, labelled
from ethomata.recordings.matching import owner_of
from ethomata.recordings.names import unshielded
from ethomata.recordings.opening import container_of, grids_of, refusing_damage
from ethomata.recordings.recording import Recording
from ethomata.recordings.tables import Table
from ethomata.recordings.writing import write_table
from ethomata.study.schema import Study

_ROW = "\0row"


@dataclass(frozen=True)
class Labels:
    """`table` has all the file's rows and columns. `recordings` are the open ones, as `learn` labels them."""

    table: pl.DataFrame
    recordings: tuple[Recording, ...]


class LabelsFile:
    """Tables count frames as the tracks do. The file lacks the `offsets`, in seconds, that reading adds."""

    def __init__(self, path: Path, recordings: Sequence[Recording], study: Study, offsets: Mapping[str, float]) -> None:
        self.path, self._study, self._offsets = path, study, offsets
        self._recordings = {
            one.name: replace(one, table=one.table.with_columns(action=pl.lit(None, pl.String))) for one in recordings
        }
        self._content: bytes | None = None
        self._labels = self._none = Labels(COLUMNS.to_frame(), (*self._recordings.values(),))

    def read(self) -> Labels:
        """The same object for as long as the file stays the same."""
        content = content_of(self.path)
        if content != self._content:
            with refusing_damage(str(self.path)):
                self._labels = self._parsed() if content and not content.isspace() else self._none
            self._content = content
        return self._labels

    def write(self, table: pl.DataFrame) -> None:
        write_table(self._shifted(table, -1), self.path)

    def _parsed(self) -> Labels:
        grid = grids_of(self.path, str(self.path))[0]
        rows = _every_cell(grid) if container_of(self.path) in ("text", "parquet") else None
        if rows is None:
            raise InputError(
                f"{self.path}: this is not a plain table of {', '.join(COLUMNS)}, so it is left as it is. "
                "To go on from its labels, give it with --labels, and a new name with -o."
            )
        if rows.select(*COLUMNS).count().sum_horizontal().item() == 0:
            return replace(self._none, table=rows.drop(_ROW))
        bouts = [self._placed(one) for one in bout_tables.read(grid)]
        recordings = tuple(
            labelled(one, [own for own in bouts if own.recording == name], self._study, self._offsets[name])
            for name, one in self._recordings.items()
        )
        understood = pl.concat(map(self._understood, bouts))
        table = rows.drop(*COLUMNS).join(understood, on=_ROW, how="left", maintain_order="left_right")
        return Labels(self._shifted(table.select(rows.columns).drop(_ROW), 1), recordings)

    def _placed(self, bouts: Bouts) -> Bouts:
        names = [*self._recordings]
        name = bouts.recording or names[owner_of(replace(bouts, hints=(self.path.stem,)), names)]
        return replace(bouts, recording=name)

    def _understood(self, bouts: Bouts) -> pl.DataFrame:
        """With the recording and the agent spelt out, so that edits find them and others can be added."""
        table = bouts.table
        if recording := self._recordings.get(bouts.recording or ""):
            agents = _with_agents(bouts, recording, self._study).select("row", agent="id")
            table = table.join(agents, on="row", how="left", maintain_order="left_right")
            table = table.with_columns(id=pl.coalesce(pl.col("agent").cast(pl.String), "id"))
        return table.select(
            pl.col("row").alias(_ROW),
            "id",
            "action",
            recording=pl.lit(bouts.recording),
            start_frame="start",
            end_frame="end",
        )

    def _shifted(self, table: pl.DataFrame, sign: int) -> pl.DataFrame:
        frames = {name: round(self._offsets[name] * (one.fps or 0)) for name, one in self._recordings.items()}
        shift = pl.col("recording").replace_strict(frames, default=0, return_dtype=pl.Int64)
        return table.with_columns(pl.col("start_frame", "end_frame") + sign * shift)


def _every_cell(grid: Grid) -> pl.DataFrame | None:
    """Our own columns under their usual names, and any others as they are. None for another kind of table."""
    table = Table(grid, grid.top[0], 1)
    own = {at: name for name in COLUMNS if (at := table.find(name)) is not None}
    titles = [own.get(at, title) for at, title in enumerate(table.header)]
    strays = any(any(row[len(titles) :]) for row in grid.top)
    if strays or not {"start_frame", "end_frame", "action"} <= {*titles}:
        return None
    body = grid.body(table.start, dict.fromkeys(range(len(titles)), pl.String))
    kept = {str(at): title for at, title in enumerate(titles) if title or body[str(at)].count()}
    if len({*kept.values()}) < len(kept):
        return None
    rows = body.select(pl.col("row").alias(_ROW), *(pl.col(at).alias(title) for at, title in kept.items()))
    rows = rows.filter(pl.any_horizontal(pl.exclude(_ROW).is_not_null()))
    if isinstance(grid, TextGrid):
        # Writing guards formulas with an apostrophe, which must not pile up.
        guarded = {text for cells in rows.drop(_ROW) for text in cells.filter(cells.str.starts_with("'"))}
        rows = rows.with_columns(pl.exclude(_ROW).replace({text: unshielded(text) for text in guarded}))
    return rows.with_columns(
        pl.col(name).cast(kind, strict=False) if name in titles else pl.lit(None, kind).alias(name)
        for name, kind in COLUMNS.items()
    )
