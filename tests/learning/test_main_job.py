"""From labelled tracks to running agents, in the built-in world and on real data."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from taught import forager_model, foraging_tracks

import ethomata
from benchmarks import foraging as foraging_figures
from benchmarks import honeybee
from ethomata.examples import foraging


def test_the_built_in_foragers_machine_is_learned_back():
    unseen = foraging_tracks().filter(recording="unseen")
    found = forager_model().segment(unseen).join(unseen, on=["frame", "id"], suffix="_true")
    assert (
        found.group_by("action_true").agg(recall=(pl.col("action") == pl.col("action_true")).mean())["recall"].min()
        > 0.98
    )
    assert foraging_figures.structure_faults(forager_model()) == []


def as_it_fell_out(machine, tracks):
    """With each chance rule at the rate that these tracks show: some twenty switches cannot tell a learner more."""
    agents = tracks.filter(kind="agent").sort("id", "frame")
    places = (agents["x"].to_numpy() + 1j * agents["y"].to_numpy()).reshape(12, -1)
    bumped = np.sort(np.abs(places[:, None] - places), axis=1)[:, 1, 1:] < 0.12
    actions = agents["action"].to_numpy().reshape(12, -1)
    rules = []
    for rule in machine.switching.rules:
        following = actions[:, 1:][(actions[:, :-1] == rule.source) & ~bumped]
        rules.append(rule if rule.when else replace(rule, probability=np.mean(following == rule.target)))
    return replace(machine, switching=replace(machine.switching, rules=tuple(rules)))


def test_learned_foragers_forage_as_the_true_ones_do_among_obstacles():
    study, rng = foraging_figures.LARGER, np.random.default_rng(0)
    starts = [foraging.fresh_start("run", rng, study, targets=60) for _ in range(24)]
    teacher = as_it_fell_out(foraging.true_machine(study), foraging_tracks().filter(recording="taught"))
    true, learned = (
        foraging_figures.behaviour(machine, study, starts, 2500) for machine in (teacher, forager_model().machine)
    )
    assert learned["delivered"] > 0.8 * true["delivered"] > 10
    assert learned["explore"] == pytest.approx(true["explore"], rel=0.2)
    assert learned["outside"] == learned["dropped"] == 0


@pytest.mark.usefixtures("shared")
def test_a_held_out_honeybee_dance_is_segmented_better_than_the_published_best():
    assert np.mean([honeybee.held_out_accuracy(dance) for dance in honeybee.DANCES]) > 0.877


@pytest.mark.usefixtures("shared")
def test_twelve_labelled_bouts_teach_another_simulators_foragers():
    few = pl.read_csv(foraging_figures.DATA / "first_few_labels.csv").with_columns(recording=pl.lit("first"))
    runs = foraging_figures.runs()
    model = ethomata.learn(runs, study=foraging_figures.STUDY, labels=few)
    assert np.mean(list(foraging_figures.recalls(model, runs[1]).values())) >= 0.98
    assert foraging_figures.structure_faults(model) == []
