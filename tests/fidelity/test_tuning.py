import secrets
from dataclasses import replace
from runpy import run_path

import numpy as np
import polars as pl
import pytest
from scipy.stats import ks_2samp
from taught import episodes_of, walkers

import ethomata
from benchmarks import fidelity
from ethomata.actions.neighbours import neighbour_controller
from ethomata.examples.written import Steering, written_machine
from ethomata.fidelity import tuning
from ethomata.fidelity.leaning import Examples
from ethomata.fidelity.targets import ALIGNMENT, measured, targets_of
from ethomata.fidelity.trials import Trials
from ethomata.learning.options import Options
from ethomata.learning.pipeline import learn_machine
from ethomata.learning.stages import Stages
from ethomata.machine.action import Action
from ethomata.machine.switching import State
from ethomata.recordings.reading import read_recordings
from ethomata.simulation.starts import start_of
from ethomata.study.loading import load_study
from ethomata.world.observing import observe

STUDY = load_study({"places": {"lamp": {"at": [0, 0]}}})


@pytest.fixture(autouse=True)
def short_trials(monkeypatch):
    monkeypatch.setattr(tuning, "_MOST_FRAMES", 500)
    monkeypatch.setattr(tuning, "_STEPS_OF_A_TRIAL", 20_000)


@pytest.fixture(scope="module")
def moths():
    """Noisy fliers that turn towards a lamp, and what is learned of them."""
    flying = Action("fly", Steering(lambda sense: (1.0, 0.15 * np.sin(sense("lamp_bearing")), 0.5)))
    true = ethomata.Model(written_machine(STUDY, [flying], [State("fly", {"fly": 1.0})], []))
    tracks = true.simulate(agents=6, frames=3000)
    (recording,) = read_recordings(tracks, STUDY)
    episodes, start = observe(recording, STUDY), start_of(recording, STUDY, np.random.default_rng(0))
    return tracks, learn_machine(episodes, STUDY, Options(), Stages([secrets.token_bytes()])), episodes, [start]


def with_weights(learned, episodes, weights):
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.isfinite(episodes.motors).all(1)))
    controller = neighbour_controller(learned.encoded[rows], episodes.motors[rows], weights)
    actions = (replace(learned.machine.actions[0], controller=controller),)
    return learned._replace(machine=replace(learned.machine, actions=actions))


def distance_from(tracks, machine):
    run = ethomata.Model(machine).simulate(tracks, seed=5)
    return ks_2samp(*(one.select((pl.col("x") ** 2 + pl.col("y") ** 2).sqrt())["x"] for one in (tracks, run))).statistic


def test_a_controller_that_drifts_away_regains_the_sense_that_it_lacked(moths):
    tracks, learned, episodes, starts = moths
    blind = with_weights(learned, episodes, np.zeros(learned.encoded.shape[1]))
    machine, again = (tuning.tuned(blind, episodes, starts, np.random.default_rng(1)) for _ in range(2))
    assert distance_from(tracks, blind.machine) > 0.5
    assert distance_from(tracks, machine) < 0.12
    motors = machine.actions[0].controller.motors
    assert np.isin(motors[:, 0], episodes.motors[:, 0].astype(np.float32)).all()
    assert np.array_equal(motors, again.actions[0].controller.motors)


def test_steering_gives_the_turn_that_blind_examples_cannot_and_survives_a_file_and_an_export(moths, tmp_path):
    _, learned, episodes, _ = moths
    none, targets = np.zeros(learned.encoded.shape[1]), targets_of(episodes, learned.assigned)
    examples = Examples(with_weights(learned, episodes, none), episodes, targets, np.random.default_rng(0))
    ethomata.Model(examples.machine(none, np.zeros(2 * len(targets)), steered=True)).save(tmp_path / "model")
    model, bearings = ethomata.load(tmp_path / "model"), np.tile([-1.5, 1.5], 1000)
    model.export(path=tmp_path / "agent.py")
    own, exported = model.agent(seed=0), run_path(tmp_path / "agent.py")["Agent"](seed=0)
    senses = [{"lamp_distance": 8.0, "lamp_bearing": bearing} for bearing in bearings]
    turns = np.array([own.step(one)["turn"] for one in senses])
    assert np.polyfit(np.sin(bearings), turns, 1)[0] == pytest.approx(0.15, abs=0.04)
    assert [exported.step(one)["turn"] for one in senses[:20]] == pytest.approx(turns[:20], abs=1e-5)


def test_a_model_that_already_runs_like_its_data_is_left_alone(moths):
    _, learned, episodes, starts = moths
    sighted = with_weights(learned, episodes, 2.0 * (np.array(learned.machine.features.sources) == "lamp_bearing"))
    assert tuning.tuned(sighted, episodes, starts, np.random.default_rng(1)) is sighted.machine


def test_a_search_that_finds_nothing_better_changes_nothing(moths, monkeypatch):
    _, learned, episodes, starts = moths
    blind = with_weights(learned, episodes, np.zeros(learned.encoded.shape[1]))
    monkeypatch.setattr(tuning, "_search", lambda *_: replace(blind.machine))
    assert tuning.tuned(blind, episodes, starts, np.random.default_rng(1)) is blind.machine


def test_the_angle_to_the_way_that_the_others_go_is_read_from_an_agents_own_senses():
    tracks = walkers(agents=4, frames=50)
    places = (tracks["x"].to_numpy() + 1j * tracks["y"].to_numpy()).reshape(4, 50)
    others_step = np.diff(places.sum(0) - places, prepend=np.nan)
    expected = np.abs(np.angle(others_step * np.exp(-1j * tracks["heading"].to_numpy().reshape(4, 50))))
    assert measured(episodes_of(tracks))[ALIGNMENT] == pytest.approx(expected.ravel(), abs=1e-3, nan_ok=True)


def test_the_runs_of_a_search_cost_no_more_than_the_data_allow(moths, monkeypatch):
    _, learned, episodes, starts = moths
    spent, run = [], Trials.run
    monkeypatch.setattr(Trials, "run", lambda trials, *rest: spent.append(trials.work) or run(trials, *rest))
    monkeypatch.setattr(tuning, "_AIM", 0)
    monkeypatch.setattr(tuning, "_MOST_WORK", 180_000)
    blind = with_weights(learned, episodes, np.zeros(learned.encoded.shape[1]))
    tuning.tuned(blind, episodes, starts, np.random.default_rng(1))
    assert 120_000 < sum(spent) <= 180_000


@pytest.mark.usefixtures("shared")
def test_real_fish_are_simulated_like_themselves(monkeypatch):
    monkeypatch.undo()
    real = pl.read_csv(fidelity.DATA / "zebrafish" / "tracks.csv").filter(pl.col("frame") < 9000)
    model = ethomata.learn(real, study=fidelity.FISH)
    measures = [fidelity.fish_measures(tracks) for tracks in (real, model.simulate(real))]
    assert max(ks_2samp(*(one[name] for one in measures)).statistic for name in measures[0]) < 0.12
