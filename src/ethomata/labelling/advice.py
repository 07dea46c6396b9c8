"""What the labels suggest: the likely actions, how well they are told apart, and what to label next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from ethomata import iohmm
from ethomata.actions.features import Features, fit_features
from ethomata.arrays import Floats, Ints
from ethomata.errors import InputError
from ethomata.labelling.bout_rows import COLUMNS
from ethomata.labelling.proposals import (
    Proposal,
    doubtful_bouts,
    longest_proposal,
    stretch_of,
    typical_examples,
)
from ethomata.learning.discovery import discover_actions
from ethomata.learning.labelled import teach_actions
from ethomata.learning.options import MAX_STATES
from ethomata.machine.detection import FoundActions
from ethomata.machine.input_prior import combinations, usable_triggers
from ethomata.machine.view import fit_view
from ethomata.recordings.recording import Recording
from ethomata.study.schema import Study
from ethomata.world.conforming import conformed, widened
from ethomata.world.episodes import UNLABELLED, Episodes, joined, rows_of_stretches
from ethomata.world.observing import observe

MOST_ROWS = 150_000
_BLOCK = 3000


@dataclass(frozen=True)
class Advice:
    """`guesses` is a table of bouts. `held_out` has each action's frames found again, and those tried."""

    proposals: tuple[Proposal, ...] = ()
    guesses: pl.DataFrame = field(default_factory=COLUMNS.to_frame)
    held_out: Mapping[str, tuple[int, int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Discovered:
    """The examples of each discovered action, and the action of each of these `rows` of the episodes."""

    examples: Mapping[int, Proposal] = field(default_factory=dict)
    rows: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    actions: Ints = field(default_factory=lambda: np.zeros(0, np.int64))


class Material:
    """Labelled recordings, as they are learned from. Of long ones, a sample keeps the answers quick."""

    def __init__(self, recordings: Sequence[Recording], study: Study, rng: np.random.Generator) -> None:
        parts = [observe(recording, study) for recording in recordings]
        layout = parts[0].layout
        for recording, part in zip(recordings, parts, strict=True):
            layout = widened(layout, part.layout, recording.source)
        whole = joined([conformed(part, layout) for part in parts])
        starts, lengths = _sample(whole, rng)
        self._labels, self._rows = whole.labels, rows_of_stretches(starts, lengths)
        self._episodes = whole.stretches(starts, lengths)
        self._study, self._rng = study, rng
        self._longest = longest_proposal(recordings[0].fps)

    def discover(self) -> Discovered:
        """As if there were no labels. A log without outputs has nothing in which to discover actions."""
        episodes = replace(self._episodes, labels=np.full(len(self._rows), UNLABELLED), label_names=())
        if not episodes.layout.motors:
            return Discovered()
        found = discover_actions(episodes, *self._features(), fit_view(episodes), self._study)
        chances = self._smoothed(found)
        examples = typical_examples(self._episodes, chances, self._longest, self._rng)
        return Discovered(examples, self._rows, chances.argmax(1))

    def unnamed(self, discovered: Discovered) -> tuple[Proposal, ...]:
        """The discovered actions of which next to nothing is labelled."""
        named = discovered.actions[self._labels[discovered.rows] != UNLABELLED]
        return tuple(
            proposal
            for action, proposal in discovered.examples.items()
            if np.count_nonzero(named == action) < self._longest
        )

    def relearn(self) -> Advice:
        episodes, names = self._episodes, self._episodes.label_names
        if len(names) < 2:
            return Advice()
        if len(names) > MAX_STATES:
            raise InputError(f"At most {MAX_STATES} actions can be learned. Merge some by renaming them.")
        found, confusion, _ = teach_actions(episodes, *self._features(), self._study, self._rng)
        chances = self._smoothed(found)
        guesses = chances.argmax(1)
        bouts = [
            (*stretch_of(episodes, start, length), names[guesses[start]])
            for start, length in zip(*episodes.runs(guesses), strict=True)
        ]
        scores = zip(names, confusion.diagonal().tolist(), confusion.sum(1).tolist(), strict=True)
        return Advice(
            tuple(doubtful_bouts(episodes, chances, self._longest)),
            pl.DataFrame(bouts, COLUMNS, orient="row"),
            {name: (right, tried) for name, right, tried in scores if tried},
        )

    def _features(self) -> tuple[Features, Floats]:
        episodes = self._episodes
        features = fit_features(episodes.layout, episodes.senses, episodes.motors, episodes.lengths)
        return features, features.of_tracks(episodes.senses, episodes.motors, episodes.lengths)

    def _smoothed(self, found: FoundActions) -> Floats:
        """The chance of each action at each row, under one state per action and the study's triggers."""
        evidence, lengths = found.evidence.detected, self._episodes.lengths
        answers = combinations(usable_triggers(self._study.triggers), self._episodes)
        symbols = np.unique(answers, return_inverse=True)[1]
        fit = iohmm.fit(evidence, symbols, lengths=lengths, fix_mixing=True, max_iterations=10)
        return iohmm.posteriors(fit.parameters, evidence, symbols, lengths).actions


def _sample(episodes: Episodes, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """First rows and lengths: up to MOST_ROWS of blocks that have labels, and as many of blocks with none."""
    if len(episodes) <= MOST_ROWS:
        return episodes.starts, episodes.lengths
    starts, lengths = episodes.runs(np.arange(len(episodes)) // _BLOCK)
    touched = np.maximum.reduceat(episodes.labels, starts) != UNLABELLED
    order = rng.permutation(len(starts))
    blocks = [order[touched[order] == kind] for kind in (True, False)]
    chosen = [some[np.cumsum(lengths[some]) <= MOST_ROWS] for some in blocks]
    # No action may go missing, however rare.
    labels, first_rows = np.unique(episodes.labels, return_index=True)
    chosen.append(np.searchsorted(starts, first_rows[labels != UNLABELLED], "right") - 1)
    kept = np.unique(np.concatenate(chosen))
    return starts[kept], lengths[kept]
