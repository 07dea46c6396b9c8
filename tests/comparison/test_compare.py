import json

import numpy as np
import polars as pl
import pytest

import ethomata
from ethomata.api.compare import compare
from ethomata.cli.main import main


def walker(rng, stopping=0.02, speed=1.0, frames=2500, ids=("a",)):
    """Rests and runs. It starts running at 0.02 a frame, and stops at `stopping`."""
    parts = []
    for name in ids:
        bouts = np.column_stack([rng.geometric(0.02, frames // 20), rng.geometric(stopping, frames // 20)]).ravel()
        running = np.repeat(np.arange(len(bouts)) % 2, bouts)[:frames]
        heading = np.cumsum(rng.normal(0, 0.1, frames))
        steps = speed * np.where(running, 1, 0.05) * rng.normal(1, 0.1, frames)
        x, y = (np.cumsum(np.append(0, (steps * way(heading))[:-1])) for way in (np.cos, np.sin))
        columns = {"x": x, "y": y, "action": np.where(running, "run", "rest")}
        parts.append(pl.DataFrame({"frame": np.arange(frames), "id": name, **columns}))
    return pl.concat(parts)


def walkers(seed, count=6, **habits):
    rng = np.random.default_rng(seed)
    return [walker(rng, **habits) for _ in range(count)]


@pytest.fixture(scope="module")
def model():
    return ethomata.learn(walkers(0, 2), study={"fps": 10}, states=2)


def named(findings):
    return {finding.measure.name: finding for finding in findings}


def test_a_doubled_rule_is_found_and_the_other_is_not(model):
    found = compare(model, {"control": walkers(1), "treated": walkers(2, stopping=0.04)})
    (rule,) = (each for each in found.differences if each.measure.kind == "rule")
    assert (rule.measure.rule.source, rule.measure.rule.target) == ("run", "rest")
    assert rule.ratio == pytest.approx(2, rel=0.2)
    assert rule.interval[0] < 0.02 < rule.interval[1]
    assert named(found.differences)["run"].in_group.value == pytest.approx(1 / 3, abs=0.04)


def test_a_group_at_half_speed_is_found_in_units_a_second(model):
    found = compare(model, {"slow": walkers(2, speed=0.5), "Control": walkers(1)})
    speed = named(found.differences)["speed in run"]
    assert (speed.in_control.value, speed.in_group.value) == pytest.approx((10, 5), rel=0.05)
    assert "speed" in named(found.differences)


def test_a_slow_groups_runs_are_not_mistaken_for_rests(model):
    found = compare(model, {"control": walkers(1), "slow": iter(walkers(2, speed=0.2))})
    assert found.paces == {"slow": pytest.approx(0.2, rel=0.05)}
    assert {finding.measure.kind for finding in found.differences} == {"movement"}


def test_like_groups_do_not_differ(model):
    found = compare(model, {"a": walkers(3, 4), "b": walkers(4, 4), "c": walkers(5, 4)}, control="b")
    assert not found.differences
    assert found.verdict.startswith("No difference")
    table = pl.read_csv(found.table().write_csv().encode())
    assert set(table["group"]) == {"a", "c"}
    assert (table["low"] < table["high"]).all()


def test_one_recording_a_group_is_too_few_unless_its_agents_are_declared_independent(model):
    groups = {"a": walkers(1, 1, ids="pqrs"), "b": walkers(2, 1, ids="pqrs", speed=0.5)}
    found = compare(model, groups)
    assert "too few recordings" in str(found)
    assert set(found.table()["p_value"]) == set(found.table()["low"]) == {None}
    assert "speed in run" in named(compare(model, groups, unit="agent").differences)


def test_the_command_takes_groups_and_prints_strict_json(model, tmp_path, capsys):
    model.save(tmp_path / "model")
    words = ["compare", str(tmp_path / "model"), "--json"]
    for group, speed in (("control", 1), ("slow", 0.5)):
        (tmp_path / group).mkdir()
        words += ["--group", group]
        for index, tracks in enumerate(walkers(len(group), 3, speed=speed)):
            words.append(str(tmp_path / group / f"run{index}.csv"))
            tracks.write_csv(words[-1])
    assert main(words) == 0
    printed = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert printed["differs"]
    assert [len(units) for units in printed["groups"].values()] == [3, 3]
    assert "only 3 recordings" in printed["verdict"]


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        (lambda runs: runs, {}, "has no group"),
        (lambda runs: {"a": runs}, {}, "nothing to compare"),
        (lambda runs: {"a": runs, "b": []}, {}, '"b" has no files'),
        (lambda runs: {"sham": runs, "drug": runs}, {"control": "shem"}, 'Did you mean "sham"'),
        (lambda runs: {"a": runs, "b": runs}, {"unit": "frame"}, 'no unit "frame"'),
        (lambda runs: {"a": runs, "b": runs}, {"unit": "animal"}, "has no animal"),
    ],
)
def test_groups_that_cannot_be_compared_are_refused(model, shape, options, message):
    with pytest.raises(ethomata.InputError, match=message):
        compare(model, shape(walkers(1, 1, frames=200)), **options)


def test_a_pace_that_discovery_sets_aside_is_still_tested():
    discovered = ethomata.learn(walkers(0, 2), no_labels=True, actions=2, states=2)
    found = compare(discovered, {"control": walkers(1, 4), "slow": walkers(2, 4, speed=0.5)})
    assert named(found.differences)["fitted pace"].ratio == pytest.approx(0.5, rel=0.1)
    assert {finding.measure.kind for finding in found.differences} == {"movement"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Five animals of unlike speeds, each recorded twice before and twice after a mild sedative."""
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    rows = ["file,group,animal,Sex"]
    for animal, speed in enumerate([0.7, 0.8, 1.0, 1.2, 1.4]):
        for index, (group, factor) in enumerate([("before", 1), ("after", 0.9)] * 2):
            walker(rng, speed=speed * factor, frames=600).write_csv(folder / f"{animal}_{index}.csv")
            rows.append(f"{animal}_{index}.csv,{group},m{animal},{'FM'[animal % 2]}")
    (folder / "sheet.csv").write_text("\n".join(rows))
    (folder / "study.toml").write_text('fps = 10\nrecordings = "sheet.csv"')
    return folder / "study.toml"


def test_the_sheets_animals_are_the_units_and_are_paired_across_groups(model, study):
    found = compare(model, study=study)
    assert (found.control, found.unit) == ("before", "animal")
    assert found.groups["after"] == ["m0", "m1", "m2", "m3", "m4"]
    assert named(found.differences)["speed in run"].ratio == pytest.approx(0.9, abs=0.01)
    assert not compare(model, study=study, unit="recording").differences


def test_any_column_of_the_sheet_can_name_the_groups(model, study):
    assert compare(model, study=study, by="sex").groups == {"F": ["m0", "m2", "m4"], "M": ["m1", "m3"]}
    some = [study.with_name(f"{animal}_0.csv") for animal in (1, 2)]
    assert compare(model, some, study=study, by="sex").groups == {"M": ["m1"], "F": ["m2"]}
    with pytest.raises(ethomata.InputError, match='no column "dose"'):
        compare(model, study=study, by="dose")
