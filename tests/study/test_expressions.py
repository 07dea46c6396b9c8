import itertools
import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ethomata.errors import InputError
from ethomata.study.expressions import Comparison, Joined, Not, Sense, parse, senses_of, spell

SIGNS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
SENSES = st.builds(
    Sense, st.sampled_from(["speed", "state.hip", "or"]) | st.text(min_size=1, max_size=5), st.booleans()
)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)
EXPRESSIONS = st.recursive(
    st.builds(Comparison, SENSES, st.sampled_from(list(SIGNS)), SENSES | NUMBERS),
    lambda inner: (
        st.builds(Not, inner)
        | st.builds(Joined, st.sampled_from(["and", "or"]), st.lists(inner, min_size=2, max_size=3).map(tuple))
    ),
    max_leaves=6,
)


def holds(expression, senses):
    def value(term):
        if not isinstance(term, Sense):
            return term
        return abs(senses[term.name]) if term.absolute else senses[term.name]

    match expression:
        case Comparison(left, sign, right):
            return SIGNS[sign](value(left), value(right))
        case Not(part):
            return not holds(part, senses)
        case Joined(word, parts):
            return (all if word == "and" else any)(holds(part, senses) for part in parts)


@given(EXPRESSIONS)
def test_an_expression_reads_back_as_it_was_spelt(expression):
    assert parse(spell(expression)) == expression


@pytest.mark.parametrize(
    ("source", "meaning"),
    [
        ("a or b and not c", lambda a, b, c: a or (b and not c)),
        ("NOT a < 1 And (b or c)", lambda a, b, c: not a < 1 and (b or c)),
        ("-1 < a <= b", lambda a, b, c: -1 < a <= b),
        ("abs(a)>=1e0 or .5>c", lambda a, b, c: abs(a) >= 1 or c < 0.5),
    ],
)
def test_an_expression_means_what_it_would_in_python(source, meaning):
    for a, b, c in itertools.product([-1, 0, 1], repeat=3):
        assert holds(parse(source), {"a": a, "b": b, "c": c}) == bool(meaning(a, b, c))


@pytest.mark.parametrize(
    "source",
    [
        "",
        "a <",
        "1 < 2",
        "a = 1",
        "a < 1e999",
        "a + 1 > 2",
        "(a",
        "__import__('os').getcwd()",
        "(" * 1500 + "a" + ")" * 1500,
        "not " * 900 + "a",
        "a or " * 10_000 + "a",
    ],
    ids=lambda source: source[:20],
)
def test_what_is_not_an_expression_is_refused(source):
    with pytest.raises(InputError):
        parse(source)


@given(st.lists(st.sampled_from(["a", "b", "(", ")", "<", "==", "and", "or", "not", "abs", "1", "-.5", "`", "é", "²"])))
def test_any_run_of_words_is_parsed_or_refused(words):
    try:
        expression = parse(" ".join(words))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert senses_of(expression)
        assert parse(spell(expression)) == expression
