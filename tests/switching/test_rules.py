"""Rules and triggers, learned from logs of known machines."""

import numpy as np
import pytest
from switching.made_logs import episodes_of, evidence_of, learned, walk, wander, ways

from ethomata.actions.columns import Column
from ethomata.learning.switching import learn_switching
from ethomata.machine.detection import Evidence, FoundActions
from ethomata.study.schema import Study

ROWS = 12_000
RNG = np.random.default_rng(0)
LIGHT, HEAT, NOISE = (wander(ROWS, RNG) for _ in range(3))
DRAWS = RNG.random(ROWS)
SENSES = {"light": LIGHT, "heat": HEAT, "noise": NOISE}


def hiding(scared):
    """Roams until `scared` holds, and comes out again at 0.05 a frame."""

    def step(state, age, row):
        if state == "roam":
            return "hide" if scared[row] else state
        return "roam" if DRAWS[row] < 0.05 else state

    return walk(ROWS, "roam", step)


def only_rule(switching, source):
    (rule,) = (rule for rule in switching.rules if rule.source == source)
    return rule


@pytest.mark.parametrize("clearness", [None, 3.0])
def test_a_threshold_is_found_among_senses_that_do_not_matter(clearness):
    switching = learned(hiding(LIGHT > 1.5), SENSES, clearness=clearness)
    (threshold,) = switching.thresholds
    assert ways(switching) == {("roam", "hide", "light_high"), ("hide", "roam", None)}
    assert threshold.value == pytest.approx(1.5, abs=0.02)
    assert threshold.interval[0] <= 1.5 <= threshold.interval[1] < threshold.interval[0] + 0.1


def test_counts_are_those_of_the_labels_and_the_interval_holds_the_true_rate():
    actions = np.array(hiding(LIGHT > 1.5))
    rule = only_rule(learned(actions, SENSES), "hide")
    assert rule.count == np.sum((actions[:-1] == "hide") & (actions[1:] == "roam"))
    assert rule.chances == np.sum(actions[:-1] == "hide")
    assert 0.035 < rule.interval[0] < 0.05 < rule.interval[1] < 0.065


def test_two_senses_make_one_trigger_where_neither_will_do():
    switching = learned(hiding((LIGHT > 0.8) & (HEAT < -0.3)), SENSES)
    assert only_rule(switching, "roam").when == "heat_low_and_light_high"
    assert [each.value for each in switching.thresholds] == pytest.approx([-0.3, 0.8], abs=0.03)


def test_either_of_two_senses_makes_two_rules():
    switching = learned(hiding((LIGHT > 1.8) | (HEAT < -1.8)), SENSES)
    assert {rule.when for rule in switching.rules if rule.source == "roam"} == {"light_high", "heat_low"}


def test_a_category_is_asked_by_its_level():
    mode = np.digitize(LIGHT, [-1.5, 1.0])
    senses = {"mode": (Column("mode", "category", ("alarm", "calm", "busy")), mode), "noise": NOISE}
    assert only_rule(learned(hiding(mode == 0), senses), "roam").when == "mode_is_alarm"


def test_what_is_infinitely_far_is_told_from_what_is_seen():
    distance = np.where(LIGHT > 1.5, 1 + DRAWS[::-1], np.inf)
    switching = learned(hiding(LIGHT > 1.5), {"hawk_distance": distance})
    assert only_rule(switching, "roam").when == "near_hawk"
    assert switching.thresholds[0].value == pytest.approx(2, rel=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_switches_by_pure_chance_get_no_trigger_and_no_extra_state(seed):
    rng = np.random.default_rng(seed)
    draws, others = rng.random(ROWS), rng.integers(1, 3, ROWS)
    states = walk(ROWS, 0, lambda state, age, row: (state + others[row] * (draws[row] < 0.03)) % 3)
    switching = learned(np.array(list("abc"))[states], SENSES)
    assert len(switching.states) == 3
    assert [rule.when for rule in switching.rules] == [None] * 6


def test_given_triggers_are_kept_and_the_idle_one_is_reported():
    triggers = {"warm": "heat > 0.5", "bright": "light > 1.5"}
    switching = learned(hiding(LIGHT > 1.5), SENSES, {"triggers": triggers})
    assert switching.triggers == triggers
    assert switching.idle_triggers == ["warm"]
    assert only_rule(switching, "roam").when == "bright"


def test_a_trigger_that_the_study_lacks_is_learned_on_overwhelming_evidence():
    switching = learned(hiding(LIGHT > 1.5), SENSES, {"triggers": {"warm": "heat > 0.5"}})
    assert only_rule(switching, "roam").when == "light_high"


def test_thresholds_scale_with_the_unit():
    actions = hiding(LIGHT > 1.5)
    metres, feet = (learned(actions, {"light": LIGHT * unit}) for unit in (1, 3.28084))
    assert feet.thresholds[0].value == pytest.approx(3.28084 * metres.thresholds[0].value, rel=1e-5)
    assert feet.rules == metres.rules


def test_a_least_bout_length_becomes_a_rule_on_time_in_state():
    def step(state, age, row):
        ready, other = (age >= 25, "sit") if state == "run" else (True, "run")
        return other if ready and DRAWS[row] < 0.1 else state

    switching = learned(walk(ROWS, "run", step), SENSES)
    rule = only_rule(switching, "run")
    assert switching.triggers[rule.when] == "time_in_state >= 25"
    assert rule.interval[0] < 0.1 < rule.interval[1]
    assert only_rule(switching, "sit").when is None


def test_a_rule_that_only_the_detector_believes_in_is_not_learned():
    true = walk(
        ROWS,
        "roam",
        lambda state, age, row: state if DRAWS[row] > 0.02 else {"roam": "hide"}.get(state, "roam"),
    )
    # This detector sees the start of hiding only once the light is up.
    seen = walk(ROWS, "roam", lambda state, age, row: true[row] if state == "hide" or NOISE[::-1][row] > 0 else state)
    episodes = episodes_of(true, {"light": NOISE[::-1]}, labelled=False)
    detected, motor = (evidence_of(each, episodes.label_names, 3.0) for each in (seen, true))
    fooled, warned = (
        learn_switching(episodes, FoundActions(episodes.label_names, None, evidence), Study(), RNG)
        for evidence in (Evidence(detected, detected), Evidence(detected, motor))
    )
    assert "light" in {each.sense for each in fooled.thresholds}
    assert "light" not in {each.sense for each in warned.thresholds}


def test_one_missed_switch_makes_no_trigger():
    rows = np.arange(ROWS)
    late, missed = rows > ROWS - 1500, (rows > ROWS - 500) & (rows < ROWS - 485)
    light = np.where(missed, 2 + DRAWS / 2, np.where(late, np.minimum(LIGHT, 1), LIGHT))
    true = np.array(hiding((light > 2) | (DRAWS < 0.004)))
    true[ROWS - 520 : ROWS - 400] = "roam"
    mark = np.where(late & (rows % 500 < 250), 1.0 + NOISE**2, -(NOISE**2))
    assert {each.sense for each in learned(true, {"light": light, "mark": mark}).thresholds} == {"light"}


def test_what_is_gained_is_named_before_what_is_lost_with_it():
    ends = np.where(np.arange(40) == 17, "roam", "carry")
    actions = np.concatenate(
        [
            ["roam"] * (20 + 7 * k % 31) + ["chase"] * (9 + 5 * k % 23) + [end] * (9 + 11 * k % 29)
            for k, end in enumerate(ends)
        ]
    )
    senses = {"seen": actions == "chase", "held": actions == "carry"}
    chases = {way[1:] for way in ways(learned(actions, senses)) if way[0] == "chase"}
    assert chases == {("carry", "held"), ("roam", "not_seen")}


def test_a_state_that_waits_on_its_trigger_gets_a_way_back():
    phase = np.cumsum(DRAWS < 0.1) % 6
    senses = {"sees": np.isin(phase, [2, 3]), "holds": phase == 4}
    actions = np.array(["search", "search", "chase", "chase", "eat", "eat"])[phase]
    actions[1:][(actions[1:] == "search") & (DRAWS[::-1][1:] < 0.5) & (actions[:-1] == "eat")] = "eat"
    switching = learned(actions, senses, {"triggers": {"seen": "sees", "caught": "holds"}}, states=3)
    caught, lost = (rule for rule in switching.rules if rule.source == "chase")
    assert (caught.when, caught.assumed) == ("caught", False)
    assert (lost.when, lost.target, lost.probability, lost.count, lost.assumed) == (
        "not_seen",
        "search",
        1,
        0,
        True,
    )


@pytest.mark.parametrize(("spatial", "exits"), [(True, 1), (False, 0)])
def test_a_state_never_seen_to_end_is_left_only_where_it_is_no_plan(spatial, exits):
    switching = learned(["walk"] * 50 + ["sleep"] * 200, spatial=spatial)
    rules = [rule for rule in switching.rules if rule.source == "sleep"]
    assert len(rules) == exits
    assert all(rule.assumed and rule.probability == pytest.approx(1 / 200) for rule in rules)


@pytest.mark.parametrize("spatial", [True, False])
@pytest.mark.parametrize(
    ("actions", "lengths"),
    [("a" * 12, None), ("ab" * 6, None), ("aabbccaabbcc", [1] * 12), ("a" * 11 + "b", [11, 1])],
)
def test_hardly_any_data_still_give_a_state_for_each_action(actions, lengths, spatial):
    senses = {"flat": np.zeros(12), "lost": np.full(12, np.nan), "far": np.full(12, np.inf)}
    switching = learned(list(actions), senses, lengths=lengths, spatial=spatial)
    assert sorted(switching.state_names) == sorted(set(actions))
    assert np.isfinite(switching.log_likelihood)


@pytest.mark.parametrize("seed", range(4))
def test_the_rules_give_the_median_of_bouts_that_are_far_from_geometric(seed):
    lengths = np.random.default_rng(seed).integers(15, 60, 60)
    switching = learned(np.repeat(["run", "sit"] * 30, lengths), spatial=True)
    rules = [rule for rule in switching.rules if rule.source == "run"]
    limits = [float(switching.triggers[rule.when].split()[-1]) if rule.when else 0 for rule in rules]
    rates = [
        next((rule.probability for rule, limit in zip(rules, limits, strict=True) if age >= limit), 0)
        for age in range(1, 99)
    ]
    median = 1 + np.sum(np.cumprod(1 - np.array(rates)) > 0.5)
    assert median == pytest.approx(np.median(lengths[::2]), rel=0.16)


def test_two_pairs_that_share_a_sense_are_both_found():
    def step(state, age, row):
        if state != "roam":
            return "roam" if DRAWS[row] < 0.06 else state
        if LIGHT[row] > 0.3 and HEAT[row] > 0.3:
            return "bask"
        return "hide" if LIGHT[row] < -0.5 and NOISE[row] > 0.6 else state

    switching = learned(walk(ROWS, "roam", step), SENSES)
    assert {way for way in ways(switching) if way[0] == "roam"} == {
        ("roam", "bask", "heat_high_and_light_high"),
        ("roam", "hide", "light_low_and_noise_high"),
    }


def test_noise_on_a_sense_makes_no_second_rule():
    measured = LIGHT + np.random.default_rng(1).normal(0, 0.03, ROWS)
    switching = learned(hiding(LIGHT > 1.2), SENSES | {"light": measured})
    assert ways(switching) == {("roam", "hide", "light_high"), ("hide", "roam", None)}
    assert switching.thresholds[0].value == pytest.approx(1.2, rel=0.06)


def test_labels_that_are_a_frame_off_make_no_second_rule():
    scared = LIGHT > 1.5
    early = np.roll(scared, -1) & (NOISE > 0.8)
    switching = learned(hiding(scared | early), {"light": LIGHT}, {"triggers": {"bright": "light > 1.5"}})
    assert only_rule(switching, "roam").when == "bright"


def test_a_chance_that_truly_rises_in_two_steps_keeps_both():
    switching = learned(hiding(DRAWS[::-1] < np.select([LIGHT > 1.3, LIGHT > 0], [0.9, 0.06])), SENSES)
    assert sorted(each.value for each in switching.thresholds) == pytest.approx([0, 1.3], abs=0.1)
