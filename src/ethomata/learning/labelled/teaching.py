"""Learn to detect the labelled actions, and let the unlabelled frames refine that."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ethomata import iohmm
from ethomata.actions.features import Features
from ethomata.actions.forest import Forest, Signals
from ethomata.actions.linear import LinearMixture, log_densities, scale_floors
from ethomata.arrays import Bools, Floats, Ints
from ethomata.errors import InputError, listing
from ethomata.learning.labelled.blending import Opinions, choose_blend
from ethomata.learning.labelled.folds import FOLDS, across_gaps, assign_folds, rows_to_judge
from ethomata.learning.labelled.judges import fit_mixtures, grow_forest
from ethomata.machine.blended import BlendedDetector, Channels, log_votes
from ethomata.machine.channels import body_channels, scale_of, seen_rows, sensed_features
from ethomata.machine.detection import Evidence, FoundActions
from ethomata.machine.input_prior import InputPrior, combinations, fit_input_prior, usable_triggers
from ethomata.progress import say, steps
from ethomata.study.schema import Study
from ethomata.world.episodes import UNLABELLED, Episodes

_TREES, _TREES_PER_FOLD = 64, 24
_SELF_TRAINING_ROUNDS = 2
_ENOUGH_BOUTS = 15
_SURE = 0.9
_TOLERATED_LOSS = 0.01
# The share of the forest's tries that go to senses, once every action has enough bouts. From fewer, senses
# would tell where an action happened to be seen rather than what it is.
_SENSE_SHARE = 0.25


class Taught(NamedTuple):
    """`held_out` is each row's action as detected without its bout's labels, or UNLABELLED where none was tried.

    `confusion` counts those rows by (labelled as, detected as).
    """

    found: FoundActions
    confusion: Ints
    held_out: Ints


@dataclass(frozen=True)
class _Lessons:
    """The episodes in the forms that each kind of evidence learns from."""

    episodes: Episodes
    seen: Bools
    features: Floats
    floors: Floats
    signals: Signals
    odds: Floats
    triggers: dict[str, str]
    combined: Ints
    rng: np.random.Generator

    def learn(self, labels: Ints, trees: int) -> tuple[list[LinearMixture], Forest, InputPrior]:
        labels, actions = np.where(self.seen, labels, UNLABELLED), len(self.episodes.label_names)
        return (
            fit_mixtures(self.features, self.episodes.motors, self.floors, labels, actions, self.rng),
            grow_forest(self.signals, self.odds, labels, actions, trees, self.rng),
            fit_input_prior(self.triggers, self.combined, labels, actions),
        )

    def opinions(self, mixtures: list[LinearMixture], forest: Forest, prior: InputPrior, rows: Ints) -> Opinions:
        motors = log_densities(mixtures, self.features[rows], self.episodes.motors[rows])
        votes = log_votes(forest, self.signals, rows) * self.seen[rows, None]
        return Opinions(motors, votes, prior.table[self.combined[rows]])


def clamped(evidence: Floats, labels: Ints) -> Floats:
    """The evidence with -inf for each action that a row's label rules out."""
    ruled_out = (labels[:, None] != UNLABELLED) & (labels[:, None] != np.arange(evidence.shape[1]))
    return np.where(ruled_out, np.float32(-np.inf), evidence)


def teach_actions(
    episodes: Episodes,
    features: Features,
    encoded: Floats,
    study: Study,
    rng: np.random.Generator,
    input_prior: bool = True,
) -> Taught:
    labels, actions = episodes.labels, len(episodes.label_names)
    seen = seen_rows(episodes)
    _check_seen(episodes, seen)
    unbroken = across_gaps(episodes, seen)
    bouts = unbroken[episodes.runs(unbroken)[0]]
    few = bool(np.bincount(bouts[bouts != UNLABELLED], minlength=actions).min() < _ENOUGH_BOUTS)
    channels = _channels(episodes, features, few)
    counts = np.array([len(channels.spreads), len(channels.features)])
    odds = np.repeat([1 - _SENSE_SHARE, _SENSE_SHARE] / counts.clip(1), counts)
    triggers = usable_triggers(study.triggers)
    floors = scale_floors(episodes.motors, episodes.layout.spatial)
    signals = channels.signals(channels.body(episodes), encoded, episodes.lengths)
    lessons = _Lessons(episodes, seen, encoded, floors, signals, odds, triggers, combinations(triggers, episodes), rng)

    folds = assign_folds(episodes, seen)
    judged = rows_to_judge(episodes, folds, rng)
    held_out = np.zeros((3, len(judged), actions), np.float32)
    for fold in steps(range(FOLDS), "Learning the actions"):
        if (inside := folds[judged] == fold).any():
            judges = lessons.learn(np.where(folds == fold, UNLABELLED, labels), _TREES_PER_FOLD)
            held_out[:, inside] = lessons.opinions(*judges, judged[inside])
    blend, detected = choose_blend(Opinions(*held_out), labels[judged], input_prior)
    confusion = np.bincount(labels[judged] * actions + detected, minlength=actions**2).reshape(actions, actions)
    by_row = np.full(len(labels), UNLABELLED)
    by_row[judged] = detected

    mixtures, forest, prior = lessons.learn(labels, _TREES)
    detector = BlendedDetector(tuple(mixtures), channels, forest, prior, blend)
    opinions = lessons.opinions(mixtures, forest, prior, np.arange(len(labels)))
    if few and actions > 1 and np.mean(labels[seen] == UNLABELLED) > 0.5:
        detector, opinions = _self_trained(detector, opinions, lessons)
    evidence = Evidence(clamped(opinions.blended(blend), labels), clamped(opinions.motors, labels))
    return Taught(FoundActions(episodes.label_names, detector, evidence), confusion, by_row)


def _check_seen(episodes: Episodes, seen: Bools) -> None:
    shown = set(np.unique(episodes.labels[seen]).tolist())
    unseen = [f'"{name}"' for action, name in enumerate(episodes.label_names) if action not in shown]
    if len(unseen) == len(episodes.label_names):
        raise InputError(
            "Every label is on a frame where its agent was lost or made no step, so nothing can be learned from "
            "them. Check the labels' frames and ids, or use --no-labels."
        )
    if unseen:
        say(f"Labelled only where the agent was lost or made no step, so hardly detectable: {listing(unseen)}.")


def _channels(episodes: Episodes, features: Features, few: bool) -> Channels:
    """From `few` bouts the senses are read only if the body shows nothing."""
    means, spreads = np.array(list(map(scale_of, body_channels(episodes)))).reshape(-1, 2).T.copy()
    sensed, moves = sensed_features(features), np.isfinite(spreads).any()
    if not moves and not len(sensed):
        raise InputError("No input or output ever changes, so nothing tells the actions apart. Check the columns.")
    return Channels(means, spreads, sensed[:0] if few and moves else sensed)


def _self_trained(detector: BlendedDetector, opinions: Opinions, lessons: _Lessons) -> tuple[BlendedDetector, Opinions]:
    """Relearn from the frames detected with confidence, for as long as the labels are still recovered.

    The labels are a small part of what each round learns from, so drift shows on them. The input prior has no
    say: from a few bouts it would rule out every situation that they happen not to show.
    """
    labels, lengths = lessons.episodes.labels, lessons.episodes.lengths
    every, labelled = np.arange(len(labels)), (labels != UNLABELLED) & lessons.seen
    weights = 1 / np.bincount(labels[labelled])[labels[labelled]]
    symbols = np.unique(lessons.combined, return_inverse=True)[1]

    def detect(said: Opinions) -> tuple[Ints, float]:
        evidence = said.blended(replace(detector.blend, inputs=0.0))
        fit = iohmm.fit(evidence, symbols, lengths=lengths, fix_mixing=True, proposals=0, max_iterations=8)
        chances = iohmm.posteriors(fit.parameters, evidence, symbols, lengths).actions
        guesses = chances.argmax(1)
        recall = float(np.average(guesses[labelled] == labels[labelled], weights=weights))
        return np.where(labelled, labels, np.where(chances.max(1) > _SURE, guesses, UNLABELLED)), recall

    guessed, best_recall = detect(opinions)
    for _ in steps(range(_SELF_TRAINING_ROUNDS), "Refining them on unlabelled frames"):
        mixtures, forest, prior = lessons.learn(guessed, _TREES)
        refined = lessons.opinions(mixtures, forest, prior, every)
        guessed, recall = detect(refined)
        if recall < best_recall - _TOLERATED_LOSS:
            break
        detector, opinions = replace(detector, mixtures=tuple(mixtures), forest=forest, prior=prior), refined
    return detector, opinions
