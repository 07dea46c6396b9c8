"""The lists of conditions that lie one step from a given one."""

from collections.abc import Iterator
from itertools import permutations

from ethomata.learning.switching.questions import Condition, Conditions, Question


def additions(conditions: Conditions, offers: list[list[Question]]) -> Iterator[Conditions]:
    """Each offer, alone or with a question of the rank that it divides, put first or before that rank."""
    for rank, (parent, questions) in enumerate(zip((*conditions, ()), offers, strict=True)):
        for question in questions:
            pairs = [pair for other in parent if (pair := _paired(other, question))]
            for new in [(question,), *pairs]:
                for place in {0, rank}:
                    yield (*conditions[:place], new, *conditions[place:])
            for pair in pairs:
                yield (*conditions[:rank], pair, *conditions[rank + 1 :])
                yield from _unshielded((*conditions[:rank], pair, *conditions[rank:]), rank + 1)


def edits(conditions: Conditions) -> Iterator[Conditions]:
    """The list itself, and with one condition dropped, shortened, moved, or made a part of later ones."""
    yield conditions
    for rank, condition in enumerate(conditions):
        for replacement in shortenings(condition):
            yield (*conditions[:rank], *replacement, *conditions[rank + 1 :])
        yield from _unshielded(conditions, rank)
    for rank, place in permutations(range(len(conditions)), 2):
        rest = (*conditions[:rank], *conditions[rank + 1 :])
        yield (*rest[:place], conditions[rank], *rest[place:])


def shortenings(condition: Condition) -> list[Conditions]:
    """What may stand in its place: nothing, or one half of a pair."""
    return [(), *(((each,),) for each in condition if len(condition) > 1)]


def _unshielded(conditions: Conditions, rank: int) -> Iterator[Conditions]:
    """Write "if a, stay; if b, go" as "if b and not a, go": for each later condition, and for all of them."""
    if len(conditions[rank]) > 1:
        return
    opposite, before, later = conditions[rank][0].opposite, conditions[:rank], conditions[rank + 1 :]
    joined = tuple(each if len(each) > 1 else _paired(each[0], opposite) or each for each in later)
    for place, pair in enumerate(joined):
        yield (*before, *later[:place], pair, *later[place + 1 :])
    if len(later) > 1:
        yield (*before, *joined)


def _paired(one: Question, other: Question) -> Condition:
    """Empty where the two cannot make a pair."""
    return () if one.timed and other.timed else tuple(sorted({one, other}))
