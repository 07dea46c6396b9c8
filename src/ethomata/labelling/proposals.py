"""Choose the stretches that are best worth a person's time."""

from typing import NamedTuple

import numpy as np

from ethomata.arrays import Bools, Floats, Ints
from ethomata.labelling.stretches import Stretch
from ethomata.world.episodes import UNLABELLED, Episodes

EXAMPLES = 2
_MOST_PROPOSALS = 120
_SHORTEST_SHARE = 1 / 3


class Proposal(NamedTuple):
    """Stretches that seem to show one action. `guess` is its name, or None for a discovered action.

    `chance` is that of the guess or, for a discovered action, its share of all frames.
    """

    stretches: tuple[Stretch, ...]
    guess: str | None
    chance: float


def longest_proposal(fps: float | None) -> int:
    """About a second, in frames."""
    return int(np.clip(round(fps or 0), 30, 120))


def stretch_of(episodes: Episodes, start: int, length: int) -> Stretch:
    track, first = episodes.tracks[start], int(episodes.frames[start])
    recording = episodes.recording_names[episodes.recordings[track]]
    return Stretch(recording, episodes.ids[track], first, first + int(length) - 1)


def typical_examples(
    episodes: Episodes, chances: Floats, longest: int, rng: np.random.Generator
) -> dict[int, Proposal]:
    """For each discovered action, the commonest first: the middles of a few long and clear bouts."""
    guesses = chances.argmax(1)
    starts, lengths = episodes.runs(np.where(_open(episodes), guesses, UNLABELLED))
    starts, lengths = starts + np.maximum(lengths - longest, 0) // 2, np.minimum(lengths, longest)
    clearness = _sums(np.where(_open(episodes), chances.max(1), 0), starts, lengths)
    shares = np.bincount(guesses) / len(guesses)
    proposals = {}
    for action in np.argsort(-shares, kind="stable").tolist():
        bouts = np.flatnonzero((guesses[starts] == action) & (clearness > 0))
        if bouts.size:
            good = bouts[clearness[bouts] >= 0.8 * np.sort(clearness[bouts])[-EXAMPLES:][0]]
            chosen = _in_turn(rng.permutation(good), episodes.tracks[starts])[:EXAMPLES]
            stretches = tuple(stretch_of(episodes, starts[bout], lengths[bout]) for bout in chosen)
            proposals[action] = Proposal(stretches, None, float(shares[action]))
    return proposals


def doubtful_bouts(episodes: Episodes, chances: Floats, longest: int) -> list[Proposal]:
    """Pieces of detected bouts, the least sure first. The actions take turns, so that rare ones are heard."""
    guesses, free = chances.argmax(1), _open(episodes)
    starts, lengths = _pieces(episodes, np.where(free, guesses, UNLABELLED), longest)
    starts, lengths = starts[free[starts]], lengths[free[starts]]
    sureness = _sums(chances.max(1), starts, lengths) / lengths
    gap_starts, gap_lengths = episodes.runs(free.astype(np.int64))
    proposals: list[Proposal] = []
    for piece in _in_turn(np.argsort(sureness, kind="stable"), guesses[starts]):
        # A flicker of a few frames cannot be judged alone, so it is shown with its surroundings.
        gap = np.searchsorted(gap_starts, starts[piece], "right") - 1
        length = min(max(lengths[piece], round(longest * _SHORTEST_SHARE)), gap_lengths[gap])
        start = starts[piece] - (length - lengths[piece]) // 2
        start = np.clip(start, gap_starts[gap], gap_starts[gap] + gap_lengths[gap] - length)
        if free[start : start + length].all():
            free[max(start - longest, 0) : start + length + longest] = False
            mean = chances[start : start + length].mean(0)
            guess = episodes.label_names[mean.argmax()]
            proposals.append(Proposal((stretch_of(episodes, start, length),), guess, float(mean.max())))
        if len(proposals) == _MOST_PROPOSALS:
            break
    return proposals


def _open(episodes: Episodes) -> Bools:
    """The rows that have no label, and that there is something to see in."""
    seen = np.isfinite(episodes.motors).any(1) if episodes.layout.motors else episodes.rows >= 0
    return seen & (episodes.labels == UNLABELLED)


def _pieces(episodes: Episodes, guesses: Ints, longest: int) -> tuple[Ints, Ints]:
    """The first row and the length of each bout, cut into equal pieces where it is too long."""
    starts, lengths = episodes.runs(guesses)
    counts = -(-lengths // longest)
    bouts = np.repeat(np.arange(len(starts)), counts)
    places = np.arange(len(bouts)) - (np.cumsum(counts) - counts)[bouts]
    firsts = starts[bouts] + places * lengths[bouts] // counts[bouts]
    return firsts, np.diff(firsts, append=len(guesses))


def _sums(values: Floats, starts: Ints, lengths: Ints) -> Floats:
    totals = np.append(0, np.cumsum(values, dtype=np.float64))
    return totals[starts + lengths] - totals[starts]


def _in_turn(ranked: Ints, groups: Ints) -> Ints:
    """The ranked items with the first of each group ahead of the second of any, and so on."""
    by_group = np.argsort(groups[ranked], kind="stable")
    grouped = groups[ranked][by_group]
    turns = np.empty(len(ranked), np.int64)
    turns[by_group] = np.arange(len(ranked)) - np.searchsorted(grouped, grouped)
    return ranked[np.argsort(turns, kind="stable")]
