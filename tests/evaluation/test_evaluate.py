import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import ethomata
from ethomata.api.evaluate import evaluate
from ethomata.cli.main import main
from ethomata.evaluation import evaluating
from ethomata.examples import foraging
from ethomata.examples.written import Steering


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(evaluating, "MOST_STEPS", 40_000)


@pytest.fixture(scope="module")
def foragers():
    return foraging.record(["one", "two", "three", "four"], np.random.default_rng(0), frames=1200)


def failures(machine, tracks):
    found = evaluate(ethomata.Model(machine), tracks)
    return found, {measure.name for measure in found.measures if not measure.reproduced}


def test_the_true_machine_reproduces_its_own_recordings_and_a_blind_one_does_not(foragers):
    found, failed = failures(foraging.true_machine(), foragers)
    assert found.passed and not failed
    assert found["switches"].blind > 0.5 and found["occupancy"].blind > 0.3
    last = found.forecasts[-1]
    assert last.model < 0.8 * min(last.real, last.blind)
    budget = foragers.filter(kind="agent")["action"].value_counts(normalize=True)
    histogram = found["time_budget"].histogram
    assert dict(zip(histogram.names, histogram.real, strict=True)) == pytest.approx(dict(budget.rows()), abs=1e-5)


def test_shuffled_rules_are_called_out(foragers):
    machine = foraging.true_machine()
    targets = np.roll([rule.target for rule in foraging.RULES], 3).tolist()
    rules = tuple(replace(rule, target=target) for rule, target in zip(foraging.RULES, targets, strict=True))
    found, failed = failures(replace(machine, switching=replace(machine.switching, rules=rules)), foragers)
    assert {"time_budget", "switches"} <= failed
    assert not found.passed and "Not reproduced: time budget" in found.verdict


def test_blinded_controllers_are_called_out(foragers):
    machine = foraging.true_machine()
    speeds = {"loiter": 0.002}
    actions = tuple(
        replace(action, controller=Steering(lambda _, name=action.name: (speeds.get(name, 0.03), 0.0, 0.1)))
        for action in machine.actions
    )
    found, failed = failures(replace(machine, actions=actions), foragers)
    assert {"wall_distance", "occupancy"} <= failed
    assert "Not reproduced" in str(found)


def zigzags(seed, frames=700):
    """Two headless walkers that are slow and fast in turn, with gaps."""
    rng = np.random.default_rng(seed)
    fast = np.cumsum(rng.random((2, frames)) < 0.04, axis=1) % 2
    steps = (1 + 4 * fast) * rng.normal(1, 0.05, fast.shape) * np.exp(1j * rng.normal(0, 0.3, fast.shape).cumsum(1))
    places = (steps.cumsum(1) - steps).ravel()
    table = {"frame": np.tile(np.arange(frames), 2), "id": np.repeat(["p", "q"], frames), "x": places.real}
    table |= {"y": places.imag, "action": np.where(fast.ravel(), "fast", "slow"), "recording": f"day{seed}"}
    return pl.DataFrame(table).filter(rng.random(2 * frames) > 0.02)


@pytest.fixture(scope="module")
def walker():
    return ethomata.learn(zigzags(0))


def test_a_training_recording_is_known_again_under_another_name(walker, tmp_path, capsys):
    walker.save(tmp_path / "model")
    pl.concat([zigzags(0).with_columns(recording=pl.lit("copy")), zigzags(1)]).write_csv(tmp_path / "tracks.csv")
    assert main(["evaluate", str(tmp_path / "model"), str(tmp_path / "tracks.csv"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert (found["seen"], found["unseen"]) == (["copy"], ["day1"])
    assert found["labels"]["accuracy"] > 0.97
    assert found["measures"]["speed"]["reproduced"] and "wall_distance" not in found["measures"]


def test_recordings_at_twice_the_speed_are_not_reproduced(walker):
    assert evaluate(walker, zigzags(1).with_columns(pl.col("x", "y") * 2))["speed"].model > 0.4


def test_a_recording_too_short_to_run_is_refused(walker):
    with pytest.raises(ethomata.InputError, match="No recording lasts"):
        evaluate(walker, zigzags(1).filter(pl.col("frame") < 4))


def test_a_log_is_judged_against_repeating_the_last_command():
    rng = np.random.default_rng(0)
    error = np.convolve(rng.standard_normal(1529), np.ones(30) / 30**0.5, "valid")
    push = np.where(error > 0, 2 + error, error - 2) + rng.normal(0, 0.02, 1500)
    log = pl.DataFrame({"error": error, "push": push, "action": np.where(error > 0, "up", "down")})
    model = ethomata.learn(log[:1000], inputs="error", outputs="push")
    last = evaluate(model, log[1000:]).forecasts[-1]
    assert last.repeat == pytest.approx(np.abs(push[1100:] - push[1000:-100]).mean() / push[1000:].std(), rel=0.1)
    assert last.model < 0.3 * min(last.repeat, last.blind)
