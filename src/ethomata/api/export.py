"""`export`: the machine as a program, a statechart or a diagram."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from ethomata.errors import InputError, suggestion
from ethomata.exporting.diagram import diagram_svg
from ethomata.exporting.dot import to_dot
from ethomata.exporting.mermaid import to_mermaid
from ethomata.exporting.program import to_python
from ethomata.exporting.scxml import to_scxml
from ethomata.saving import replacing

if TYPE_CHECKING:
    from ethomata.api.model import Model

_WRITERS = {"python": to_python, "scxml": to_scxml, "mermaid": to_mermaid, "dot": to_dot, "svg": diagram_svg}
_BY_SUFFIX = {
    ".py": "python",
    ".scxml": "scxml",
    ".mmd": "mermaid",
    ".dot": "dot",
    ".gv": "dot",
    ".svg": "svg",
}


def export(
    model: "Model | str | os.PathLike[str]", to: str | None = None, path: str | os.PathLike[str] | None = None
) -> str:
    """The model as "python", "scxml", "mermaid", "dot" or "svg" text, which is also written to any `path`.

    `to` may be left out where the path's extension names the format.
    """
    from ethomata.api.model import as_model

    to = to or _BY_SUFFIX.get(Path(path or "").suffix.lower())
    if to is None:
        raise InputError(f"No format was named. Give --to with one of: {', '.join(_WRITERS)}.")
    if to not in _WRITERS:
        raise InputError(f'There is no format "{to}". {suggestion(to, _WRITERS)}')
    text = _WRITERS[to](as_model(model).machine)
    if path is not None:
        with replacing(path) as file:
            file.write(text.encode())
    return text
