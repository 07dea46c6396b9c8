"""Rules that the user pins, forbids or writes out, and the published tables."""

import numpy as np
import pytest
from switching.made_logs import learned, plan, walk, wander, ways

from ethomata.errors import InputError
from ethomata.machine.tables import rule_tables

RNG = np.random.default_rng(0)
LIGHT, HEAT, DRAWS = wander(8000, RNG), wander(8000, RNG), RNG.random(8000)
SENSES, TRIGGERS = {"light": LIGHT, "heat": HEAT}, {"warm": "heat > 1", "bright": "light > 1.5"}


def step(state, age, row):
    if state == "roam" and LIGHT[row] > 1.5:
        return "hide"
    return {"roam": "feed"}.get(state, "roam") if DRAWS[row] < 0.04 else state


ACTIONS = walk(8000, "roam", step)
TRUE = {("roam", "hide", "bright"), ("roam", "feed", None), ("hide", "roam", None), ("feed", "roam", None)}


def rule(source, target, **rest):
    return {"from": source, "to": target, **rest}


def with_machine(**machine):
    return learned(ACTIONS, SENSES, {"triggers": TRIGGERS, "machine": machine}, clearness=3.0)


def test_a_pinned_rule_keeps_its_probability_and_the_rest_is_learned():
    switching = with_machine(rules=[rule("hide", "roam", probability=0.25)])
    assert ways(switching) == TRUE
    assert [(each.source, each.probability) for each in switching.rules if each.pinned] == [("hide", 0.25)]


def test_a_written_rule_is_tried_first_and_fitted():
    first, second = (
        each for each in with_machine(rules=[rule("feed", "roam", when="warm")]).rules if each.source == "feed"
    )
    assert (first.when, second.when) == ("warm", None)
    assert first.interval[0] < 0.04 < first.interval[1]


def test_a_forbidden_switch_has_no_rule():
    switching = with_machine(rules=[rule("roam", "feed", probability=0)])
    assert ("roam", "feed") not in {way[:2] for way in ways(switching)}


def test_a_switch_forbidden_on_a_trigger_still_happens_without_it():
    switching = with_machine(rules=[rule("feed", "roam", when="warm", probability=0)])
    feed, roam = map(switching.state_names.index, ("feed", "roam"))
    assert rule_tables(switching).chances[feed, :2, roam] == pytest.approx([0, 0.04], abs=0.01)


def test_a_whole_machine_can_be_written_over_learned_actions():
    actions, _ = plan([("run", 12), ("left", 15), ("run", 20), ("right", 15)], 30, RNG)
    cycle = ["out", "left", "back", "right", "out"]
    machine = {
        "states": {"out": "run", "back": "run", "left": "left", "right": "right"},
        "rules": [rule(*cycle[at : at + 2]) for at in range(4)],
        "complete": True,
    }
    switching = learned(actions, study={"machine": machine}, clearness=3.0)
    rates = {(each.source, each.target): each.probability for each in switching.rules}
    expected = {
        ("out", "left"): 1 / 12,
        ("left", "back"): 1 / 15,
        ("back", "right"): 1 / 20,
        ("right", "out"): 1 / 15,
    }
    assert rates == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize(
    ("machine", "message"),
    [
        ({"rules": [rule("rome", "hide")]}, 'no state "rome". Did you mean "roam"'),
        ({"rules": [rule("roam", "hide", when="brite")]}, 'no trigger "brite"'),
        ({"states": {"a": "fed"}}, 'no action "fed"'),
        ({"states": {"a": "feed", "b": "feed"}}, "no rule tells them apart"),
        ({"rules": [rule("roam", "roam")]}, "goes nowhere"),
        ({"rules": [rule("roam", "hide"), rule("roam", "hide")]}, "written twice"),
        ({"rules": [rule("roam", "hide", probability=0.6), rule("roam", "feed", probability=0.6)]}, "over 1"),
        (
            {"rules": [rule("roam", "hide", probability=0), rule("roam", "hide", when="warm")]},
            "both forbidden",
        ),
        ({"complete": True}, "needs rules"),
    ],
)
def test_a_machine_that_makes_no_sense_is_refused(machine, message):
    with pytest.raises(InputError, match=message):
        with_machine(**machine)


@pytest.mark.parametrize("search", ["grow", "em+d"])
@pytest.mark.parametrize(
    ("table", "expected"),
    [("ranked", {"warm", "bright"}), ("unranked", {"warm_and_bright", "not_warm_and_bright"})],
)
def test_the_published_tables_tie_rows_as_they_say(table, expected, search):
    switching = learned(ACTIONS, SENSES, {"triggers": TRIGGERS}, clearness=4.0, table=table, search=search)
    assert sorted(switching.state_names) == ["feed", "hide", "roam"]
    assert {each.when for each in switching.rules if each.target == "hide" and each.count > 5} == expected


def test_plain_em_gives_a_machine_that_runs_every_action():
    switching = learned(ACTIONS, SENSES, {"triggers": TRIGGERS}, clearness=4.0, table="ranked", search="em")
    assert {action for state in switching.states for action in state.runs} == {"feed", "hide", "roam"}
