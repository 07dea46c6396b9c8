"""Several states for one action."""

import numpy as np
import pytest
from switching.made_logs import learned, plan, walk, wander

from ethomata.errors import InputError

EIGHT = [("run", 12), ("left", 15), ("run", 12), ("right", 15)]
PICK_AND_PLACE = [
    *[("rest", 20), ("move", 40), ("lower", 20), ("close", 10), ("lift", 20)],
    *[("move", 40), ("lower", 20), ("open", 10), ("lift", 20), ("move", 40), ("rest", 30)],
]


def route(switching, steps):
    """The actions along the only way on from the first state."""
    state, states, actions = switching.states[0].name, {each.name: each for each in switching.states}, []
    while state and len(actions) < steps:
        actions += states[state].runs
        (state,) = {rule.target for rule in switching.rules if rule.source == state} or {None}
    return actions


@pytest.mark.parametrize("clearness", [None, 2.5])
def test_an_action_between_alternating_turns_is_two_states(clearness):
    actions, _ = plan(EIGHT, 40, np.random.default_rng(0), spread=0.2)
    switching = learned(actions, spatial=True, clearness=clearness)
    assert sorted(switching.state_names) == ["left", "right", "run_before_left", "run_before_right"]
    assert switching.memories[0].gain == pytest.approx(80 * np.log(2), rel=0.15)


def test_a_plan_comes_back_step_by_step_and_ends():
    actions, lengths = plan(PICK_AND_PLACE, 15, np.random.default_rng(0))
    switching = learned(actions, lengths=lengths, clearness=4.0)
    assert route(switching, 20) == [action for action, _ in PICK_AND_PLACE]
    assert switching.states[0].starts == 1
    assert all(rule.when for rule in switching.rules)


def test_repeats_are_counted():
    steps = [("dig", 8), ("pause", 8)] * 2 + [("dig", 8), ("leave", 30)]
    actions, _ = plan(steps, 40, np.random.default_rng(0), spread=0.2)
    assert route(learned(actions, spatial=True), 7) == ["leave", *(action for action, _ in steps)]


def test_what_a_sense_explains_needs_no_memory():
    rng = np.random.default_rng(0)
    side, draws = wander(8000, rng, memory=0.999), rng.random(8000)

    def step(state, age, row):
        return state if draws[row] > 0.1 else "run" if state != "run" else "left" if side[row] > 0 else "right"

    assert len(learned(walk(8000, "run", step), {"side": side}, spatial=True).states) == 3


@pytest.mark.parametrize("count", [1, 2, 3, 4, 6])
def test_the_number_of_states_can_be_set(count):
    actions, _ = plan(EIGHT, 20, np.random.default_rng(0), spread=0.2)
    switching = learned(actions, spatial=True, states=count)
    assert len(switching.states) == count
    assert {action for state in switching.states for action in state.runs} == {"run", "left", "right"}


def test_more_states_than_bouts_are_refused():
    with pytest.raises(InputError, match="too few bouts for 5 states"):
        learned(list("aaaabbbbaaaa"), states=5)
