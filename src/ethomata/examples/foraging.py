"""Foragers loiter at a base, explore, fetch the targets that they see, and bring them home.

The world follows Guillory, Nguyen, Balch and Isbell, "Learning Executable Agent Behaviors from Observation".
"""

import tomllib
from dataclasses import replace

import numpy as np
import polars as pl

from ethomata.arrays import Floats
from ethomata.examples.written import Sensing, Steering, written_machine
from ethomata.machine.action import Action
from ethomata.machine.machine import Machine
from ethomata.machine.switching import Rule, State
from ethomata.recordings.bouts import bouts_of
from ethomata.simulation.runs import Simulation
from ethomata.simulation.starts import Start, scattered
from ethomata.study.schema import Study

STUDY_TEXT = """\
fps = 33

[arena]
rectangle = [0, 0, 10, 10]

[agent]
radius = 0.05

[places.base]
at = [5, 5]

[objects.target]
sight = { range = 1.0, angle = 90 }
reach = 0.1
deliver_to = { place = "base", within = 1.0 }

[triggers]
bumped = "wall_distance < 0.12 or neighbour_distance < 0.12"
holding = "carrying"
sees_target = "target_visible"
at_base = "base_distance < 0.9"
"""
STUDY = Study.model_validate(tomllib.loads(STUDY_TEXT))
RULES = (
    Rule("loiter", "explore", "bumped", 1.0),
    Rule("loiter", "explore", None, 0.0005),
    Rule("explore", "to_target", "sees_target", 1.0),
    Rule("explore", "to_base", None, 0.003),
    Rule("to_target", "to_base", "holding", 1.0),
    Rule("to_target", "explore", "not_sees_target", 1.0),
    Rule("to_base", "loiter", "at_base", 1.0),
)
_WALK = 0.03


def _towards(bearing: Floats, sharpest: float = 0.3) -> Floats:
    return np.minimum(np.maximum(0.5 * bearing, -sharpest), sharpest)


def _nearest_thing(sense: Sensing, sharpest: float) -> tuple[Floats, Floats]:
    """Its distance, and the turn that leads away from it."""
    wall, neighbour = sense("wall_distance"), sense("neighbour_distance")
    bearing = np.where(wall < neighbour, sense("wall_bearing"), sense("neighbour_bearing"))
    return np.minimum(wall, neighbour), _towards(bearing - np.copysign(np.pi, bearing), sharpest)


def _loiter(sense: Sensing) -> tuple[float, Floats, float]:
    distance, away = _nearest_thing(sense, 0.4)
    home = _towards(sense("base_bearing")) * (sense("base_distance") > 0.8)
    return 0.002, np.where(distance < 0.22, away, home), 0.25


def _explore(sense: Sensing) -> tuple[Floats, Floats, float]:
    distance, away = _nearest_thing(sense, 0.5)
    bumped = distance < 0.12
    return np.where(bumped, 0.01, _WALK), away * bumped, 0.08


def true_machine(study: Study = STUDY) -> Machine:
    actions = (
        Action("loiter", Steering(_loiter), let_go=1.0),
        Action("explore", Steering(_explore)),
        Action("to_target", Steering(lambda sense: (_WALK, _towards(sense("target_bearing")), 0.02)), pick_up=1.0),
        Action("to_base", Steering(lambda sense: (_WALK, _towards(sense("base_bearing")), 0.02))),
    )
    states = [State(action.name, {action.name: 1.0}, share=float(action.name == "loiter")) for action in actions]
    triggers = {**study.triggers, "not_sees_target": "not target_visible"}
    return written_machine(study.model_copy(update={"triggers": triggers}), actions, states, RULES)


def fresh_start(
    name: str, rng: np.random.Generator, study: Study = STUDY, agents: int = 12, targets: int = 20
) -> Start:
    """Agents within 0.7 of the base, and targets at random over 2.5 from it."""
    base = np.array(study.places["base"].at)
    radius, (around, heading) = 0.7 * np.sqrt(rng.random(agents)), rng.uniform(-np.pi, np.pi, (2, agents))
    poses = np.column_stack([base[0] + radius * np.cos(around), base[1] + radius * np.sin(around), heading])
    start = Start(name, tuple(f"a{index}" for index in range(agents)), poses, np.zeros(agents))
    places = scattered(study, rng, None, {"target": 3 * targets + 30}, start).objects["target"]
    return replace(start, objects={"target": places[np.hypot(*(places - base).T) > 2.5][:targets]})


def record(names: list[str], rng: np.random.Generator, frames: int = 9000, study: Study = STUDY) -> pl.DataFrame:
    """Tidy tracks of the true machine: a fresh run for each name, with its true `action`."""
    simulation = Simulation(true_machine(study), study, [fresh_start(name, rng, study) for name in names], rng)
    return simulation.table(simulation.advance(frames))


def few_labels(tracks: pl.DataFrame, rng: np.random.Generator, each: int = 3, longest: int = 100) -> pl.DataFrame:
    """The first frames of a few bouts of each action, drawn at random from those of half a second or more."""
    bouts = bouts_of(tracks).filter(pl.col("end_frame") - pl.col("start_frame") >= 16)
    drawn = bouts[rng.permutation(len(bouts))].group_by("action", maintain_order=True).head(each)
    cut = pl.min_horizontal("end_frame", pl.col("start_frame") + longest - 1)
    return drawn.with_columns(end_frame=cut).select(bouts.columns).sort("action", "start_frame")
