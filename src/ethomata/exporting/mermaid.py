"""The state diagram in Mermaid's language, which GitHub and many notebooks draw."""

import re
from collections.abc import Sequence

from ethomata.exporting.colours import ink_on
from ethomata.exporting.graph import arrows_of, boxes_of
from ethomata.machine.machine import Machine

# Labels are read as HTML and Markdown, and "direction LR" is a command wherever it stands.
_ACTIVE = re.compile(r"[^\w ,.]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) |(?<=\d)\.(?= )|^ ", re.IGNORECASE)


def to_mermaid(machine: Machine) -> str:
    boxes = boxes_of(machine)
    lines = [f'state "{_label(box.lines)}" as s{index}' for index, box in enumerate(boxes)]
    lines += [f"s{arrow.source} --> s{arrow.target}: {_label(arrow.lines)}" for arrow in arrows_of(machine)]
    for action, colour in {box.action: box.colour for box in boxes}.items():
        lines.append(f"classDef action{action} fill:{colour},color:{ink_on(colour)}")
    lines += [f"class s{index} action{box.action}" for index, box in enumerate(boxes)]
    return "\n    ".join(["stateDiagram-v2", *lines]) + "\n"


def _label(lines: Sequence[str]) -> str:
    return "<br>".join(_ACTIVE.sub(lambda found: f"#{ord(found[0])};", line) for line in lines)
