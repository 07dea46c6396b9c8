"""A study from a TOML file, a dict or nothing."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from ethomata.errors import InputError, suggestion
from ethomata.study.schema import Study
from ethomata.study.text import decoded, start_of

MAX_BYTES = 2**20
# The parser's time grows with the square of the number of parts in a dotted key.
_LONG_KEY = re.compile(r"""(?m)(?:^|[{,])[ \t\[]{0,80}+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){30}""")

StudySource = str | os.PathLike[str] | Mapping[str, Any] | Study | None

_REMEDIES = {
    "missing": "this is missing. Add it",
    "float_type": "this should be a number, without quotes and with a decimal point",
    "bool_parsing": "this should be true or false",
    "string_type": "this should be text in quotes",
    "tuple_type": "this should be a list in square brackets",
    "model_type": "this should be a table of keys, such as { key = value }",
    "dict_type": "this should be a table of keys, such as { key = value }",
}


def load_study(source: StudySource) -> Study:
    """The checked study. The path of its sheet is taken from the study's own folder."""
    if isinstance(source, Study):
        return source
    if source is None or isinstance(source, Mapping):
        return _checked(source or {}, "the study")
    path = Path(source)
    study = _checked(_parsed(path), str(path))
    if study.recordings is None:
        return study
    return study.model_copy(update={"recordings": str(path.parent / study.recordings.replace("\\", "/"))})


def _parsed(path: Path) -> dict[str, Any]:
    content = start_of(path, MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: a study may hold at most 1 MiB. Check that this is the study file.")
    # Text copied from a web page has no-break spaces.
    text = re.sub(r"\r\n?", "\n", str(decoded(content, path))).replace("\xa0", " ")
    try:
        if _LONG_KEY.search(text):
            raise RecursionError
        return tomllib.loads(unicodedata.normalize("NFC", text))
    except RecursionError:
        raise InputError(f"{path}: lists or tables are nested too deeply. Flatten them.") from None
    except ValueError as error:
        raise InputError(
            f'{path}: this is not valid TOML: {error}. Write lines like fps = 29.97 or y_axis = "down", '
            "with straight quotes, / in paths, and quotes round a name that has spaces or accents."
        ) from None


def _checked(keys: Mapping[str, Any], place: str) -> Study:
    try:
        return Study.model_validate(dict(keys))
    except ValidationError as errors:
        # A misspelt key also leaves the right one missing, and is the better thing to report.
        error = min(errors.errors(), key=lambda error: error["type"] != "extra_forbidden")
    steps = error["loc"]
    key = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
    if error["type"] == "extra_forbidden":
        cause = f"there is no such key. {_advice(steps)}"
    else:
        cause = _REMEDIES.get(error["type"]) or error["msg"].removeprefix("Value error, ")
        cause = cause.replace("Input should", "this should").replace("Tuple should", "this list should")
    raise InputError(f"{place}{', ' if key else ''}{key}: {cause}{'' if cause[-1] in '.?' else '.'}")


def _sections(annotation: Any) -> Iterator[type[BaseModel]]:
    if not get_args(annotation) and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for part in get_args(annotation):
        yield from _sections(part)


def _advice(steps: tuple[int | str, ...]) -> str:
    section: type[BaseModel] = Study
    for step in steps[:-1]:
        if step in section.model_fields:
            section = next(_sections(section.model_fields[str(step)].annotation), section)
    key = str(steps[-1])
    if key in Study.model_fields:
        return "It belongs at the top of the study, above the first [table]."
    for name, field in Study.model_fields.items():
        if section is Study and any(key in inner.model_fields for inner in _sections(field.annotation)):
            return f"It belongs under [{name}]."
    return suggestion(key, [field.alias or name for name, field in section.model_fields.items()])
