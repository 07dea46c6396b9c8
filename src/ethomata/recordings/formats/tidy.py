"""Plain tables of tracks: a row for each thing and frame."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.errors import InputError
from ethomata.recordings import cells
from ethomata.recordings.anatomy import is_body_part
from ethomata.recordings.drafts import Draft, Request, by_recording, is_posture
from ethomata.recordings.grids import Grid
from ethomata.recordings.ordering import with_ids
from ethomata.recordings.poses import DEFAULT_CONFIDENCE, MAX_POINTS, Poses, animals_in, draft_of
from ethomata.recordings.recording import TIME
from ethomata.recordings.tables import Reading, Table, Wanted, first_table, key_of, table_under

_AXIS = (
    "{0} pos{0} {0}pos position{0} {0}position center{0} {0}center centre{0} {0}centre centroid{0} "
    "{0}centroid c{0} {0}coord {0}body utm{0}"
)
USUAL_TITLES = {
    "frame": "frame frame_idx frame_index frame_number frame_num frame_no frame_id frames image_number",
    "time": "time timestamp t seconds datetime date_time",
    "x": _AXIS.format("x") + " easting",
    "y": _AXIS.format("y") + " northing",
    "longitude": "longitude lon long lng location_long",
    "latitude": "latitude lat location_lat",
    "id": "id track_id individual individuals individual_id animal_id agent_id agent identity track particle "
    "subject animal",
    "action": "action behaviour behavior",
}
_POINT = re.compile(r"(.+?)[._ ]?(x|y|score|likelihood|confidence|conf)", re.IGNORECASE)
_POINT_TITLES = ("keypoint", "keypoints", "bodypart", "bodyparts")
_REMEDY = "Tracks need frame (or time), x and y, which the study's [columns] can name. For a log, give --outputs."


def table_in(grid: Grid, request: Request) -> Table | None:
    across, up = (
        _titles(plane, request) + _titles(globe, request) for plane, globe in (("x", "longitude"), ("y", "latitude"))
    )
    return table_under(grid, across, up)


def read(grid: Grid, request: Request) -> list[Draft]:
    titles = {name: _titles(name, request) for name in ("x", "y", "longitude", "latitude")}
    table = table_in(grid, request) or first_table(grid)
    wanted = shared_columns(table, request)
    if wanted["frame"][0] is None and wanted[TIME][0] is None:
        # pandas and R write the rows' numbers under no title, and beside poses alone those are frames.
        numbered = table.header[0] in ("", "Unnamed: 0") and all(map(_POINT.fullmatch, table.header[1:]))
        wanted["frame"] = (0 if numbered else table.need("frame", remedy=_REMEDY), cells.whole_numbers)
    mapping = request.study.columns
    in_degrees = bool(mapping.longitude) or (
        not mapping.x and table.find(*titles["x"]) is None and table.find(*titles["longitude"]) is not None
    )
    named = mapping.x or in_degrees or table.find("x") is not None
    if not named and any(map(is_body_part, points_of(table))):
        points = points_of(table)
        return _poses(table.place, _rows(table, {**wanted, **point_columns(points)}), list(points), request)
    axes = ("longitude", "latitude") if in_degrees else ("x", "y")
    wanted |= {
        name: (table.need(*titles[axis], remedy=_REMEDY), cells.numbers) for name, axis in zip("xy", axes, strict=True)
    }
    point = table.find(*_POINT_TITLES, *["node"] * ("frameidx" in table.keys))
    if point is not None and not in_degrees:
        score = table.find(mapping.confidence or "confidence", "likelihood", "score")
        rows = _rows(table, {**wanted, "@point": (point, cells.names), "score": (score, cells.numbers)})
        return _poses(table.place, *_side_by_side(rows, table.place), request)
    # Beside longitude and latitude, a heading is a compass course.
    if not in_degrees or mapping.heading:
        wanted["heading"] = (column(table, "heading", request), cells.radians)
    wanted |= {title: (at, cells.numbers) for at, title in enumerate(table.header) if is_posture(title)}
    wanted["kind"] = (column(table, "kind", request), cells.keywords)
    wanted["@score"] = (column(table, "confidence", request) if mapping.confidence else None, cells.numbers)
    draft = _noted(
        Draft(place=grid.place, format="table", table=_rows(table, wanted), in_degrees=in_degrees),
        table,
        wanted,
        request,
    )
    if mapping.confidence:
        least = request.study.cleaning.confidence
        unsure = draft.table["@score"].to_numpy() < (DEFAULT_CONFIDENCE if least is None else least)
        draft = replace(draft, table=draft.table.drop("@score")).without(np.flatnonzero(unsure), "unsure_points")
    return by_recording(draft)


def column(table: Table, name: str, request: Request) -> int | None:
    """The column that the study names for this purpose, or else the one with a usual title."""
    at = table.find(*_titles(name, request))
    if at is None and (title := getattr(request.study.columns, name)):
        if name == "action":
            return None
        table.need(title, remedy=f"The study names it in columns.{name}: correct that.")
    return at


def shared_columns(table: Table, request: Request) -> dict[str, tuple[int | None, Reading]]:
    """What any table of tracks may hold besides positions."""
    frame, agent, animal = column(table, "frame", request), column(table, "id", request), table.find("animal")
    return {
        "frame": (frame, cells.whole_numbers),
        TIME: (column(table, "time", request), cells.seconds if frame is None else cells.seconds_if_times),
        "id": (agent, cells.names),
        "recording": (column(table, "recording", request), cells.names),
        "carrying": (column(table, "carrying", request), cells.numbers),
        "action": (column(table, "action", request) if request.actions else None, cells.keywords),
        "@group": (table.find("group"), cells.names),
        "@animal": (animal, cells.names),
        "@y_axis": (table.find("y_axis"), cells.names),
        **sense_columns(table, request),
    }


def sense_columns(table: Table, request: Request) -> Wanted:
    remedy = "The study names it in senses.columns: add the column, or take it out there."
    return {name: (table.need(name, remedy=remedy), cells.numbers) for name in request.study.senses.columns}


def points_of(table: Table) -> dict[str, dict[str, int]]:
    """For each point with columns such as nose.x and nose.y, the positions of its x, y and score."""
    points: dict[str, dict[str, int]] = {}
    for at, title in enumerate(table.header):
        if found := _POINT.fullmatch(title):
            axis = found[2].lower()
            points.setdefault(found[1], {})[axis if axis in "xy" else "score"] = at
    return {name: columns for name, columns in points.items() if {"x", "y"} <= columns.keys()}


def point_columns(points: dict[str, dict[str, int]]) -> Wanted:
    return {
        f"@{axis}{number}": (at, cells.numbers)
        for number, columns in enumerate(points.values())
        for axis, at in columns.items()
    }


def _titles(name: str, request: Request) -> list[str]:
    """A table that ethomata wrote has the plain name, whatever the study calls the column."""
    mapped = getattr(request.study.columns, name)
    return [mapped, name] if mapped else USUAL_TITLES.get(name, name).split()


def _rows(table: Table, wanted: Wanted) -> pl.DataFrame:
    for at, _ in wanted.values():
        if at is not None and table.header.count(title := table.header[at]) > 1:
            raise InputError(f'{table.place}: two columns are called "{title}". Rename or delete one.')
    rows = table.read(wanted)
    if "carrying" in rows.columns:
        odd = rows.filter(~pl.col("carrying").is_in([0.0, 1.0]) & pl.col("carrying").is_not_nan())
        if len(odd):
            raise InputError(f"{table.place}, row {odd['row'][0]}: carrying is {odd['carrying'][0]:g}. Write 0 or 1.")
    return rows


def _noted(draft: Draft, table: Table, wanted: Wanted, request: Request) -> Draft:
    taken = [
        f'"{table.header[at]}" as {name}'
        for name in ("frame", "id", "action", *("" if draft.in_degrees else "xy"))
        if (at := wanted[name][0]) is not None
        and key_of(table.header[at]) != name
        and not getattr(request.study.columns, name)
    ]
    return draft.note(f"read {', '.join(taken)}") if taken else draft


def _side_by_side(rows: pl.DataFrame, place: str) -> tuple[pl.DataFrame, list[str]]:
    """A row for each pose, from a row for each point; and the points' names."""
    keys = [name for name in ("recording", "id", "frame" if "frame" in rows.columns else TIME) if name in rows.columns]
    wrong = rows.filter(pl.col("@point").is_null() | ~pl.struct(*keys, "@point").is_first_distinct())
    for row in wrong["row"]:
        raise InputError(f"{place}, row {row}: its point is unnamed, or repeated in that frame. Delete the row.")
    points = cells.categories(rows["@point"])
    if len(points) > MAX_POINTS:
        raise InputError(f"{place}: it names over {MAX_POINTS} points. Keep those that you need.")
    axes = [axis for axis in ("x", "y", "score") if axis in rows.columns]
    poses = rows.drop(*axes, "@point").unique(keys, keep="first", maintain_order=True)
    for at, point in enumerate(points):
        own = rows.filter(pl.col("@point") == point).select(*keys, *(pl.col(a).alias(f"@{a}{at}") for a in axes))
        poses = poses.join(own, on=keys, how="left", nulls_equal=True, maintain_order="left")
    return poses, points


def _poses(place: str, table: pl.DataFrame, points: list[str], request: Request) -> list[Draft]:
    drafts = []
    for part in by_recording(Draft(place=place, format="table", table=table)):
        rows = with_ids(part).table
        if rows["id"].has_nulls():
            raise InputError(f"{part.at(rows.filter(pl.col('id').is_null()))}: the id is empty. Fill it in.")
        poses = Poses(place, "table of poses", points, animals_in(rows, len(points)))
        drafts.append(replace(draft_of(poses, request.study), name=part.name))
    return drafts
