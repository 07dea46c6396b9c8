"""Learn over controllers that are given. As in the published method, they are detected by running them."""

from collections.abc import Mapping

import numpy as np

from ethomata.actions.controller import Controller
from ethomata.actions.features import fit_features
from ethomata.actions.functions import FunctionController, Law
from ethomata.actions.linear import scale_floors
from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError, suggestion
from ethomata.learning.handling import handling_rates
from ethomata.learning.labelled import clamped
from ethomata.learning.options import Options
from ethomata.learning.switching import learn_switching
from ethomata.machine.action import Action
from ethomata.machine.decoding import decode
from ethomata.machine.detection import Evidence, FoundActions
from ethomata.machine.input_prior import combinations, fit_input_prior, usable_triggers
from ethomata.machine.machine import Machine
from ethomata.machine.sampled import SampledDetector, drawn_motors, situation_of
from ethomata.machine.training import Training, sense_ranges
from ethomata.study.schema import Study
from ethomata.world.episodes import UNLABELLED, Episodes

_TRIAL_ROWS = 2000
_MEDIAN_SQUARE = 0.455  # of a standard normal variable


def machine_from_controllers(episodes: Episodes, study: Study, laws: Mapping[str, Law], options: Options) -> Machine:
    """A machine whose actions are these Python functions, unchanged. Only its switching is learned."""
    if not (isinstance(laws, Mapping) and all(map(callable, laws.values()))):
        raise InputError('controllers: give a function for the name of each action, as in {"flee": flee}.')
    if options.actions not in (None, len(laws)):
        raise InputError(f"actions: there are {len(laws)} controllers, and each is an action. Leave it out.")
    layout, (for_actions, for_switching) = episodes.layout, np.random.default_rng(options.seed).spawn(2)
    motors = tuple(column.name for column in layout.motors)
    controllers = {name: FunctionController(name, law, motors) for name, law in laws.items()}
    features = fit_features(layout, episodes.senses, episodes.motors, episodes.lengths)
    encoded = features.of_tracks(episodes.senses, episodes.motors, episodes.lengths)
    found = actions_from_controllers(episodes, encoded, study, controllers, for_actions, options.input_prior)
    switching = learn_switching(
        episodes, found, study, for_switching, states=options.states, table=options.table, search=options.search
    )
    assigned = decode(switching, found.names, episodes, found.evidence.detected).actions
    rates = handling_rates(episodes, assigned, len(laws)).tolist() if layout.spatial else [()] * len(laws)
    actions = tuple(Action(name, one, *rate) for (name, one), rate in zip(controllers.items(), rates, strict=True))
    labelled = int(np.count_nonzero(episodes.labels != UNLABELLED))
    training = Training(seed=options.seed, labelled_frames=labelled, ranges=sense_ranges(episodes))
    return Machine(study, layout, features, actions, switching, found.detector, training)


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
    motor = clamped(detector.log_densities(episodes, encoded), _labels(episodes, names))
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
    drawn = np.array([drawn_motors(each, situation, trial, rng) for each in controllers.values()])
    prior, triggers = None, usable_triggers(study.triggers)
    if input_prior and episodes.label_names:
        prior = fit_input_prior(triggers, combinations(triggers, episodes), labels, len(controllers))
    floors = _widened(scale_floors(episodes.motors, episodes.layout.spatial), drawn, episodes.motors[trial])
    usual = np.median(drawn.var(1), axis=1)
    return SampledDetector(tuple(controllers.values()), floors, usual, prior, int(rng.integers(2**32)))


def _widened(floors: Floats, drawn: Floats, motors: Floats) -> Floats:
    """Add the noise that the recorded motors have and the controllers lack. `drawn` is (actions, draws, rows, motors).

    Without it a controller that draws nothing at random would be sure of the nearest action at every frame.
    """
    misses = np.nan_to_num(drawn.mean(1) - motors) ** 2
    nearest = (misses / (misses.mean((0, 1)) + floors**2 + 1e-300)).sum(2).argmin(0), np.arange(len(motors))
    lacking = np.median(misses[nearest], axis=0) / _MEDIAN_SQUARE - np.median(drawn.var(1)[nearest], axis=0)
    return np.where(floors > 0, np.sqrt(floors**2 + lacking.clip(0)), 0)


def _labels(episodes: Episodes, names: tuple[str, ...]) -> Ints:
    for name in episodes.label_names:
        if name not in names:
            raise InputError(f'The labels name "{name}", for which there is no controller. {suggestion(name, names)}')
    return np.array([*map(names.index, episodes.label_names), UNLABELLED])[episodes.labels]
