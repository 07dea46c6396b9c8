"""Groups from one of the user's own columns in the sheet of recordings, such as genotype or dose."""

from pathlib import Path
from typing import Any

from ethomata.errors import InputError
from ethomata.recordings import cells
from ethomata.recordings.opening import grids_of, refusing_damage
from ethomata.recordings.reading import listed
from ethomata.recordings.sheets import entries_of
from ethomata.recordings.tables import first_table, table_under
from ethomata.study.schema import Study


def files_by(column: str, files: Any, study: Study) -> dict[str, list[Path]]:
    """The files under each value of the column: those given, or else all of the sheet's."""
    if study.recordings is None:
        raise InputError(f'by: there is no sheet to hold a column "{column}". Give a study that names one.')
    sheet = Path(study.recordings)
    with refusing_damage(study.recordings):
        grid = grids_of(sheet, study.recordings)[0]
        paths = [entry.file for entry in entries_of(grid, sheet.parent) if entry.file]
        table = table_under(grid, ["file"]) or first_table(grid)
        wanted = {
            "file": table.need("file"),
            "group": table.need(column, remedy="Give one of those to --by."),
        }
        values = table.read({name: (at, cells.names) for name, at in wanted.items()})["group"]
    group_of = {path.resolve(): value for path, value in zip(paths, values, strict=True)}
    groups: dict[str, list[Path]] = {}
    for given in listed(files) or paths:
        if not isinstance(given, Path) or (group := group_of.get(given.resolve())) is None:
            place = given if isinstance(given, Path) else "A table in memory"
            raise InputError(f"{place}: it has no {column} in {sheet}. Fill that in, or leave the file out.")
        groups.setdefault(group, []).append(given)
    return groups
