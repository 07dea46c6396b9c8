"""Triggers as parsed expressions: comparisons of senses, joined by and, or and not."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NoReturn

from ethomata.errors import InputError

MAX_LENGTH = 4000
MAX_DEPTH = 30


@dataclass(frozen=True)
class Sense:
    name: str
    absolute: bool = False


@dataclass(frozen=True)
class Comparison:
    left: Sense
    operator: str
    right: Sense | float


@dataclass(frozen=True)
class Not:
    part: "Expression"


@dataclass(frozen=True)
class Joined:
    word: Literal["and", "or"]
    parts: tuple["Expression", ...]


Expression = Comparison | Not | Joined

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_WORDS = {"and", "or", "not", "abs"}
_NAME = r"[^\W\d][\w.]*"
_TOKEN = re.compile(
    rf"(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<name>{_NAME})"
    r"|`(?P<quoted>(?:[^`]|``)+)`|(?P<sign>[<>=!]=|\S)"
)


def parse(source: str) -> Expression:
    """The expression that `source` spells. A bare sense means that it is not 0."""
    if len(source) > MAX_LENGTH:
        raise InputError(f"the expression is longer than {MAX_LENGTH} characters. Split it into triggers.")
    parser = _Parser(source)
    expression = parser.joined("or", 0)
    parser.expect("end", '"and", "or" or the end')
    return expression


def spell(expression: Expression) -> str:
    """Text that `parse` reads back as the same expression."""
    match expression:
        case Comparison(Sense(absolute=False) as left, "!=", 0.0):
            return _spell_term(left)
        case Comparison(left, operator, right):
            return f"{_spell_term(left)} {operator} {_spell_term(right)}"
        case Not(part):
            return f"not {_spell_part(part)}"
        case Joined(word, parts):
            return f" {word} ".join(map(_spell_part, parts))


def comparisons(expression: Expression) -> Iterator[Comparison]:
    match expression:
        case Comparison():
            yield expression
        case Not(part):
            yield from comparisons(part)
        case Joined(_, parts):
            for part in parts:
                yield from comparisons(part)


def senses_of(expression: Expression) -> list[str]:
    terms = (term for comparison in comparisons(expression) for term in (comparison.left, comparison.right))
    return list(dict.fromkeys(term.name for term in terms if isinstance(term, Sense)))


def _spell_part(part: Expression) -> str:
    return f"({spell(part)})" if isinstance(part, Joined) else spell(part)


def _spell_term(term: Sense | float) -> str:
    if not isinstance(term, Sense):
        return repr(float(term)).removesuffix(".0")
    plain = re.fullmatch(_NAME, term.name) and term.name.lower() not in _WORDS
    name = term.name if plain else "`" + term.name.replace("`", "``") + "`"
    return f"abs({name})" if term.absolute else name


def _token(found: re.Match[str]) -> tuple[str, str]:
    text = found.group()
    if found.lastgroup == "quoted":
        return "name", found["quoted"].replace("``", "`")
    if found.lastgroup == "sign" or text.lower() in _WORDS:
        return text.lower(), text
    return str(found.lastgroup), text


class _Parser:
    def __init__(self, source: str) -> None:
        self.source = source
        self.ahead = [("end", ""), *reversed([_token(found) for found in _TOKEN.finditer(source)])]

    def take(self, *kinds: str) -> str | None:
        return self.ahead.pop()[1] if self.ahead[-1][0] in kinds else None

    def expect(self, kind: str, wanted: str) -> str:
        text = self.take(kind)
        return self.refuse(wanted) if text is None else text

    def refuse(self, wanted: str) -> NoReturn:
        kind, text = self.ahead[-1]
        found = "the end" if kind == "end" else f'"{text}"'
        raise InputError(
            f'in "{self.source[:80]}", {wanted} should stand in place of {found}. '
            'Write it like "wall_distance < 0.1 or not carrying".'
        )

    def joined(self, word: Literal["and", "or"], depth: int) -> Expression:
        parts: list[Expression] = []
        while not parts or self.take(word):
            parts.append(self.joined("and", depth) if word == "or" else self.single(depth))
        return parts[0] if len(parts) == 1 else Joined(word, tuple(parts))

    def single(self, depth: int) -> Expression:
        if depth > MAX_DEPTH:
            raise InputError(f"the expression is nested more than {MAX_DEPTH} deep. Simplify it.")
        if self.take("not"):
            return Not(self.single(depth + 1))
        if self.take("("):
            inner = self.joined("or", depth + 1)
            self.expect(")", '")"')
            return inner
        return self.chain()

    def chain(self) -> Expression:
        left = self.term()
        links: list[Expression] = []
        while operator := self.take(*_MIRRORED):
            if not isinstance(left, Sense) and self.ahead[-1][0] == "number":
                self.refuse("a sense")
            right = self.term()
            if isinstance(left, Sense):
                links.append(Comparison(left, operator, right))
            elif isinstance(right, Sense):
                links.append(Comparison(right, _MIRRORED[operator], left))
            left = right
        if links:
            return links[0] if len(links) == 1 else Joined("and", tuple(links))
        return Comparison(left, "!=", 0.0) if isinstance(left, Sense) else self.refuse("a comparison")

    def term(self) -> Sense | float:
        kind, text = self.ahead[-1]
        if kind == "number" and math.isfinite(float(text)):
            self.ahead.pop()
            return float(text)
        if self.take("abs"):
            self.expect("(", '"("')
            name = self.expect("name", "a sense")
            self.expect(")", '")"')
            return Sense(name, absolute=True)
        return Sense(self.expect("name", "a sense or a number"))
