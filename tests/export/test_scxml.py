"""The statechart is run by python-statemachine, which shares no code with it."""

import math
from dataclasses import replace

import numpy as np
import pytest
from export.machines import AWKWARD, tangled_machine
from statemachine.io import load

from ethomata.examples.foraging import true_machine
from ethomata.exporting.scxml import to_scxml
from ethomata.machine.switching import Rule
from ethomata.world.triggers import YES, Triggers


def with_rules(rules, triggers):
    machine = tangled_machine(["a", "b", "c"][: len({rule.source for rule in rules})])
    return replace(machine, switching=replace(machine.switching, rules=tuple(rules), triggers=triggers))


def chart_of(machine):
    return load(to_scxml(machine), format="scxml")


def state_of(chart):
    (state,) = chart.configuration
    return state.id


def test_a_forager_goes_round_its_errand():
    chart = chart_of(true_machine())()
    calm = {
        "wall_distance": 3,
        "neighbour_distance": math.inf,
        "carrying": 0,
        "target_visible": 0,
        "base_distance": 3,
        "draw": 0.5,
    }
    errand = [
        ({}, "loiter"),
        ({"draw": 0.0004}, "explore"),
        ({"draw": 0.0031}, "explore"),
        ({"target_visible": 1, "draw": 0}, "to_target"),
        ({"carrying": 1}, "to_base"),
        ({"base_distance": 0.8}, "loiter"),
        ({"neighbour_distance": 0.1}, "explore"),
    ]
    for change, state in errand:
        chart.send("step", **calm | change)
        assert state_of(chart) == chart.model.action == state


@pytest.mark.parametrize(
    "source",
    [
        "not (turn > 0 and not speed <= 1)",
        "abs(turn) > abs(speed) or speed == 0",
        "not abs(turn) != 1",
        "not turn or speed >= abs(turn)",
        "-1 <= turn < 1 and abs(speed) < 2",
    ],
)
def test_a_condition_holds_just_when_its_trigger_does(source):
    kind = chart_of(with_rules([Rule("a", "b", "t", 1.0), Rule("b", "a", None, 1.0)], {"t": source}))
    values = [-2, -1, 0, 1, math.inf, math.nan]
    rows = np.array([(turn, speed) for turn in values for speed in values])
    for (turn, speed), (answer,) in zip(
        rows.tolist(), Triggers.of({"t": source}, ["turn", "speed"]).ask(rows), strict=True
    ):
        chart = kind()
        chart.send("step", turn=turn, speed=speed, draw=0.5)
        assert (state_of(chart) == "b") == (answer == YES), (turn, speed)


def test_the_first_trigger_that_holds_shares_one_draw_among_its_rules():
    rules = [Rule("a", "b", "t", 0.2), Rule("a", "c", "t", 0.3), Rule("a", "b", None, 1.0)]
    kind = chart_of(with_rules([*rules, Rule("b", "a", None, 1.0), Rule("c", "a", None, 1.0)], {"t": "carrying"}))
    ends = []
    for draw in np.arange(0.05, 1, 0.1).tolist():
        chart = kind()
        chart.send("step", carrying=1, draw=draw)
        ends.append(state_of(chart))
    assert "".join(sorted(ends)) == "aaaaabbccc"


def test_time_in_state_runs_as_it_does_in_an_agent():
    machine = with_rules(
        [Rule("a", "b", "t", 1.0), Rule("b", "a", "u", 1.0)],
        {"t": "time_in_state >= 3", "u": "time_in_state > 1"},
    )
    chart, states = chart_of(machine)(), ""
    for _ in range(10):
        chart.send("step", draw=0.5)
        states += state_of(chart)
    assert states == "aaabbaaabb"


def test_awkward_names_come_back_as_they_were():
    names = [*AWKWARD, "a_b", "step", "1st"]
    machine = tangled_machine(names)
    ring = [Rule(name, after, None, 1.0) for name, after in zip(names, [*names[1:], names[0]], strict=True)]
    chart = chart_of(replace(machine, switching=replace(machine.switching, rules=tuple(ring))))()
    for name in names:
        assert chart.model.action == name
        chart.send("step", draw=0.5)
