"""Decoding, counting and wording, under machines written by hand."""

import itertools
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from switching.made_logs import episodes_of, evidence_of

from ethomata.machine.counting import rule_counts
from ethomata.machine.decoding import decode
from ethomata.machine.switching import Rule, State, Switching
from ethomata.machine.wording import as_json, describe, rule_in_words

NAMES = ("a", "b")
MACHINE = Switching(
    (State("a", {"a": 1.0}), State("b", {"b": 1.0})),
    (
        Rule("a", "b", "ready", 0.7),
        Rule("a", "b", None, 0.1),
        Rule("b", "a", "late", 0.6),
        Rule("b", "a", None, 0.2),
    ),
    {"ready": "light > 0 and time_in_state > 1", "late": "time_in_state >= 3", "dark": "light < -5"},
)
LIGHT = np.array([1, 1, -1, 1, 1, -1, 1, 1, 1.0])


def enumerated(evidence):
    """Every path of the machine, with its joint probability."""
    for path in itertools.product((0, 1), repeat=len(LIGHT)):
        weight, age = 0.5 * np.exp(evidence[np.arange(len(path)), path].sum(dtype=float)), 1
        for row in range(1, len(path)):
            leave = (0.6 if age >= 3 else 0.2) if path[row - 1] else (0.7 if LIGHT[row] > 0 and age > 1 else 0.1)
            stays = path[row] == path[row - 1]
            weight, age = weight * (1 - leave if stays else leave), age + 1 if stays else 1
        yield path, weight


def test_decoding_agrees_with_enumerating_every_path():
    evidence = evidence_of(list("aabbbaabb"), NAMES, 0.8)
    paths, weights = map(np.array, zip(*enumerated(evidence), strict=True))
    in_b = weights @ paths / weights.sum()
    decoded = decode(MACHINE, NAMES, episodes_of(list("aabbbaabb"), {"light": LIGHT}), evidence)
    assert decoded.actions.tolist() == decoded.states.tolist() == (in_b > 0.5).tolist()
    assert decoded.probability == pytest.approx(np.maximum(in_b, 1 - in_b), abs=1e-3)
    assert decoded.log_likelihood == pytest.approx(np.log(weights.sum()), abs=5e-3)


def test_a_switch_that_no_rule_makes_is_found_on_strong_evidence_but_a_blip_is_not():
    actions = list("a" * 20 + "b" + "a" * 20 + "b" * 20)
    decoded = decode(
        replace(MACHINE, rules=()),
        NAMES,
        episodes_of(actions, {"light": np.zeros(61)}),
        evidence_of(actions, NAMES, 5.0),
    )
    assert decoded.actions.tolist() == [0] * 41 + [1] * 20


def test_a_label_is_never_overruled():
    actions = list("aaaabaaaa")
    decoded = decode(
        replace(MACHINE, rules=()), NAMES, episodes_of(actions, {"light": LIGHT}), evidence_of(actions, NAMES)
    )
    assert [NAMES[action] for action in decoded.actions] == actions


def test_a_trigger_may_have_held_while_frames_were_lost():
    states = tuple(replace(state, frames=1000) for state in MACHINE.states)
    machine = Switching(states, (Rule("a", "b", "lit", 1.0, 50, 50),), {"lit": "light > 0"})
    actions, light = list("a" * 10 + "b" * 10), np.where(np.arange(20) // 4 == 2, np.nan, -1)
    evidence = np.where(np.isnan(light)[:, None], 0, evidence_of(actions, NAMES, 4.0))
    lost, seen = (
        decode(machine, NAMES, episodes_of(actions, {"light": each}), evidence) for each in (light, np.full(20, -1))
    )
    assert lost.log_likelihood - seen.log_likelihood == pytest.approx(np.log((1 - 0.95**4) / (5 * 2e-5)), abs=0.05)


def test_bouts_too_long_to_follow_by_age_are_still_decoded():
    machine = replace(MACHINE, triggers={**MACHINE.triggers, "late": "time_in_state >= 1e9"})
    actions = list("aaabbbbaa")
    decoded = decode(machine, NAMES, episodes_of(actions, {"light": LIGHT}), evidence_of(actions, NAMES, 5.0))
    assert [NAMES[action] for action in decoded.actions] == actions


def test_rules_are_counted_by_track():
    actions = list("aaabbbbab" + "abaaaaaaa")
    episodes = episodes_of(actions, {"light": np.tile(LIGHT, 2)}, lengths=[9, 9])
    counts = rule_counts(MACHINE, NAMES, episodes, evidence_of(actions, NAMES))
    assert counts.fired.tolist() == [[1, 1, 1, 0], [0, 1, 0, 1]]
    assert counts.chances.tolist() == [[1, 3, 2, 2], [4, 3, 0, 1]]
    assert not counts.unexplained.any()


def test_rules_read_in_seconds_where_the_frame_rate_is_known():
    assert rule_in_words(MACHINE.rules[2], MACHINE, 2) == "after 1.5 s, go to a with chance 0.60 a frame"
    assert rule_in_words(MACHINE.rules[1], MACHINE, None) == "otherwise, go to b once in 10 frames (0.1 a frame)"
    assert describe(MACHINE, None).endswith("Triggers that explain no switch: dark")


def test_json_lists_the_rules_in_the_order_in_which_they_are_tried():
    shown = json.loads(json.dumps(as_json(MACHINE), allow_nan=False))
    assert [(rule["from"], rule["when"]) for rule in shown["rules"]] == [
        ("a", "ready"),
        ("a", None),
        ("b", "late"),
        ("b", None),
    ]


@pytest.mark.parametrize(
    "rule",
    [
        Rule("a", "c", None, 0.1),
        Rule("a", "b", "never", 0.1),
        Rule("a", "b", None, 0.95),
        Rule("a", "b", None, np.nan),
    ],
)
def test_damaged_rules_fail_the_check(rule):
    with pytest.raises(ValueError, match='of "a"'):
        replace(MACHINE, rules=(*MACHINE.rules, rule)).check()


def test_wording_needs_no_compiler():
    code = "import sys, ethomata.machine.wording; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
