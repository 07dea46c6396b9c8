"""A robot with two wheels and an on/off arm collects blocks, and waits to be unloaded after every third.

The task is after Warner, "Low Level Segmentation for Imitation Learning Using the Expectation Maximization
Algorithm".
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

INPUTS = ("block_distance", "block_bearing", "speed", "arm_height", "load")
OUTPUTS = ("left", "right", "arm_down", "arm_up")
_STEP, _TURN, _ARM_FRAMES = 0.05, 0.1, 15
_REACH, _FULL, _UNLOADING_FRAMES = 0.4, 3, 25

Senses = dict[str, float]


class Robot:
    """The robot in its world. `senses()` and `step(motors)` are all that a program needs to drive it."""

    def __init__(self, seed: int = 0) -> None:
        self.collected = 0
        self._rng = np.random.default_rng(seed)
        self._speed, self._arm, self._load, self._waited, self._gripping = 0.0, _ARM_FRAMES, 0, 0, False
        self._block = self._new_block()

    def senses(self) -> Senses:
        bearing = math.atan2(self._block.imag, self._block.real)
        values = abs(self._block), bearing, self._speed, self._arm / _ARM_FRAMES, self._load
        return dict(zip(INPUTS, values, strict=True))

    def step(self, motors: Mapping[str, float | str]) -> None:
        left, right, down, up = (float(motors[name]) for name in OUTPUTS)
        self._speed = (left + right) / 2
        self._block = self._block * np.exp(-1j * _TURN * (right - left)) - _STEP * self._speed
        self._arm = min(max(self._arm + round(up) - round(down), 0), _ARM_FRAMES)
        self._gripping |= self._arm == 0 and abs(self._block) < _REACH and self._load < _FULL
        if self._gripping and self._arm == _ARM_FRAMES:
            self.collected, self._load, self._gripping = self.collected + 1, self._load + 1, False
            self._block = self._new_block()
        self._waited = self._waited + 1 if self._load == _FULL and left == right == 0 else 0
        if self._waited == _UNLOADING_FRAMES:
            self._load = 0

    def _new_block(self) -> complex:
        """Where it lies from the robot: now and then nearly ahead, and else off to the left."""
        bearing = self._rng.uniform(-0.1, 0.1) if self._rng.random() < 0.3 else self._rng.uniform(1.0, 3.0)
        return complex(self._rng.uniform(1.5, 3.0) * np.exp(1j * bearing))


def record(rows: int = 6000, seed: int = 0) -> pl.DataFrame:
    """A log of the task as its own program does it, with the true `action`."""
    robot, log = Robot(seed), []
    program = _program(robot, np.random.default_rng([seed, 1]))
    for _ in range(rows):
        action, *values = next(program)
        motors = dict(zip(OUTPUTS, values, strict=True))
        log.append({**robot.senses(), **motors, "action": action})
        robot.step(motors)
    return pl.DataFrame(log)


def _program(robot: Robot, rng: np.random.Generator) -> Iterator[tuple[str, float, float, int, int]]:
    def sense(name: str) -> float:
        return robot.senses()[name]

    while True:
        while sense("block_bearing") > 0.2:
            yield "turn", rng.normal(-0.3, 0.03), rng.normal(0.3, 0.03), 0, 0
        while sense("block_distance") > 0.5:
            steer = sense("block_bearing")
            yield "drive", rng.normal(0.8 - steer, 0.03), rng.normal(0.8 + steer, 0.03), 0, 0
        while (speed := sense("speed")) > 0.1:
            yield "brake", 0.88 * speed, 0.88 * speed, 0, 0
        while sense("arm_height") > 0:
            yield "lower", 0.0, 0.0, 1, 0
        while sense("arm_height") < 1:
            yield "lift", 0.0, 0.0, 0, 1
        while sense("load") == _FULL:
            yield "wait", 0.0, 0.0, 0, 0
