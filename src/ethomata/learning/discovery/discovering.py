"""Discovery as a stage of learning: episodes in, actions with their detector and evidence out."""

import numpy as np

from ethomata.actions.features import Features
from ethomata.actions.linear import fit_mixture, log_densities
from ethomata.actions.resolution import floors_of
from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError, listing
from ethomata.learning.discovery.cutting import Cut, sticky_path
from ethomata.learning.discovery.kinship import actions_of
from ethomata.learning.discovery.polishing import polished
from ethomata.learning.discovery.sampling import Drawn, draw_sample
from ethomata.learning.discovery.search import SEEDS, search, speed_bands
from ethomata.learning.labelled import clamped
from ethomata.learning.naming import name_actions
from ethomata.learning.options import MAX_STATES
from ethomata.machine.detection import Evidence, FoundActions
from ethomata.machine.discovered import ExtendedDetector, LawDetector, extended
from ethomata.machine.paces import at_common_pace
from ethomata.machine.view import View, fit_view
from ethomata.progress import say
from ethomata.study.schema import Study
from ethomata.world.episodes import UNLABELLED, Episodes

_SAMPLE_ROWS, _CHECK_ROWS = 16_000, 6000
_ROWS_PER_FIT = 4000
# An action that is this common in the labelled frames, against the unlabelled ones, is no new one.
_AS_COMMON = 1 / 3
# Behaviour is new if every labelled action explains it worse by this many weighted nats a frame, on this many
# frames, and if it makes up less than this share of the frames that bear the likeliest label.
_UNLIKE, _FEWEST_NEW_FRAMES, _MODE_SHARE = 0.85, 30, 0.15


def discover_actions(
    episodes: Episodes,
    features: Features,
    encoded: Floats,
    view: View,
    study: Study,
    count: int | None = None,
) -> FoundActions:
    """The actions of episodes that have no labels: `count` of them, or as many as are worth telling apart."""
    if not episodes.layout.motors:
        raise InputError("With no labels, actions are found in the outputs, and there are none. Give --outputs.")
    drawn = _draw(episodes, features, encoded, view, count, _SAMPLE_ROWS)
    cut = search(drawn.sample, drawn.kinds, count, 3)
    detector = _detector(drawn, cut, actions_of(cut, count or 1))
    likelihood = detector.likelihood(episodes)
    detected = detector.steadied(likelihood, episodes.lengths)
    path = sticky_path(detected, episodes.lengths)
    order = np.argsort(-np.bincount(path, minlength=detected.shape[1]), kind="stable")
    detector, path = detector.reordered(order), np.argsort(order)[path]
    likelihood, detected = likelihood.take(order, axis=1), detected.take(order, axis=1)
    _report_shortage(len(order), count)
    paced = at_common_pace(episodes, view.pace_of_tracks(episodes))
    # A smoothed step knows the future, so it cannot stand for P(motors | senses).
    motor = _motor_evidence(paced, features, path, len(order)) if view.smoothed else likelihood
    return FoundActions(name_actions(paced, study, path, len(order)), detector, Evidence(detected, motor))


def extend_actions(
    found: FoundActions,
    episodes: Episodes,
    features: Features,
    encoded: Floats,
    study: Study,
    count: int | None = None,
) -> FoundActions:
    """The labelled actions, then those of the unlabelled frames that resemble none, or enough to make `count`."""
    known, labels = len(found.names), episodes.labels
    if count is not None and count < known:
        raise InputError(
            f"actions: {count} is fewer than the {known} that the labels name ({listing(found.names)}). "
            "Ask for more, or give --no-labels."
        )
    unlabelled = np.count_nonzero((labels == UNLABELLED) & np.isfinite(episodes.motors).any(1))
    if count == known or unlabelled < _FEWEST_NEW_FRAMES:
        _report_shortage(known, count)
        return found
    drawn = _draw(episodes, features, encoded, fit_view(episodes), count, _SAMPLE_ROWS if count else _CHECK_ROWS)
    cut = search(drawn.sample, drawn.kinds, count, 2 if count else 1)
    actions = actions_of(cut, count or 1)
    if count is None:
        actions = _without_lookalikes(cut, actions)
    if count is None and actions.max() >= known:
        evidence = _detector(drawn, cut, actions).evidence(episodes, encoded)
        actions = _without_labelled_modes(actions, sticky_path(evidence, episodes.lengths), labels, known)
    total = int(actions.max()) + 1
    _report_shortage(total, count)
    if total == known:
        return found
    laws = _detector(drawn, cut, actions)
    detected = clamped(extended(found.evidence.detected, laws.evidence(episodes, encoded)), labels)
    path = sticky_path(detected, episodes.lengths)
    names = name_actions(episodes, study, path, total, found.names)
    say(f"Found in the unlabelled frames: {'; '.join(names[known:])}.")
    motor = clamped(_motor_evidence(episodes, features, path, total), labels)
    return FoundActions(names, ExtendedDetector(found.detector, laws, known), Evidence(detected, motor))


def _draw(episodes: Episodes, features: Features, encoded: Floats, view: View, count: int | None, rows: int) -> Drawn:
    senses = encoded[:, : features.lags.count(0)]
    return draw_sample(episodes, senses, view, max(SEEDS, min(2 * (count or 0), MAX_STATES + 8)), rows)


def _detector(drawn: Drawn, cut: Cut, actions: Ints) -> LawDetector:
    best, count = polished(cut, actions), int(actions.max()) + 1
    if drawn.view.headless and not cut.sample.anchors and count > 1:
        # Fixes that are hours apart make bouts of a few steps, which the search's windows and prices pass over.
        best = max(best, polished(speed_bands(cut.sample, count), np.arange(count)), key=lambda one: one.score)
    return LawDetector(drawn.view, drawn.features, best.mixtures, cut.sample.weight, best.transitions)


def _without_lookalikes(cut: Cut, actions: Ints) -> Ints:
    """Each discovered action that resembles a labelled one becomes a mode of it."""
    anchors, shortfall, actions = cut.sample.anchors, cut.shortfalls, actions.copy()
    labelled_laws = np.flatnonzero(actions < anchors)
    unheld = sticky_path(cut.evidence, cut.sample.lengths)
    for action in range(anchors, actions.max() + 1):
        members = actions == action
        frames = cut.frames[members]
        apart = frames @ shortfall[members][:, labelled_laws] / max(frames.sum(), 1)
        nearest = actions[labelled_laws[apart.argmin()]]
        taken = members[unheld[cut.sample.labels == nearest]]
        alike = cut.sample.weight * apart.min() < _UNLIKE or taken.sum() > _MODE_SHARE * len(taken)
        if alike or frames.sum() < _FEWEST_NEW_FRAMES:
            actions[members] = nearest
    return np.unique(actions, return_inverse=True)[1]


def _without_labelled_modes(actions: Ints, path: Ints, labels: Ints, known: int) -> Ints:
    """A discovered action that is common in the labelled frames too is a mode of what they call it."""
    labelled, merged = labels != UNLABELLED, np.arange(actions.max() + 1)
    for action in merged[known:]:
        found = path == action
        called = labels[found & labelled]
        if len(called) >= _FEWEST_NEW_FRAMES and found[labelled].mean() >= _AS_COMMON * found[~labelled].mean():
            merged[action] = np.bincount(called).argmax()
    return np.unique(merged[actions], return_inverse=True)[1]


def _motor_evidence(episodes: Episodes, features: Features, path: Ints, count: int) -> Floats:
    """log P(motors | senses) of the steps as they were recorded."""
    encoded = features.of_tracks(episodes.senses, episodes.motors, episodes.lengths)
    floors, mixtures = floors_of(episodes.layout, episodes.motors), []
    for action in range(count):
        rows = np.flatnonzero(path == action)
        rows = rows[:: len(rows) // _ROWS_PER_FIT + 1]
        mixtures.append(fit_mixture(encoded[rows], episodes.motors[rows], floors, iterations=3))
    return log_densities(mixtures, encoded, episodes.motors)


def _report_shortage(found: int, count: int | None) -> None:
    if count is not None and found < count:
        say(f"{count} actions were asked for, but the frames give only {found}.")
