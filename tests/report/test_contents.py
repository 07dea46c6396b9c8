"""What the report holds, against the tracks that it was made from."""

import base64
import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import ethomata
from ethomata.cli.main import main
from ethomata.evaluation.behaviour import recorded
from ethomata.examples import foraging
from ethomata.recordings.reading import read_recordings
from ethomata.reporting import survey
from ethomata.reporting.curves import Curves
from ethomata.reporting.firing import FROM_THE_START, NO_RULE, entering_rules
from ethomata.reporting.footage import resting_objects
from ethomata.reporting.packing import packed


def unpacked(low, step, width, codes):
    numbers = np.frombuffer(base64.b64decode(codes), f"<u{width}")
    return np.where(numbers == 256**width - 1, np.nan, low + step * numbers)


@pytest.fixture(scope="module")
def contents(forager_page):
    return json.loads(re.search(r'application/json">(.*?)</script>', forager_page.read_text())[1])


@pytest.fixture(scope="module")
def truth(foragers):
    """The true machine, and the foragers' behaviour with their true states."""
    machine = foraging.true_machine()
    [tracks] = read_recordings(foragers, foraging.STUDY)
    states = np.array([machine.action_names.index(name) for name in tracks.table["action"]])
    return machine, replace(recorded(tracks, foraging.STUDY, machine.layout), states=states, actions=states)


@pytest.mark.parametrize(
    ("values", "error"),
    [([-2, 0, 252], 0), ([0, 255, 60_000], 0), ([5e6, 5e6 + 0.3, 5e6 + 65], 1e-3), ([0.7, 0.7], 0), ([], 0)],
)
def test_packing_keeps_whole_numbers_exactly_and_gaps_as_gaps(values, error):
    values = np.array([*values, np.nan])
    np.testing.assert_allclose(unpacked(**vars(packed(values))), values, rtol=0, atol=error)


def test_the_player_holds_the_recorded_positions_and_starts_the_twin_from_them(contents, foragers):
    [clip] = contents["openings"]
    real, twin = (unpacked(**side["values"]["x"]).reshape(12, -1) for side in clip["sides"])
    given = [foragers.filter(id=name)["x"] for name in clip["sides"][0]["ids"]]
    np.testing.assert_allclose(real, given, atol=2e-4)
    np.testing.assert_allclose(twin[:, 0], real[:, 0], atol=4e-4)
    assert abs(twin - real).max() > 1


def test_the_ethogram_and_time_budget_are_those_of_segment(contents, foragers, forager_model):
    frames, names = (
        forager_model.segment(foragers.drop("state")),
        [one["name"] for one in contents["actions"]],
    )
    [strips] = contents["ethogram"]
    assert [names[int(code)] for code in unpacked(**strips["actions"])] == frames["action"].to_list()
    budget = {name: one["frames"] for name, one in zip(names, contents["portraits"], strict=True)}
    assert budget == dict(frames["action"].value_counts().rows())


def test_the_page_tells_how_it_was_made_but_not_where(contents, forager_page):
    command = "ethomata report ants.ethomata day.parquet --seed 3 --output report.html"
    assert contents["origin"] == {"call": command, "version": ethomata.__version__, "seed": 3}
    assert "private_folder" not in forager_page.read_text()


def test_each_switch_is_put_down_to_the_rule_that_made_it(truth):
    machine, behaviour = truth
    episodes, names = behaviour.episodes, machine.action_names
    rules = entering_rules(machine.switching, episodes, behaviour.states)
    sense = dict(zip(machine.layout.sense_names, episodes.senses.T, strict=True))
    bumped = np.minimum(sense["wall_distance"], sense["neighbour_distance"]) < 0.12
    assert (rules[episodes.starts] == FROM_THE_START).all()
    left_loitering = set()
    for row in np.setdiff1d(np.flatnonzero(np.diff(behaviour.states)) + 1, episodes.starts):
        rule = foraging.RULES[rules[row]]
        assert (rule.source, rule.target) == tuple(names[state] for state in behaviour.states[row - 1 : row + 1])
        if rule.source == "loiter":
            assert rule.when == ("bumped" if bumped[row] else None)
            left_loitering.add(rule.when)
    assert left_loitering == {"bumped", None}


def test_a_switch_that_no_rule_allows_is_not_given_one(truth):
    machine, behaviour = truth
    loiter, to_base = (machine.action_names.index(name) for name in ("loiter", "to_base"))
    states = np.where(behaviour.episodes.frames < 100, loiter, to_base)
    assert entering_rules(machine.switching, behaviour.episodes, states)[100] == NO_RULE


def test_a_sure_rule_is_a_step_at_its_threshold_and_counts_every_frame(truth):
    machine, behaviour = truth
    curves = Curves(machine)
    curves.add(behaviour)
    found = {(foraging.RULES[curve["rule"]].when, curve["sense"]): curve for curve in curves.summary()}
    for key, threshold in ((("at_base", "base_distance"), 0.9), (("bumped", "neighbour_distance"), 0.12)):
        assert found[key]["thresholds"] == (threshold,)
        chances = {(value < threshold, switches / frames > 0.5) for value, frames, switches in found[key]["points"]}
        assert chances == {(True, True), (False, False)}
    by_agent = behaviour.states.reshape(12, -1)
    exploring = by_agent[:, :-1] == machine.action_names.index("explore")
    sightings = np.sum(exploring & (by_agent[:, 1:] == machine.action_names.index("to_target")))
    expected = [(0, exploring.sum() - sightings, 0), (1, sightings, sightings)]
    assert found["sees_target", "target_visible"]["points"] == expected


def test_an_object_that_leaves_and_comes_back_has_two_stays():
    objects = pl.DataFrame({"kind": "seed", "x": 1.5, "y": 2.0, "frame": [0, 1, 2, 7, 8]})
    stays = {name: unpacked(**vars(one)).tolist() for name, one in resting_objects(objects, ["seed"], 9).items()}
    assert stays == {"kind": [0, 0], "x": [1.5, 1.5], "y": [2, 2], "start": [0, 7], "end": [2, 8]}


def test_a_moving_object_is_thinned_but_never_vanishes():
    objects = pl.DataFrame({"kind": "seed", "x": np.arange(100.0), "y": 0.0, "frame": np.arange(100)})
    start, end = (unpacked(**vars(resting_objects(objects, ["seed"], 30)[name])) for name in ("start", "end"))
    assert 10 < len(start) <= 30
    assert (start[0], end[-1]) == (0, 99)
    assert (start[1:] == end[:-1] + 1).all()


def test_what_is_kept_does_not_grow_with_the_recordings(foragers, forager_model):
    [tracks] = read_recordings(foragers.filter(pl.col("frame") < 60), foraging.STUDY)
    looking = survey.Survey(forager_model.machine, foraging.STUDY, np.random.default_rng(0))
    for day in range(40):
        looking.add(replace(tracks, name=f"day {day}"))
    kept = looking.summary()
    assert kept["totals"] == {"recordings": 40, "agents": 480, "frames": 28_800}
    assert len(kept["openings"]) == 6
    assert sum(len(strips.ids) for strips in kept["ethogram"]) == 400
    assert max(len(portrait["examples"]) for portrait in kept["portraits"]) == 3
    assert max(len(portrait["sketches"]) for portrait in kept["portraits"]) == 24


def test_the_same_seed_gives_the_same_page(forager_page, foragers, tmp_path):
    foragers.drop("state").filter(pl.col("frame") < 30).write_csv(tmp_path / "short.csv")
    words = ["report", str(forager_page.with_name("ants.ethomata")), str(tmp_path / "short.csv")]
    pages = []
    for _ in range(2):
        assert main([*words, "-o", str(tmp_path / "page.html")]) == 0
        pages.append((tmp_path / "page.html").read_bytes())
    assert pages[0] == pages[1]


@pytest.mark.parametrize(
    ("tracks", "output", "message"),
    [("absent.csv", "page.html", "absent.csv"), ("day.parquet", "page.pdf", ".html")],
)
def test_bad_input_leaves_an_earlier_page_alone(forager_page, tmp_path, capsys, tracks, output, message):
    (tmp_path / output).write_text("earlier")
    given = [str(forager_page.with_name(name)) for name in ("ants.ethomata", tracks)]
    assert main(["report", *given, "-o", str(tmp_path / output)]) == 2
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
