"""Find given controllers' actions in episodes, as the published method does: by running them."""

from collections.abc import Mapping

import numpy as np

from ethomata.actions.controller import Controller
from ethomata.actions.linear import scale_floors
from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError, suggestion
from ethomata.machine.detection import Evidence, FoundActions
from ethomata.machine.input_prior import combinations, fit_input_prior, usable_triggers
from ethomata.machine.sampled import SampledDetector, drawn_motors, situation_of
from ethomata.study.schema import Study
from ethomata.world.episodes import UNLABELLED, Episodes

_TRIAL_ROWS = 2000


def actions_from_controllers(
    episodes: Episodes,
    encoded: Floats,
    study: Study,
    controllers: Mapping[str, Controller],
    rng: np.random.Generator,
    input_prior: bool = True,
) -> FoundActions:
    """Labels are not needed. Where there are some they are kept, and give the input prior."""
    names = tuple(controllers)
    detector = sampled_detector(episodes, encoded, study, controllers, rng, input_prior)
    motor, labels = detector.log_densities(episodes, encoded), _labels(episodes, names)[:, None]
    motor[(labels != UNLABELLED) & (labels != np.arange(len(names)))] = -np.inf
    return FoundActions(names, detector, Evidence(detector.with_prior(episodes, motor), motor))


def sampled_detector(
    episodes: Episodes,
    encoded: Floats,
    study: Study,
    controllers: Mapping[str, Controller],
    rng: np.random.Generator,
    input_prior: bool = True,
) -> SampledDetector:
    labels, known = _labels(episodes, tuple(controllers)), np.flatnonzero(np.isfinite(episodes.motors).any(1))
    if not controllers or not len(known):
        raise InputError("Controllers are found by their motors. Give one or more, and tracks or a log's outputs.")
    situation, trial = situation_of(episodes, encoded), rng.choice(known, _TRIAL_ROWS)
    usual = [np.median(drawn_motors(each, situation, trial, rng).var(0), axis=0) for each in controllers.values()]
    prior, triggers = None, usable_triggers(study.triggers)
    if input_prior and episodes.label_names:
        prior = fit_input_prior(triggers, combinations(triggers, episodes), labels, len(controllers))
    floors = scale_floors(episodes.motors, episodes.layout.spatial)
    return SampledDetector(tuple(controllers.values()), floors, np.array(usual), prior, int(rng.integers(2**32)))


def _labels(episodes: Episodes, names: tuple[str, ...]) -> Ints:
    for name in episodes.label_names:
        if name not in names:
            raise InputError(f'The labels name "{name}", for which there is no controller. {suggestion(name, names)}')
    return np.array([*map(names.index, episodes.label_names), UNLABELLED])[episodes.labels]
