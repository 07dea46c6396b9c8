"""A study as commented TOML, for its user to confirm and extend."""

import json
import math
import re
import textwrap
from collections.abc import Mapping
from typing import Any

from ethomata.study.schema import Study

_TOP = {
    "fps": ("Frames a second. Without it, time is in frames.", "30"),
    "y_axis": ('"down" for image coordinates, "up" for a map. It tells left from right.', '"up"'),
    "recordings": (
        "The sheet, with a row for each file. With it, commands need no FILES.",
        '"recordings.csv"',
    ),
    "origin": ("The longitude and latitude from which x and y run, in metres.", None),
    "unlabelled": (
        "If the recordings were scored in full, the action of frames that have no label.",
        '"other"',
    ),
}
_EXAMPLES = {
    "arena": "rectangle = [0, 0, 10, 10]",
    "agent": "radius = 0.05  # how near to a wall a simulated agent may come",
    "places.base": "at = [5, 5]",
    "objects.food": "sight = { range = 1.0, angle = 90 }",
    "senses": 'columns = ["light"]  # further columns of the tracks',
    "triggers": 'near_wall = "wall_distance < 0.1"  # in order of rank; with none, they are learned',
    "labels": 'subjects = { subject1 = "mouse1" }  # the id of each scored subject\n'
    'priority = ["attack", "sniff"]  # where behaviours overlap, the first wins',
    "cleaning": "confidence = 0.6  # a point with a lower score is missing",
}
_OBJECT = (
    "sight = { range = 1.0, angle = 90 }  # the whole cone, in degrees; without it, all are seen\n"
    'reach = 0.1\ndeliver_to = { place = "base", within = 1.0 }'
)


def study_text(study: Study, remarks: Mapping[str, str]) -> str:
    """What the study sets, and a commented example of what it does not. `remarks` are by key or table."""
    keys = study.model_dump(exclude_defaults=True)
    size = _size(keys.get("arena", {}))
    lines = _comment("A study for ethomata, drafted from the data. Every key is optional. " + remarks.get("", ""))
    for key, (meaning, example) in _TOP.items():
        if key in keys or example:
            lines += ["", *_comment(f"{meaning} {remarks.get(key, '')}")]
            lines.append(f"{key} = {_spelt(keys[key])}" if key in keys else f"# {key} = {example}")
    for table, example in _EXAMPLES.items():
        lines += ["", *_comment(remarks.get(table, ""))]
        if table == "objects.food" and study.objects:
            for kind in study.objects:
                lines += [f"[objects.{_key(kind)}]", *_commented(_OBJECT)]
        elif table in keys:
            digits = 3 - math.floor(math.log10(size)) if size else None
            lines += [
                f"[{table}]",
                *(f"{key} = {_spelt(value, digits)}" for key, value in keys[table].items()),
            ]
            lines += _commented(example) if table != "arena" else []
        else:
            lines += _commented(f"[{table}]\n{example}")
    return "\n".join(lines) + "\n"


def _size(arena: Mapping[str, Any]) -> float:
    if "circle" in arena:
        return 2 * arena["circle"]["radius"]
    corners = arena.get("polygon") or (arena.get("rectangle", ())[:2], arena.get("rectangle", ())[2:])
    return math.dist(corners[0], corners[1])


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(re.sub(r"[\x00-\x1f\x7f]", " ", text), 100)]


def _commented(lines: str) -> list[str]:
    return [f"# {line}" for line in lines.splitlines()]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _spelt(name)


def _spelt(value: Any, digits: int | None = None) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(key)} = {_spelt(item, digits)}" for key, item in value.items()) + " }"
    if isinstance(value, tuple | list):
        if len(value) == 1 and isinstance(value[0], str):
            return _spelt(value[0])
        return "[" + ", ".join(_spelt(item, digits) for item in value) + "]"
    if isinstance(value, float):
        return f"{value if digits is None else round(value, digits):.12g}"
    # JSON's strings and truth values are TOML's too, but for these characters.
    return re.sub(
        "[\x7f\xa0]",
        lambda found: f"\\u{ord(found[0]):04x}",
        json.dumps(value, ensure_ascii=False),
    )
