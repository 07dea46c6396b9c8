"""BORIS's exports of events: tabular, with a row for each start and stop, or aggregated, with one a bout."""

from pathlib import PureWindowsPath
from typing import Any

import polars as pl

from ethomata.errors import InputError
from ethomata.recordings import cells
from ethomata.recordings.bouts import NO_SUBJECT, Bouts
from ethomata.recordings.grids import Grid
from ethomata.recordings.tables import Table, is_number, key_of, table_under

_BEHAVIOUR = ("Behavior", "Behaviour")
_KIND = ("Status", "Behavior type")
_BOUT = {"row": pl.UInt32, "id": pl.String, "action": pl.String, "start": pl.Float64, "end": pl.Float64}


def table_in(grid: Grid) -> Table | None:
    return table_under(grid, _BEHAVIOUR, _KIND, ["Time", "Start"])


def from_grid(grid: Grid) -> list[Bouts] | None:
    table = table_in(grid)
    if table is None:
        return None
    above = {key_of(row[0]): row[1] for row in grid.top[: table.start - 1] if row[1:]}
    aggregated = table.find("Start") is not None
    rows = table.read(
        {
            "observation": (table.find("Observation id"), cells.names),
            "media": (table.find("Media file name", "Media file path", "Media file", "Source"), cells.names),
            "fps": (table.find("FPS"), cells.names),
            "offset": (table.find("Time offset"), cells.numbers),
            "id": (table.need("Subject"), cells.names),
            "action": (table.find(*_BEHAVIOUR), cells.keywords),
            "kind": (table.find(*_KIND), cells.names),
            "start": (table.find("Start", "Time"), cells.seconds),
            "end": (table.need("Stop") if aggregated else None, cells.numbers),
        }
    )
    defaults: dict[str, Any] = {
        "observation": above.get("observationid", ""),
        "media": "",
        "fps": "",
        "offset": _number(above.get("timeoffset", "")) or 0.0,
    }
    rows = rows.with_columns(pl.selectors.enum().cast(pl.String))
    rows = rows.with_columns(pl.lit(value).alias(name) for name, value in defaults.items() if name not in rows)
    # BORIS adds the observation's offset to the time in the video.
    offset = pl.col("offset").fill_nan(0)
    rows = rows.with_columns(
        pl.col(*["start", "end"][: 1 + aggregated]) - offset,
        pl.col("kind").str.normalize("NFKC").str.to_uppercase().str.strip_chars(".").fill_null(""),
        pl.col("id").replace(NO_SUBJECT, None),
    )
    for row, kind in (
        rows.filter(~pl.col("kind").is_in(["POINT", *(["STATE"] if aggregated else ["START", "STOP"])]))
        .select("row", "kind")
        .rows()
    ):
        raise InputError(f'{grid.place}, row {row}: "{kind}" is not a type of event. Export the file again.')
    return [_observation(part, grid.place, aggregated) for part in rows.partition_by("observation")]


def _observation(rows: pl.DataFrame, place: str, aggregated: bool) -> Bouts:
    states = rows.filter(pl.col("kind") != "POINT").drop_nulls("action")
    bouts = states.select(*_BOUT) if aggregated else _paired(states, place)
    for row in bouts.filter(pl.col("end").is_nan())["row"]:
        raise InputError(f"{place}, row {row}: the bout has no stop. Mend the unpaired event in BORIS.")
    points = len(rows) - len(states)
    media = PureWindowsPath((rows["media"][0] or "").split(";")[0]).stem
    return Bouts(
        place=place,
        table=bouts,
        unit="seconds",
        format="BORIS",
        hints=tuple(hint for hint in (media, rows["observation"][0]) if hint),
        fps=_number((rows["fps"][0] or "").split(";")[0]) or None,
        notes=(f"its point events ({points:,}) have no duration, and are left out",) if points else (),
    )


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if is_number(cell) and cell.count(",") + cell.count(".") < 2 else None


def _paired(events: pl.DataFrame, place: str) -> pl.DataFrame:
    """Each start with a later stop of its subject and behaviour, which modifiers let run twice at once."""
    running: dict[tuple[str, str], list[tuple[int, float]]] = {}
    bouts = []
    in_order = events.sort("start", "kind").select("row", "id", "action", "kind", "start")
    for row, subject, action, kind, time in in_order.iter_rows():
        started = running.setdefault((subject, action), [])
        if kind == "START":
            started.append((row, time))
        elif started:
            first_row, start = started.pop(0)
            bouts.append((first_row, subject, action, start, time))
        else:
            raise InputError(f'{place}, row {row}: "{action}" stops without a start. Mend the unpaired event in BORIS.')
    bouts += [(row, *key, start, float("nan")) for key, started in running.items() for row, start in started]
    return pl.DataFrame(bouts, _BOUT, orient="row")
