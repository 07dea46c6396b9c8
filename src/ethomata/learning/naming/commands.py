"""Words for what the outputs of a log do."""

from typing import NamedTuple

import numpy as np

from ethomata.actions.columns import Column
from ethomata.actions.resolution import spread_of
from ethomata.actions.stretches import correlation, trend
from ethomata.arrays import Floats
from ethomata.learning.naming.sketch import Bouts, Sketch, known, rounded
from ethomata.world.episodes import Episodes

_NAMED, _DESCRIBED = 2, 6


class _Remark(NamedTuple):
    """`salience` is 0 for an output at rest."""

    salience: float
    column: str
    word: str
    phrase: str


def sketch_commands(episodes: Episodes, bouts: list[Bouts]) -> list[Sketch]:
    whole = [known(column) for column in episodes.motors.T]
    live = [index for index, values in enumerate(whole) if np.ptp(values)]
    return [_sketch([_remark(episodes, index, whole[index], own) for index in live]) for own in bouts]


def _sketch(remarks: list[_Remark]) -> Sketch:
    salient = sorted((one for one in remarks if one.salience), key=lambda one: -round(one.salience, 1))
    if not salient:
        return Sketch(["still"], [], "Keeps every output at rest")
    named = [one for one in remarks if one in salient[:_NAMED]]
    words = [f"{one.column} {one.word}" for one in named]
    if len(named) == 2 and named[0].word == named[1].word:
        words = [f"{named[0].column} and {words[1]}"]
    details = [f"{one.column} {one.word}" for one in salient[_NAMED:]]
    return Sketch(
        words,
        details,
        "; ".join(f"{one.column} {one.phrase}" for one in remarks if one in salient[:_DESCRIBED]),
    )


def _remark(episodes: Episodes, index: int, whole: Floats, bouts: Bouts) -> _Remark:
    column, values = episodes.layout.motors[index], episodes.motors[bouts.rows, index]
    seen = known(values)
    if column.levels or np.isin(whole, (0, 1)).all():
        return _setting(column, seen)
    name, level, spread = column.name, float(np.median(seen)), spread_of(whole)
    # A servo's 1480 and 1520 need more digits than a wheel's 0.3 and 0.7.
    digits = 2 + int(np.log10(max(abs(level) / spread, 1)))
    rest = 0.0 if whole.min() <= 0 <= whole.max() else float(np.median(whole))
    offset, activity = (
        abs(level - rest) / spread,
        float(np.subtract(*np.quantile(seen, [0.84, 0.16]))) / 2 / spread,
    )
    if np.mean(seen == level) > 0.8:
        return _Remark(offset, name, rounded(level, digits), f"holds {rounded(level, digits + 1)}")
    firsts = np.cumsum(bouts.lengths) - bouts.lengths
    links = [correlation(sense, values) for sense in episodes.senses[bouts.rows].T]
    if abs(slope := trend(values, bouts.lengths)) > 0.6:
        word = "rising" if slope > 0 else "falling"
        start, end = (
            rounded(float(np.median(known(values[rows]))), digits) for rows in (firsts, firsts + bouts.lengths - 1)
        )
        return _Remark(offset + 2 * activity, name, word, f"goes from {start} to {end}")
    if links and abs(link := max(links, key=abs)) > 0.6:
        sense = episodes.layout.senses[links.index(link)].name
        phrase = f"moves {'with' if link > 0 else 'against'} {sense} (correlation {link:.2f})"
        return _Remark(offset + 2 * activity, name, f"following {sense}", phrase)
    phrase = f"varies about {rounded(level, digits)} (sd {rounded(float(seen.std()))})"
    if activity > offset:
        return _Remark(activity * (activity > 0.2), name, "varying", phrase)
    return _Remark(offset * (offset > 0.2), name, f"near {rounded(level, digits)}", phrase)


def _setting(column: Column, seen: Floats) -> _Remark:
    counts = np.bincount(seen.astype(np.int64))
    usual, share = int(counts.argmax()), counts.max() / counts.sum()
    word = (column.levels or ("off", "on"))[usual]
    if share < 0.8:
        return _Remark(2.0, column.name, "switching", f"switches, and is {word} for {share:.0%} of the time")
    return _Remark(10.0 * bool(column.levels or usual), column.name, word, f"is {word}")
