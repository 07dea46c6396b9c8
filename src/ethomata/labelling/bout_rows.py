"""Edits to a table of bouts, which leave its other rows and columns as they are."""

from collections.abc import Iterable

import polars as pl

from ethomata.errors import InputError
from ethomata.labelling.stretches import Stretch
from ethomata.recordings import cells
from ethomata.recordings.names import action_key

COLUMNS = pl.Schema(
    {
        "recording": pl.String,
        "id": pl.String,
        "start_frame": pl.Int64,
        "end_frame": pl.Int64,
        "action": pl.String,
    }
)
LONGEST_NAME = 100

_START, _END = pl.col("start_frame"), pl.col("end_frame")


def action_name(typed: str, known: Iterable[str]) -> str:
    """The name as it will be read back from the file, or the known one that it is a spelling of."""
    name = cells.keywords(cells.Cells(pl.Series([typed]), pl.Series([1]), "the page", "action"))[0]
    if name is None:
        raise InputError(f'"{typed}" means "no label" in a labels file. Give the action another name.')
    if len(name) > LONGEST_NAME or any(letter < " " for letter in name):
        raise InputError(f"An action's name is one line of at most {LONGEST_NAME} letters. Shorten it.")
    return next((other for other in known if action_key(other) == action_key(name)), name)


def touching(stretch: Stretch, margin: int = 0) -> pl.Expr:
    """Whether a row is a bout that shares a frame with the stretch, or comes within `margin` frames."""
    return pl.all_horizontal(
        pl.col("recording") == stretch.recording,
        pl.col("id") == stretch.agent,
        pl.col("action").is_not_null(),
        _START.le(stretch.end + margin),
        _END.ge(stretch.start - margin),
    ).fill_null(False)


def marked(table: pl.DataFrame, stretch: Stretch, action: str | None) -> pl.DataFrame:
    """The table with the stretch given to `action`, or to none. Other bouts are cut back to make room.

    The new bout takes the row of the first one that it covers, with the notes there, and absorbs its
    neighbours of the same action that have no notes.
    """
    bare = pl.all_horizontal(
        _START.is_not_null(), *(pl.col(name).is_null() for name in table.columns if name not in COLUMNS)
    )
    alike = table.filter(touching(stretch, 1), pl.col("action").eq_missing(action), bare)
    start, end = min([stretch.start, *alike["start_frame"]]), max([stretch.end, *alike["end_frame"]])
    stretch = stretch._replace(start=start, end=end)

    rows = table.with_columns(pl.int_range(pl.len()).alias(order := "\0order"))
    hit = rows.filter(touching(stretch))
    parts = [
        rows.filter(~touching(stretch)),
        hit.filter(_START.lt(start)).with_columns(end_frame=start - 1),
        hit.filter(_END.gt(end)).with_columns(start_frame=end + 1),
    ]
    if action is not None:
        covered = hit.filter(_START.ge(start), _END.le(end)).sort(bare, maintain_order=True)
        row = covered.head(1) if len(covered) else rows.clear(1).with_columns(pl.col(order).fill_null(len(rows)))
        values = zip(COLUMNS, (*stretch, action), strict=True)
        parts.append(row.with_columns(pl.lit(value).alias(name) for name, value in values))
    return pl.concat(parts, how="vertical_relaxed").sort(order, "start_frame").drop(order)
