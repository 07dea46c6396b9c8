"""The boxes and arrows of a state diagram, whatever the format."""

import re
import textwrap
from dataclasses import dataclass

from ethomata.exporting.colours import action_colours
from ethomata.machine.machine import Machine
from ethomata.machine.switching import Rule, State
from ethomata.machine.wording import rule_in_words

_WIDTH, _JOINT = 24, "\x00"
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Box:
    """A state: its name fills the first `name_lines`, and `action` is the one that it runs most."""

    lines: tuple[str, ...]
    name_lines: int
    action: int
    colour: str


@dataclass(frozen=True)
class Arrow:
    """All the rules from one state to another, by index. `traffic` is their switches per frame."""

    source: int
    target: int
    rules: tuple[int, ...]
    lines: tuple[str, ...]
    traffic: float
    triggered: bool


def printable(text: str) -> str:
    """One line, without the control characters that XML and diagram languages cannot hold."""
    return _UNPRINTABLE.sub(" ", text)


def boxes_of(machine: Machine) -> list[Box]:
    colours = action_colours(machine.action_names)
    boxes = []
    for state in machine.switching.states:
        action = max(state.runs, key=state.runs.__getitem__)
        name = _wrapped(state.name)
        boxes.append(Box((*name, *_notes(state)), len(name), machine.action_names.index(action), colours[action]))
    return boxes


def arrows_of(machine: Machine) -> list[Arrow]:
    switching, names = machine.switching, machine.switching.state_names
    by_ends: dict[tuple[int, int], dict[int, Rule]] = {}
    for index, rule in enumerate(switching.rules):
        if rule.probability > 0:
            by_ends.setdefault((names.index(rule.source), names.index(rule.target)), {})[index] = rule
    frames = sum(state.frames for state in switching.states)
    return [
        Arrow(
            source,
            target,
            tuple(rules),
            tuple(";\n".join(_label(rule, machine) for rule in rules.values()).split("\n")),
            sum(rule.count / frames if frames else rule.probability for rule in rules.values()),
            any(rule.when is not None for rule in rules.values()),
        )
        for (source, target), rules in by_ends.items()
    ]


def _wrapped(text: str) -> list[str]:
    # A long name may break after an underscore: a mark stands in for a space there, and is taken out again.
    words = (word.replace("_", f"_{_JOINT} ") if len(word) > _WIDTH else word for word in printable(text).split(" "))
    lines = textwrap.wrap(" ".join(words), _WIDTH, max_lines=4, placeholder="…")
    return [line.replace(f"{_JOINT} ", "").replace(_JOINT, "") for line in lines] or [" "]


def _notes(state: State) -> list[str]:
    lines = []
    if list(state.runs) != [state.name]:
        lines += _wrapped(f"runs {', '.join(state.runs)}")
    if state.frames:
        lines.append(f"{state.share:.{0 if state.share >= 0.1 else 1}%} of the time")
    return lines


def _label(rule: Rule, machine: Machine) -> str:
    """The rule's words less its target, at which the arrow points, and less any figure in brackets."""
    words = rule_in_words(rule, machine.switching, machine.study.fps)
    condition, _, pace = words.partition(f", go to {rule.target} ")
    pace = pace.partition(" (")[0]
    if pace in ("at once", ""):
        return "\n".join(_wrapped(condition))
    return pace if condition == "at any time" else "\n".join([*_wrapped(f"{condition},"), pace])
