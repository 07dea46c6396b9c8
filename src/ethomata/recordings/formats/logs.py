"""Any table with a row for each time step, whose inputs and outputs the user names."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import polars as pl

from ethomata.errors import InputError, suggestion
from ethomata.recordings import cells
from ethomata.recordings.drafts import Draft, Request, by_recording
from ethomata.recordings.grids import Grid
from ethomata.recordings.names import plain
from ethomata.recordings.recording import TIME
from ethomata.recordings.tables import Wanted, first_table

_RESERVED = ("recording", "frame", "id", "action", "row")


def read(grid: Grid, request: Request) -> list[Draft]:
    table, mapping = first_table(grid), request.study.columns
    found = {name: table.find(getattr(mapping, name) or name, name) for name in ("recording", "frame", "id", "action")}
    time, group = table.find(mapping.time or "time", "time", "timestamp"), table.find("group")
    titles = [title for title in table.header if title]
    kept_back = [table.header[at] for at in (*found.values(), time, group) if at is not None]
    inputs, outputs = chosen(titles, request, grid.place, [*kept_back, "Unnamed: 0"])
    wanted: Wanted = {
        "recording": (found["recording"], cells.names),
        "frame": (found["frame"], cells.whole_numbers),
        "id": (found["id"], cells.names),
        "action": (found["action"] if request.actions else None, cells.keywords),
        TIME: (time, cells.seconds_if_times),
        "@group": (group, cells.names),
        **{name: (table.find(name), cells.numbers_or_categories) for name in (*inputs, *outputs)},
    }
    rows = table.read(wanted)
    # An id that never repeats numbers the rows, not the agents.
    if "id" in rows.columns and rows["id"].n_unique() == len(rows):
        rows = rows.drop("id")
    if "frame" not in rows.columns:
        owners = [name for name in ("recording", "id") if name in rows.columns]
        numbers = pl.int_range(pl.len(), dtype=pl.Int64)
        rows = rows.with_columns(frame=numbers.over(owners) if owners else numbers)
    return by_recording(Draft(place=grid.place, format="log", table=rows, inputs=inputs, outputs=outputs))


def narrowed(draft: Draft, request: Request) -> Draft:
    """A format that knows its own inputs and outputs, with those that the user names in their place."""
    if not request.inputs and not request.outputs:
        return draft
    titles = [name for name in draft.table.columns if name not in (*_RESERVED, TIME)]
    inputs, outputs = chosen(titles, request, draft.place)
    unused = set(titles) - {*inputs, *outputs}
    return replace(draft, table=draft.table.drop(unused), inputs=inputs, outputs=outputs)


def chosen(
    titles: Sequence[str], request: Request, place: str, kept_back: Sequence[str] = ()
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The inputs and outputs that the request names. A wildcard passes over what is `kept_back` or taken."""
    narrow_inputs = _matching([name for name in request.inputs if name != "*"], titles, kept_back, place)
    outputs = _matching(
        request.outputs,
        titles,
        [*kept_back, *(narrow_inputs if "*" in request.outputs else request.inputs)],
        place,
    )
    inputs = _matching(request.inputs, titles, [*kept_back, *outputs], place)
    for name in (*inputs, *outputs):
        if name in inputs and name in outputs:
            raise InputError(f'{place}: "{name}" is both an input and an output. Choose one.')
        if name.lower() in _RESERVED:
            raise InputError(f'{place}: "{name}" cannot be an input or output. Rename that column.')
        if titles.count(name) > 1:
            raise InputError(f'{place}: two columns are called "{name}". Rename or delete one.')
    return inputs, outputs


def _matching(patterns: Sequence[str], titles: Sequence[str], taken: Sequence[str], place: str) -> tuple[str, ...]:
    names = []
    free = [title for title in titles if title not in taken and title.lower() not in _RESERVED]
    for pattern in patterns:
        wild = any(mark in pattern for mark in "*?[")
        if pattern in titles or (not wild and plain(pattern) in map(plain, titles)):
            matches = [pattern]
        else:
            matches = [title for title in free if fnmatchcase(title.lower(), pattern.lower())]
        if not matches:
            raise InputError(f'{place}: no column matches "{pattern}". {suggestion(pattern, titles)}')
        names += matches
    return tuple(dict.fromkeys(names))
