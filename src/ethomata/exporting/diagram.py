"""The state diagram as SVG, laid out by Graphviz."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from ethomata.exporting.dot import dot_source
from ethomata.exporting.graph import Arrow, arrows_of, boxes_of, printable
from ethomata.machine.machine import Machine
from ethomata.machine.wording import rule_in_words

_SVG = "http://www.w3.org/2000/svg"
_MOST_ARROWS = 30
# In points, the widest diagram that a laptop shows legibly, and the tallest that is worth scrolling through.
_WIDEST, _TALLEST = 1300, 2000
# Graphviz keeps its state in globals.
_DRAWING = threading.Lock()


def diagram_svg(machine: Machine) -> str:
    """One `<svg>` element with no ids or scripts, for a file or a page.

    A state is `<g class="state" data-state="2" data-action="1">`, and an arrow is
    `<g class="rule" data-rules="3 4" data-source="2" data-target="0">`, all by index in the machine.
    """
    switching, boxes, every = machine.switching, boxes_of(machine), arrows_of(machine)
    arrows = _main_arrows(every)
    left_out = len(every) - len(arrows)
    caption = f"Rarer switches that are not drawn: {left_out}" if left_out else ""
    root = _most_legible(dot_source(boxes, arrows, caption))
    groups = {group.attrib.pop("id", ""): group for group in root.iter("g")}
    for index, box in enumerate(boxes):
        marks = {"class": "state", "data-state": index, "data-action": box.action}
        _mark(groups[f"s{index}"], marks, [switching.states[index].name])
        for note in groups[f"s{index}"].findall("text")[box.name_lines :]:
            note.set("font-size", "11")
    for index, arrow in enumerate(arrows):
        ends = {"data-source": arrow.source, "data-target": arrow.target}
        marks = {"class": "rule", "data-rules": " ".join(map(str, arrow.rules)), **ends}
        words = [rule_in_words(switching.rules[rule], switching, machine.study.fps) for rule in arrow.rules]
        _mark(groups[f"a{index}"], marks, words)
        for text in groups[f"a{index}"].iter("text"):
            # A white rim keeps a label legible where another arrow passes behind it.
            text.attrib |= {"stroke": "white", "stroke-width": "3", "paint-order": "stroke"}
    _mark(root[0], {}, ["State diagram"])
    root.attrib |= {"xmlns": _SVG, "class": "state-diagram", "style": "max-width:100%;height:auto"}
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def _main_arrows(arrows: list[Arrow]) -> list[Arrow]:
    """Each state's busiest way in and out, then the busiest of the rest while they are few."""
    ranked = sorted(arrows, key=lambda arrow: arrow.traffic)
    kept = {*{arrow.source: arrow for arrow in ranked}.values()}
    kept |= {*{arrow.target: arrow for arrow in ranked}.values()}
    while ranked and len(kept) < _MOST_ARROWS:
        kept.add(ranked.pop())
    return [arrow for arrow in arrows if arrow in kept]


def _most_legible(source: str) -> ElementTree.Element:
    """Turned on its side if that shrinks it less, as when one state leads to many."""

    def shrinking(root: ElementTree.Element) -> float:
        width, height = map(float, root.attrib["viewBox"].split()[2:])
        return max(width / _WIDEST, height / _TALLEST)

    upright = _drawn(source)
    return upright if shrinking(upright) <= 1 else min(upright, _drawn(source, rankdir="LR"), key=shrinking)


def _drawn(source: str, **settings: str) -> ElementTree.Element:
    from pygraphviz import AGraph

    with _DRAWING, _no_font_warnings():
        graph = AGraph(string=source)
        graph.graph_attr.update(settings)
        root = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
    return root


@contextmanager
def _no_font_warnings() -> Iterator[None]:
    """The wheel's own fontconfig complains, from C, about the settings of any newer one on the system."""
    errors = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(errors, 2)
        os.close(errors)


def _mark(group: ElementTree.Element, marks: dict[str, object], tooltip: list[str]) -> None:
    group.attrib |= {name: str(value) for name, value in marks.items()}
    for title in group.findall("title"):
        title.text = "\n".join(map(printable, tooltip))
