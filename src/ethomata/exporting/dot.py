"""The state diagram in Graphviz's DOT language."""

from collections.abc import Sequence

from ethomata.exporting.colours import ink_on
from ethomata.exporting.graph import Arrow, Box, arrows_of, boxes_of
from ethomata.machine.machine import Machine

_STYLE = """\
  graph [fontname=Helvetica, fontsize=11, fontcolor="#555555", pad=0.15, nodesep=0.35, ranksep=0.45]
  node [fontname=Helvetica, fontsize=14, shape=box, style="rounded,filled", margin="0.2,0.1", color=gray40]
  edge [fontname=Helvetica, fontsize=11, color="#555555", fontcolor="#222222", arrowsize=0.8]"""


def to_dot(machine: Machine) -> str:
    return dot_source(boxes_of(machine), arrows_of(machine))


def dot_source(boxes: Sequence[Box], arrows: Sequence[Arrow], caption: str = "") -> str:
    """Busy arrows are thick, and those that need no trigger are dashed."""
    lines = ["digraph machine {", _STYLE]
    if len(boxes) <= 2:
        lines.append("  rankdir=LR")
    if caption:
        lines.append(f"  label={_label([caption])}")
    for index, box in enumerate(boxes):
        colours = f'fillcolor="{box.colour}", fontcolor="{ink_on(box.colour)}"'
        lines.append(f"  s{index} [id=s{index}, label={_label(box.lines)}, {colours}]")
    busiest = max((arrow.traffic for arrow in arrows), default=0) or 1
    for index, arrow in enumerate(arrows):
        label = _label([f" {line} " for line in arrow.lines])
        width = 0.8 + 1.6 * (arrow.traffic / busiest) ** 0.5
        style = f"penwidth={width:.1f}, style={'solid' if arrow.triggered else 'dashed'}"
        lines.append(f"  s{arrow.source} -> s{arrow.target} [id=a{index}, label={label}, {style}]")
    return "\n".join([*lines, "}", ""])


def _label(lines: Sequence[str]) -> str:
    """Graphviz reads backslash escapes and HTML entities inside a quoted label."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
