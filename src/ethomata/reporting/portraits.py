"""What each action looks like: its share of time, its bouts, a sample of them, and the best examples."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.machine.action import Action
from ethomata.reporting.clips import Clip, Watched, clip_around
from ethomata.reporting.packing import packed
from ethomata.world.episodes import Episodes

_EXAMPLES, _MOST_SKETCHES, _SKETCH_FRAMES = 3, 24, 100
# All of the actions share these.
_ALL_ROOM, _ALL_SKETCHES = 100_000, 360
# An example shows some frames before and after its bout, and only the start of a long one.
_LEAD, _LONGEST_EXAMPLE = 20, 260


@dataclass(frozen=True)
class Example:
    merit: float
    start: int
    frames: int
    clip: Clip


class Portrait:
    """Of one of a number of `actions`. `add` each recording; what is kept does not grow with them."""

    def __init__(self, action: Action, actions: int, channels: list[int], rng: np.random.Generator) -> None:
        self._action, self._channels, self._rng = action, channels, rng
        self._room = _ALL_ROOM // (_EXAMPLES * actions)
        self._most_sketches = min(_MOST_SKETCHES, _ALL_SKETCHES // actions + 1)
        self._lengths: Counter[int] = Counter()
        self._sketches: list[tuple[float, Floats]] = []
        self.examples: list[Example] = []

    def add(self, watched: Watched, starts: Ints, lengths: Ints) -> None:
        """`starts` and `lengths` are the rows of this action's bouts."""
        self._lengths.update(lengths.tolist())
        episodes, luck = watched.behaviour.episodes, self._rng.random(len(starts))
        for bout in np.argsort(luck)[: self._most_sketches]:
            rows = slice(starts[bout], starts[bout] + min(lengths[bout], _SKETCH_FRAMES))
            self._sketches.append((luck[bout], self._sketch(episodes, rows)))
        self._sketches = sorted(self._sketches, key=lambda sketch: sketch[0])[: self._most_sketches]
        seen = watched.visible[starts]
        if seen.any():
            self._add_examples(watched, starts[seen], lengths[seen])

    def summary(self) -> dict[str, Any]:
        """`lengths` is the outer quartiles of the bouts' lengths. A sketch is (2 or channels, frames)."""
        lengths, counts = list(self._lengths), list(self._lengths.values())
        quartiles = np.quantile(lengths, [0.25, 0.75], weights=counts, method="inverted_cdf") if counts else np.zeros(0)
        return {
            "frames": int(np.dot(lengths, counts)),
            "bouts": sum(counts),
            "lengths": list(map(int, quartiles)),
            "sketches": [[packed(line, 1) for line in sketch] for _, sketch in self._sketches],
        }

    def _sketch(self, episodes: Episodes, rows: slice) -> Floats:
        """A log's channels; or the path as the agent would draw it, starting at 0 and facing +x."""
        if not episodes.layout.spatial:
            return np.hstack([episodes.senses[rows], episodes.motors[rows]]).T[self._channels]
        forward, sideways, turn = np.nan_to_num(episodes.motors[rows]).T
        path = np.cumsum(np.append(0, (forward + 1j * sideways) * np.exp(1j * np.cumsum(turn))))
        return np.array([path.real, path.imag])

    def _add_examples(self, watched: Watched, starts: Ints, lengths: Ints) -> None:
        """A good example is sure, fully seen, and as long as the bout around a typical frame."""
        episodes = watched.behaviour.episodes
        totals = np.cumsum(np.append(0, watched.probability * watched.visible))
        typical = np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf")
        merits = (totals[starts + lengths] - totals[starts]) / lengths - 0.1 * abs(np.log(lengths / typical))
        frames, agents = episodes.frames[starts], np.array(episodes.ids)[episodes.tracks[starts]]
        for bout in self._action.examples:
            if bout.recording == watched.recording.name:
                middle = (bout.start_frame + bout.end_frame) // 2
                merits += (agents == bout.id) & (frames <= middle) & (middle < frames + lengths)
        for best in np.argsort(-merits, kind="stable")[:_EXAMPLES]:
            if len(self.examples) == _EXAMPLES and merits[best] <= self.examples[-1].merit:
                break
            start, length = int(frames[best]), int(lengths[best])
            shown = range(start - _LEAD, start + min(length, _LONGEST_EXAMPLE) + _LEAD)
            clip = clip_around(watched, starts[best], shown, self._room, self._channels)
            examples = [*self.examples, Example(merits[best], start, length, clip)]
            self.examples = sorted(examples, key=lambda example: -example.merit)[:_EXAMPLES]
