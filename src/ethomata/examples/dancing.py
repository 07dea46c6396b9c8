"""Dancers run straight, loop to the left, run straight again, and loop to the right.

Both runs are one action, and nothing that a dancer senses says which loop is due: it has to remember.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.arrays import Floats
from ethomata.examples.written import Sensing, Steering, written_machine
from ethomata.machine.action import Action
from ethomata.machine.machine import Machine
from ethomata.machine.switching import Rule, State
from ethomata.simulation.runs import Simulation
from ethomata.simulation.starts import scattered
from ethomata.study.schema import Study

STUDY = Study.model_validate({"fps": 30, "arena": {"rectangle": [0, 0, 20, 20]}, "agent": {"radius": 0.05}})
STATES = {
    "run_before_loop_left": "run",
    "loop_left": "loop_left",
    "run_before_loop_right": "run",
    "loop_right": "loop_right",
}
TRIGGERS = {"ran_enough": "time_in_state >= 20", "looped_enough": "time_in_state >= 30"}
RULES = (
    Rule("run_before_loop_left", "loop_left", "ran_enough", 0.08),
    Rule("loop_left", "run_before_loop_right", "looped_enough", 0.1),
    Rule("run_before_loop_right", "loop_right", "ran_enough", 0.08),
    Rule("loop_right", "run_before_loop_left", "looped_enough", 0.1),
)


def _run(sense: Sensing) -> tuple[float, Floats, float]:
    bearing = sense("wall_bearing")
    heading_out = (sense("wall_distance") < 1) & (np.abs(bearing) < 2)
    return 0.03, -0.1 * np.sign(bearing) * heading_out, 0.1


def true_machine() -> Machine:
    actions = (
        Action("run", Steering(_run)),
        Action("loop_left", Steering(lambda _: (0.024, 0.15, 0.1))),
        Action("loop_right", Steering(lambda _: (0.024, -0.15, 0.1))),
    )
    states = [State(name, {action: 1.0}, share=1 / len(STATES)) for name, action in STATES.items()]
    return written_machine(STUDY.model_copy(update={"triggers": TRIGGERS}), actions, states, RULES)


def record(names: list[str], rng: np.random.Generator, frames: int = 2000, agents: int = 6) -> pl.DataFrame:
    """Tidy tracks of the true machine: a fresh run for each name, with its true `action` and `state`."""
    starts = [replace(scattered(STUDY, rng, agents, {}), name=name) for name in names]
    simulation = Simulation(true_machine(), STUDY, starts, rng)
    return simulation.table(simulation.advance(frames))
