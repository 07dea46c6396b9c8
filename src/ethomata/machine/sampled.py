"""Evidence for any controller that can be run: draw its motors many times, and smooth with a kernel."""

from dataclasses import dataclass

import numpy as np

from ethomata.actions.columns import Layout
from ethomata.actions.controller import Controller, Situation
from ethomata.arrays import Floats, Ints
from ethomata.machine.input_prior import InputPrior
from ethomata.threads import blocks
from ethomata.world.episodes import Episodes

_DRAWS, _ROWS_AT_ONCE = 24, 4096


@dataclass(frozen=True)
class SampledDetector:
    """`floors` (motors,) are the least widths of the kernel; a motor with 0 is not scored.

    `usual` (actions, motors) is the usual variance of each controller's draws, which steadies a row's own.
    """

    controllers: tuple[Controller, ...]
    floors: Floats
    usual: Floats
    prior: InputPrior | None = None
    seed: int = 0

    def evidence(self, episodes: Episodes, features: Floats) -> Floats:
        return self.with_prior(episodes, self.log_densities(episodes, features))

    def check_against(self, layout: Layout, features: int, actions: int) -> None:
        if self.usual.shape != (actions, len(layout.motors)):
            raise ValueError("the detector does not match the actions")

    def with_prior(self, episodes: Episodes, densities: Floats) -> Floats:
        return densities if self.prior is None else densities + self.prior.evidence(episodes)

    def log_densities(self, episodes: Episodes, features: Floats) -> Floats:
        """log P(motors | action, senses), (rows, actions). It is 0 where there are no motors."""
        situation, rng = situation_of(episodes, features), np.random.default_rng(self.seed)
        densities = np.zeros((len(episodes), len(self.controllers)), np.float32)
        known = np.flatnonzero(np.isfinite(episodes.motors).any(1))
        for block in blocks(len(known), _ROWS_AT_ONCE):
            rows = known[block]
            for action, controller in enumerate(self.controllers):
                drawn = drawn_motors(controller, situation, rows, rng)
                densities[rows, action] = self._smoothed(drawn, episodes.motors[rows], self.usual[action])
        return densities

    def _smoothed(self, drawn: Floats, motors: Floats, usual: Floats) -> Floats:
        """A Gaussian kernel, with its widths by Scott's rule."""
        scored = np.flatnonzero(self.floors)
        variances = (drawn.var(0) + usual) / 2 * _DRAWS ** (-2 / (len(scored) + 4)) + self.floors**2
        logs = np.zeros(drawn.shape[:2])
        for motor in scored:
            variance = variances[:, motor]
            misses = (drawn[:, :, motor] - motors[:, motor]) ** 2 / variance + np.log(2 * np.pi * variance)
            logs -= np.where(np.isnan(misses), 0, misses / 2)
        tops = logs.max(0)
        return tops + np.log(np.exp(logs - tops).mean(0))


def situation_of(episodes: Episodes, features: Floats) -> Situation:
    return Situation(episodes.senses, {name: at for at, name in enumerate(episodes.layout.sense_names)}, features)


def drawn_motors(controller: Controller, situation: Situation, rows: Ints, rng: np.random.Generator) -> Floats:
    """(draws, rows, motors). Each draw is a call of its own, since a function may draw one number for all rows."""
    return np.array([controller.act(situation, rows, rng) for _ in range(_DRAWS)])
