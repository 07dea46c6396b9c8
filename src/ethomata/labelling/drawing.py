"""Draw the arena, obstacles and places into the study, keeping its comments and other keys."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import tomlkit
from tomlkit.items import AoT

from ethomata.errors import InputError
from ethomata.labelling.history import content_of
from ethomata.saving import replacing
from ethomata.study.loading import load_study
from ethomata.study.schema import Study
from ethomata.study.shapes import Outline
from ethomata.study.text import decoded


class Drawing(NamedTuple):
    """`keys` are as the study has them: one `rectangle`, `circle` or `polygon`, or a named place's `at`."""

    what: Literal["arena", "obstacle", "place"]
    keys: dict[str, Any]
    name: str = ""


class StudyFile:
    """The study in use, and the file that drawings go to. With a `refusal`, that file is left alone."""

    def __init__(self, path: Path, study: Study, refusal: str | None = None) -> None:
        self.path, self._study, self._refusal = path, study, refusal
        self._content = None if refusal else content_of(path)

    def read(self) -> Study:
        """The same object for as long as the file stays the same."""
        if not self._refusal and (content := content_of(self.path)) != self._content:
            self._study, self._content = load_study(self.path if content else None), content
        return self._study

    def draw(self, drawing: Drawing, origin: tuple[float, float] | None) -> None:
        """`origin` is the longitude and latitude from which the drawing's metres run, if they do."""
        if self._refusal:
            raise InputError(self._refusal)
        content = content_of(self.path)
        study = tomlkit.parse(str(decoded(content, self.path)) if content else "")
        if origin:
            study.setdefault("origin", [*origin])
        if drawing.what == "place":
            _add_place(study, drawing.name.strip(), drawing.keys)
        else:
            add = _set_arena if drawing.what == "arena" else _add_obstacle
            add(study.setdefault("arena", {}), drawing.keys)
        text = study.as_string()
        load_study(tomlkit.parse(text).unwrap())
        with replacing(self.path) as file:
            file.write(text.encode())


def _set_arena(arena: Any, outline: Mapping[str, Any]) -> None:
    for shape in Outline.model_fields.keys() - outline.keys():
        arena.pop(shape, None)
    for shape, value in outline.items():
        arena[shape] = _on_one_line(value)


def _add_obstacle(arena: Any, outline: Mapping[str, Any]) -> None:
    obstacles = arena.setdefault("obstacles", tomlkit.array().multiline(True))
    if isinstance(obstacles, AoT):
        obstacles.append({shape: _on_one_line(value) for shape, value in outline.items()})
    else:
        obstacles.append(_on_one_line(outline))


def _add_place(study: Any, name: str, keys: Mapping[str, Any]) -> None:
    if not name:
        raise InputError("A place needs a name. Type one.")
    places = study.setdefault("places", tomlkit.table(is_super_table=True))
    places.setdefault(name, {}).update(keys)


def _on_one_line(value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    table = tomlkit.inline_table()
    table.update({key: _on_one_line(inner) for key, inner in value.items()})
    return table
