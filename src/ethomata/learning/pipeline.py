"""The stages of learning, in order: features, actions, switching, controllers."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ethomata.actions.features import Features, fit_features
from ethomata.arrays import Floats, Ints
from ethomata.learning.discovery import discover_actions, extend_actions
from ethomata.learning.labelled import teach_actions
from ethomata.learning.naming import portrayed
from ethomata.learning.options import Options
from ethomata.learning.repertoire import learn_repertoire
from ethomata.learning.stages import Stages
from ethomata.learning.switching import learn_switching
from ethomata.machine.action import Action
from ethomata.machine.decoding import decode
from ethomata.machine.detection import FoundActions
from ethomata.machine.machine import Machine
from ethomata.machine.paces import at_common_pace, named_paces, paces_in_words
from ethomata.machine.switching import Switching
from ethomata.machine.training import Training, sense_ranges
from ethomata.machine.view import fit_view
from ethomata.progress import say
from ethomata.study.schema import Study
from ethomata.world.episodes import UNLABELLED, Episodes


class Learned(NamedTuple):
    """The machine, and by row of the episodes: the features, the action, and that found with its label held out."""

    machine: Machine
    encoded: Floats
    assigned: Ints
    held_out: Ints


@dataclass(frozen=True)
class _Recognised:
    """`paces` is by track, `confusion` by labelled and detected action, and `held_out` by row."""

    found: FoundActions
    paces: Floats
    confusion: Ints
    held_out: Ints


def learn_machine(episodes: Episodes, study: Study, options: Options, stages: Stages) -> Learned:
    for_actions, for_switching, for_controllers = np.random.default_rng(options.seed).spawn(3)
    features = fit_features(episodes.layout, episodes.senses, episodes.motors, episodes.lengths)
    encoded = features.of_tracks(episodes.senses, episodes.motors, episodes.lengths)
    known = stages.run(
        "finding the actions",
        _Recognised,
        partial(_recognise, episodes, features, encoded, study, options, for_actions),
    )
    found, paces = known.found, known.paces
    switching = stages.run(
        "finding the rules",
        Switching,
        partial(
            learn_switching,
            episodes,
            found,
            study,
            for_switching,
            states=options.states,
            table=options.table,
            search=options.search,
        ),
    )
    assigned = decode(switching, found.names, episodes, found.evidence.detected).actions
    if (paces != 1).any():
        episodes = at_common_pace(episodes, paces)
        encoded = features.of_tracks(episodes.senses, episodes.motors, episodes.lengths)
    actions = stages.run(
        "learning the controllers",
        tuple[Action, ...],
        partial(learn_repertoire, episodes, features, encoded, found.names, assigned, for_controllers),
    )
    actions = portrayed(actions, episodes, study, assigned)
    training = Training(
        seed=options.seed,
        labelled_frames=int(np.count_nonzero(episodes.labels != UNLABELLED)),
        ranges=sense_ranges(episodes),
        held_out={
            name: dict(zip(episodes.label_names, counts, strict=True))
            for name, counts in zip(episodes.label_names, known.confusion.tolist(), strict=True)
        },
        paces=named_paces(episodes, paces),
    )
    if training.paces:
        say(paces_in_words(training.paces))
    machine = Machine(study, episodes.layout, features, actions, switching, found.detector, training)
    return Learned(machine, encoded, assigned, known.held_out)


def _recognise(
    episodes: Episodes, features: Features, encoded: Floats, study: Study, options: Options, rng: np.random.Generator
) -> _Recognised:
    if episodes.label_names:
        found, confusion, held_out = teach_actions(episodes, features, encoded, study, rng, options.input_prior)
        found = extend_actions(found, episodes, features, encoded, study, options.actions)
        return _Recognised(found, np.ones(len(episodes.lengths)), confusion, held_out)
    view = fit_view(episodes)
    found = discover_actions(episodes, features, encoded, view, study, options.actions)
    return _Recognised(
        found, view.pace_of_tracks(episodes), np.zeros((0, 0), np.int64), np.full(len(episodes), UNLABELLED)
    )
