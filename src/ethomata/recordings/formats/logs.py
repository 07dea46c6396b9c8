"""Any table with a row for each time step, whose inputs and outputs the user names."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from ethomata.errors import InputError, suggestion
from ethomata.recordings import cells
from ethomata.recordings.drafts import Draft, Request, by_recording
from ethomata.recordings.grids import Grid
from ethomata.recordings.names import plain
from ethomata.recordings.tables import Wanted, first_table

RESERVED = ("recording", "frame", "id", "action", "row")


def read(grid: Grid, request: Request) -> list[Draft]:
    table = first_table(grid)
    found = {name: table.find(name) for name in ("recording", "frame", "id", "action", "time")}
    titles = [title for title in table.header if title]
    kept_back = [table.header[at] for at in found.values() if at is not None]
    inputs, outputs = chosen(titles, request, grid.place, kept_back)
    wanted: Wanted = {
        "recording": (found["recording"], cells.names),
        "frame": (found["frame"], cells.whole_numbers),
        "id": (found["id"], cells.names),
        "action": (found["action"] if request.actions else None, cells.actions),
        **{name: (table.find(name), cells.numbers_or_categories) for name in (*inputs, *outputs)},
    }
    rows = table.read(wanted)
    return by_recording(Draft(place=grid.place, format="log", table=rows, inputs=inputs, outputs=outputs))


def chosen(
    titles: Sequence[str], request: Request, place: str, kept_back: Sequence[str] = ()
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The inputs and outputs that the request names. A wildcard passes over what is `kept_back` or taken."""
    outputs = _matching(request.outputs, titles, [*kept_back, *request.inputs], place)
    inputs = _matching(request.inputs, titles, [*kept_back, *outputs], place)
    for name in (*inputs, *outputs):
        if name in inputs and name in outputs:
            raise InputError(f'{place}: "{name}" is both an input and an output. Choose one.')
        if name.lower() in RESERVED:
            raise InputError(f'{place}: "{name}" cannot be an input or output. Rename that column.')
    return inputs, outputs


def _matching(
    patterns: Sequence[str], titles: Sequence[str], taken: Sequence[str], place: str
) -> tuple[str, ...]:
    names = []
    free = [title for title in titles if title not in taken and title.lower() not in RESERVED]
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
