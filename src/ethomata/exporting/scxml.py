"""The states and rules as a W3C statechart. The host gives the senses and the dice, and runs the actions.

Conditions keep to comparisons, `&&` and `||`, which small interpreters with no full ECMAScript also read.
"""

import json
import keyword
import re
from collections.abc import Iterable, Iterator, Mapping
from xml.etree.ElementTree import Comment, Element, SubElement, indent, tostring

from ethomata.exporting.graph import printable
from ethomata.machine.machine import Machine
from ethomata.machine.tables import RuleTables, rule_tables
from ethomata.study.expressions import Comparison, Expression, Joined, Not, Sense, parse, senses_of
from ethomata.world.perception import TIME_IN_STATE

_RESERVED = {"step", "draw", "action", "true", "false", "null", TIME_IN_STATE, *keyword.kwlist}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_GUIDE = """
    Send the event "step" once a frame. Its data are "draw", a fresh random number from 0 up to 1, and the
    senses: {senses}.
    Then run the action that the variable "action" names.
  """


def to_scxml(machine: Machine) -> str:
    switching, tables = machine.switching, rule_tables(machine.switching)
    ids = list(_identifiers(switching.state_names).values())
    triggers = [parse(source) for source in switching.triggers.values()]
    asked = {sense for index in tables.order[tables.order >= 0] for sense in senses_of(triggers[index])}
    fields = _identifiers(machine.layout.sense_names)
    terms = {name: f"_event.data.{field}" for name, field in fields.items()} | {TIME_IN_STATE: TIME_IN_STATE}
    conditions = [_condition(trigger, terms) for trigger in triggers]
    first = max(range(len(ids)), key=lambda index: switching.states[index].share)
    spaces = {"xmlns": "http://www.w3.org/2005/07/scxml", "xmlns:ethomata": "urn:ethomata"}
    chart = Element("scxml", spaces, version="1.0", datamodel="ecmascript", initial=ids[first])
    needed = ", ".join(field for name, field in fields.items() if name in asked)
    chart.append(Comment(_GUIDE.format(senses=needed or "none")))
    data = SubElement(chart, "datamodel")
    SubElement(data, "data", id="action", expr='""')
    SubElement(data, "data", id=TIME_IN_STATE, expr="0")
    for index, state in enumerate(switching.states):
        node = SubElement(chart, "state", {"id": ids[index], "ethomata:label": printable(state.name)})
        action = max(state.runs, key=state.runs.__getitem__)
        SubElement(SubElement(node, "onentry"), "assign", location="action", expr=json.dumps(action))
        node.extend(_transitions(index, tables, conditions, ids))
    indent(chart)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(chart, encoding="unicode")}\n'


def _identifiers(names: Iterable[str]) -> dict[str, str]:
    """Each name itself where both XML and ECMAScript allow it, and else a like one that is free."""
    likes = {name: re.sub(r"^(?![A-Za-z])", "s", re.sub(r"\W", "_", name, flags=re.ASCII)) for name in names}
    taken = _RESERVED | {name for name, like in likes.items() if name == like}
    for name, like in likes.items():
        if name != like or name in _RESERVED:
            while likes[name] in taken:
                likes[name] += "_"
            taken.add(likes[name])
    return likes


def _transitions(state: int, tables: RuleTables, conditions: list[str], ids: list[str]) -> Iterator[Element]:
    """The first trigger that holds decides, so each that may not leave ends with a transition that stays."""
    for trigger, chances in zip(tables.order[state], tables.chances[state], strict=True):
        guard, total = [conditions[trigger]] if trigger >= 0 else [], 0.0
        for target, chance in enumerate(chances.tolist()):
            if chance > 0 and target != state:
                total += chance
                yield _transition([*guard, f"_event.data.draw < {total!r}"] if total < 1 else guard, ids[target])
        if total < 1:
            yield _transition(guard, None)
        if trigger < 0:
            return


def _transition(conditions: list[str], target: str | None) -> Element:
    given = {"event": "step", "cond": " && ".join(conditions), "target": target}
    transition = Element("transition", {name: value for name, value in given.items() if value})
    SubElement(transition, "assign", location=TIME_IN_STATE, expr="1" if target else f"{TIME_IN_STATE} + 1")
    return transition


def _condition(expression: Expression, terms: Mapping[str, str], negated: bool = False) -> str:
    """Negation is pushed into the comparisons, so that a NaN sense fires no rule, even under "not"."""
    match expression:
        case Not(part):
            return _condition(part, terms, not negated)
        case Joined(word, parts):
            sign = "&&" if (word == "and") != negated else "||"
            return _joined(sign, (_condition(part, terms, negated) for part in parts))
        case Comparison(left, operator, right):
            operator = _OPPOSITE[operator] if negated else operator
            return _compared(_candidates(left, terms), operator, _candidates(right, terms))


def _candidates(term: Sense | float, terms: Mapping[str, str]) -> list[str]:
    """The term is the greatest of these."""
    if not isinstance(term, Sense):
        return [repr(term)]
    return [terms[term.name], f"-{terms[term.name]}"] if term.absolute else [terms[term.name]]


def _compared(left: list[str], operator: str, right: list[str]) -> str:
    if operator in ("==", "!="):
        sign, ways = ("&&", ("<=", ">=")) if operator == "==" else ("||", ("<", ">"))
        return _joined(sign, (_compared(left, way, right) for way in ways))
    outer, inner = ("&&", "||") if operator in ("<", "<=") else ("||", "&&")
    return _joined(outer, (_joined(inner, (f"{one} {operator} {other}" for other in right)) for one in left))


def _joined(sign: str, parts: Iterable[str]) -> str:
    first, *rest = parts
    return f"({f' {sign} '.join([first, *rest])})" if rest else first
