"""Words for how an agent moves."""

from typing import NamedTuple

import numpy as np

from ethomata.actions.stretches import correlation, cut_evenly, stretch_means
from ethomata.arrays import Floats
from ethomata.learning.naming.sketch import Bouts, Sketch, known, rounded
from ethomata.machine.view import true_turns
from ethomata.study.schema import Study
from ethomata.world.episodes import Episodes


class _Gait(NamedTuple):
    """Per frame. `turn` is positive to the agent's left; `sway` is the sideways motion that leads nowhere."""

    speed: float
    forward: float
    turn: float
    wobble: float
    onward: float
    sway: float
    aim: str


def sketch_movement(episodes: Episodes, study: Study, bouts: list[Bouts]) -> list[Sketch]:
    turns, leftward = true_turns(episodes), -1 if study.y_axis == "down" else 1
    gaits = [_gait(episodes, own, known(turns[own.rows]), leftward) for own in bouts]
    return [_sketch(gait, gaits, study.fps) for gait in gaits]


def _gait(episodes: Episodes, bouts: Bouts, turns: Floats, leftward: int) -> _Gait:
    motors = episodes.motors[bouts.rows]
    headings = np.exp(1j * np.nancumsum(motors[:, 2]))
    steps = (motors[:, 0] + 1j * motors[:, 1]) * headings
    # Over a few frames, tracking noise and wiggles cancel.
    starts = cut_evenly(bouts.lengths, 4)[0]
    travel = np.abs(stretch_means(steps, starts)) if len(steps) else np.zeros(1)
    return _Gait(
        speed=float(travel.mean()),
        forward=float(known(motors[:, 0]).mean()),
        turn=leftward * float(np.sin(turns).mean()),
        wobble=float(turns.std()),
        onward=float(np.cos(turns).mean()),
        sway=float(np.abs(known(np.diff(motors[:, 1]))).mean()),
        aim=_aim(episodes, bouts),
    )


def _aim(episodes: Episodes, bouts: Bouts) -> str:
    """The thing that it keeps ahead of it, or steers by, if there is one."""
    names, strongest, words = episodes.layout.sense_names, 0.5, ""
    senses, turns = episodes.senses[bouts.rows], episodes.motors[bouts.rows, 2]
    for index, column in enumerate(episodes.layout.senses):
        if column.name.endswith("_bearing") and column.distance:
            seen = np.isfinite(senses[:, names.index(column.distance)])
            bearing = np.where(seen, senses[:, index], np.nan)
            steering = correlation(np.sin(bearing), turns)
            ahead = np.count_nonzero(np.abs(bearing) < 0.3) / max(len(bearing), 1)
            strength = abs(steering) + ahead * (ahead > 0.7)
            if strength > strongest:
                way = "towards" if steering > 0 or ahead > 0.7 else "away from"
                strongest, words = strength, f"{way} {column.name.removesuffix('_bearing')}"
    return words


def _sketch(gait: _Gait, gaits: list[_Gait], fps: float | None) -> Sketch:
    fastest = max(one.speed for one in gaits)
    moving = [one.speed for one in gaits if one.speed > 0.03 * fastest]
    if gait.speed <= 0.03 * fastest:
        pace = "still"
    elif min(moving) > 0.6 * fastest:
        pace = "moving"
    else:
        pace = "fast" if gait.speed > 0.7 * fastest else "slow" if gait.speed < 1.4 * min(moving) else "medium"
    side = "left" if gait.turn > 0 else "right"
    swaying = gait.sway > max(1.5 * min(one.sway for one in gaits), 2 * gait.speed, fastest)
    turns = abs(gait.turn) > max(0.02, 0.2 * gait.wobble)
    manners = {
        gait.aim: bool(gait.aim),
        f"turning {side}": turns,
        "wiggling": swaying,
        "backwards": pace != "still" and gait.forward < -0.5 * gait.speed,
        "turning back": pace != "still" and gait.onward < -0.1,
    }
    manner = [words for words, holds in manners.items() if holds]
    words = manner[:1] if pace in ("moving", "still") and manner else [pace, *manner[:1]]
    course = ("straight", "steady", "erratic")[
        np.searchsorted([0.05, 0.5], gait.wobble / (max(one.wobble for one in gaits) or 1))
    ]
    rate, unit = (fps, "second") if fps else (1, "frame")
    speed = rounded(gait.speed * rate)
    doing = [f"Moves {speed} a {unit}", *(one for one in manner if one != f"turning {side}")]
    turning = f"{rounded(abs(gait.turn) * rate)} rad a {unit} to the {side}" if turns else "to neither side"
    description = f"{', '.join(doing)}, turning {turning} (sd {rounded(gait.wobble)} rad a frame)"
    return Sketch(words, [*manner[1:], course, f"speed {speed}"], description)
