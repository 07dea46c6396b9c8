"""Controllers for the actions of a log: a linear law where one fits, and else the recorded examples."""

from dataclasses import replace

import numpy as np

from ethomata.actions.controller import Controller, Situation
from ethomata.actions.features import LAGS, Features, frame_in_track
from ethomata.actions.linear_controller import LinearController, linear_controller
from ethomata.actions.metric import learn_weights
from ethomata.actions.neighbours import NeighbourController, neighbour_controller
from ethomata.actions.resolution import floors_of, values_taken
from ethomata.arrays import Floats, Ints
from ethomata.world.episodes import Episodes

_MOST_ROWS, _JUDGED_ROWS = 8000, 500
# The linear law extends smoothly to new situations, so examples must err this much less to replace it.
_CLEARLY_BETTER = 0.8
_NEGLIGIBLE = 0.05


class LogControllers:
    def __init__(self, episodes: Episodes, features: Features, encoded: Floats, assigned: Ints) -> None:
        self._encoded, self._assigned, self._lags = encoded, assigned, np.array(features.lags, np.int64)
        self._features, self._motors = features, episodes.motors
        self._floors = floors_of(episodes.layout, episodes.motors)
        self._values = values_taken(episodes.motors)
        self._ages = frame_in_track(episodes.runs(assigned)[1])
        self._usual = np.array([_usual(column) for column in episodes.motors.T])
        self._spreads = np.nan_to_num(episodes.motors - self._usual).std(0) + 1e-300
        self._categories = np.array([bool(column.levels) for column in episodes.layout.motors], bool)

    def of_action(self, job: tuple[int, np.random.Generator]) -> tuple[Controller, tuple[Controller, ...]]:
        """The controller of one action, and its openings."""
        action, rng = job
        rows = np.flatnonzero((self._assigned == action) & np.isfinite(self._motors).any(1))
        rows = rng.permutation(rows if rows.size else np.arange(len(self._assigned)))
        law, openings = self._linear(rows)
        judged, rest = np.split(rows[:_MOST_ROWS], [min(_JUDGED_ROWS, len(rows) // 5)])
        judged = judged[self._ages[judged] >= len(openings)]
        if len(judged) < 10 or (error := self._error(law, judged, rng)) < _NEGLIGIBLE:
            return law, openings
        motors = np.nan_to_num(self._filled(rest))
        # Without a little blur, on/off motors match exactly and the metric's kernel has no width.
        motors += 0.01 * motors.std(0) * rng.standard_normal(motors.shape)
        weights = learn_weights(self._features, self._encoded[rest], motors, rest, False, rng)
        if self._error(self._examples(rest, weights), judged, rng) > _CLEARLY_BETTER * error:
            return law, openings
        return self._examples(rows[:_MOST_ROWS], weights), openings

    def _examples(self, rows: Ints, weights: Floats) -> NeighbourController:
        motors = self._filled(rows)
        # In full precision, so that a recorded 0.1 comes out as 0.1.
        return replace(neighbour_controller(self._encoded[rows], motors, weights), motors=motors)

    def _filled(self, rows: Ints) -> Floats:
        """These rows' motors. An unknown one takes a value from another of the rows, or else its usual one."""
        motors = self._motors[rows]
        for column, usual in zip(motors.T, self._usual, strict=True):
            unknown = ~np.isfinite(column)
            column[unknown] = usual if unknown.all() else np.resize(column[~unknown], unknown.sum())
        return motors

    def _linear(self, rows: Ints) -> tuple[LinearController, tuple[LinearController, ...]]:
        """The law of a bout under way, and those of its first steps if earlier motors would mislead it there."""
        ages = self._ages[rows]
        settled = rows[ages >= LAGS] if np.mean(ages >= LAGS) > 0.3 else rows
        law = self._fitted(settled, LAGS)
        firsts = [rows[ages == age] for age in range(LAGS)]
        if not law.slopes[:, self._lags > 0].any() or min(map(len, firsts)) == 0:
            return law, ()
        usual, early = (self._misfit(law, own[:_MOST_ROWS]) for own in (settled, firsts[0]))
        if early < 3 * usual + 0.01:
            return law, ()
        return law, tuple(self._fitted(own, age) for age, own in enumerate(firsts))

    def _error(self, controller: Controller, rows: Ints, rng: np.random.Generator) -> float:
        """How far its draws fall from the recorded motors, in their spreads, summed over the motors."""
        situation = Situation(np.empty((len(rows), 0)), {}, self._encoded[rows])
        wrong = np.abs(controller.act(situation, np.arange(len(rows)), rng) - self._motors[rows])
        return float(np.nansum(np.where(self._categories, wrong > 0, wrong / self._spreads))) / len(rows)

    def _fitted(self, rows: Ints, lags: int) -> LinearController:
        rows = rows[:_MOST_ROWS]
        motors = np.where(np.isfinite(self._motors[rows]).any(0), self._motors[rows], self._usual)
        return linear_controller(self._encoded[rows] * (self._lags <= lags), motors, self._floors, self._values)

    def _misfit(self, law: LinearController, rows: Ints) -> float:
        expected = self._encoded[rows] @ law.slopes.T + np.median(law.offsets, axis=0)
        return float(np.nan_to_num(np.abs(expected - self._motors[rows]) / self._spreads).mean(0).max())


def _usual(column: Floats) -> float:
    values = column[np.isfinite(column)]
    return float(np.quantile(values, 0.5, method="lower")) if values.size else np.nan
