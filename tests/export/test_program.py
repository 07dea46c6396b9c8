"""The exported file is run in a fresh interpreter that can import nothing but numpy."""

import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from export.machines import AWKWARD

import ethomata
from ethomata.actions.controller import Controller
from ethomata.api.environment import environment
from ethomata.api.export import export
from ethomata.examples import foraging
from ethomata.machine.kinds import KINDS
from ethomata.machine.switching import Rule

RUNNER = """
import json, runpy, sys

class NumpyAlone:
    def find_spec(self, name, path, target=None):
        if name.partition(".")[0] not in {"numpy", *sys.stdlib_module_names}:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NumpyAlone())
agent = runpy.run_path(sys.argv[1])["Agent"](seed=7)
print(json.dumps([[agent.step(senses), agent.state, agent.action] for senses in json.load(sys.stdin)]))
"""


@pytest.fixture(scope="module")
def forager():
    rng = np.random.default_rng(0)
    return ethomata.learn(foraging.record(["a"], rng, 1200), study=foraging.STUDY, states=4)


@pytest.fixture(scope="module")
def robot():
    """A log with awkward names, a motor that follows an input, and a category on each side."""
    rng = np.random.default_rng(0)
    actions, level = np.arange(1400) // 50 % len(AWKWARD), rng.normal(size=1400)
    log = {
        'in"put\\': level,
        "light": rng.choice(["red", "green"], 1400),
        "out'''put": actions + (1 + actions) * level + rng.normal(0, 0.01, 1400),
        "grip": np.where(actions % 2, 'sh"ut', "open"),
        "action": np.array(AWKWARD, object)[actions].tolist(),
    }
    return ethomata.learn(pl.DataFrame(log), inputs=list(log)[:2], outputs=list(log)[2:4], states=len(AWKWARD))


def check_same_steps(model, senses, folder):
    """Gives the states that the steps passed through."""
    export(model, path=folder / "agent.py")
    command = [sys.executable, "-I", "-W", "error", "-c", RUNNER, str(folder / "agent.py")]
    done = subprocess.run(command, input=json.dumps(senses), capture_output=True, text=True)
    assert done.stderr == ""
    agent, steps = model.agent(seed=7), json.loads(done.stdout)
    for now, (motors, state, action) in zip(senses, steps, strict=True):
        assert motors == pytest.approx(agent.step(now), nan_ok=True)
        assert (state, action) == (agent.state, agent.action)
    return {state for _, state, _ in steps}


def test_a_forager_makes_the_same_steps_from_the_same_seed(forager, tmp_path):
    start = foraging.record(["b"], np.random.default_rng(1), 1)
    env = environment(forager, start, objects={"target": 300}, controlled=1, frames=350)
    agent, (_, infos), senses = forager.agent(seed=7), env.reset(seed=0), []
    while env.agents:
        senses.append(infos["a0"]["senses"] | ({} if senses else {"neighbour_distance": 0.1}))
        infos = env.step({"a0": agent.step(senses[-1])})[-1]
    assert len(check_same_steps(forager, senses, tmp_path)) == 4


def test_senses_that_are_missing_or_absurd_are_taken_alike(forager, tmp_path):
    odd = [None, math.nan, math.inf, -math.inf, -5.0, 0.0, 1e300]
    senses = [{}, *(dict.fromkeys(forager.machine.layout.sense_names, value) for value in odd)]
    assert check_same_steps(forager, senses * 3, tmp_path)


def test_a_log_with_awkward_names_categories_and_timed_rules_makes_the_same_steps(robot, tmp_path):
    switching = robot.machine.switching
    names = switching.state_names
    ring = tuple(Rule(name, after, "due", 0.5) for name, after in zip(names, [*names[1:], names[0]], strict=True))
    timed = replace(switching, rules=ring, triggers={"due": "time_in_state >= 5"}, thresholds=())
    model = ethomata.Model(replace(robot.machine, switching=timed))
    senses = [{'in"put\\': math.sin(frame), "light": ["red", "green", "blue"][frame % 3]} for frame in range(200)]
    assert check_same_steps(model, senses, tmp_path) == set(names)


def test_these_models_hold_every_kind_of_controller(forager, robot):
    held = {type(action.controller) for model in (forager, robot) for action in model.machine.actions}
    assert held == set(KINDS[Controller].values())


def test_the_file_holds_nothing_of_the_recordings_or_the_detector(forager):
    text = export(forager, "python")
    assert forager.machine.training.fingerprints["a"] not in text
    assert "Forest" not in text
    assert text == export(forager, "python")


def test_a_controller_written_in_python_is_refused():
    with pytest.raises(ethomata.InputError, match="written in Python"):
        export(ethomata.Model(foraging.true_machine()), "python")
