"""Mark as missing the positions that a tracker got wrong, or give them back to their agent.

Nothing is filled in or smoothed. A step is long against the recording's own brisk steps, so no rule depends on the
unit of length.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ethomata.arrays import Bools, Floats, Ints
from ethomata.recordings.drafts import Draft
from ethomata.study.reading_keys import Cleaning

LONG_STEP = 5.0
# Between fixes that are minutes apart, an animal really can go far and come back.
LONG_STEP_BETWEEN_FIXES = 100.0
LONGEST_JUMP = 10
_NEAR = 1 / 3
_SWAP_LAG = 3
_SAMPLE = 10_000
_BLOCK = 2**15


@dataclass(frozen=True)
class _Walk:
    """A table sorted by id and frame, as arrays."""

    ids: Ints
    frames: Ints
    x: Floats
    y: Floats

    @classmethod
    def of(cls, table: pl.DataFrame) -> "_Walk":
        return cls(*(table[name].to_physical().to_numpy() for name in ("id", "frame", "x", "y")))

    def apart(self, these: Ints, those: Ints) -> Floats:
        return np.hypot(self.x[these] - self.x[those], self.y[these] - self.y[those])

    def last_seen(self, rows: Ints) -> Ints:
        """The agent's latest sighting in the few frames before each row, or else the row itself."""
        found = np.maximum(rows - 1, 0)
        for _ in range(LONGEST_JUMP):
            lost = np.isnan(self.x[found]) & (found > 0)
            if not lost.any():
                break
            found -= lost
        return np.where(self.soon_after(found, rows) & ~np.isnan(self.x[found]), found, rows)

    def soon_after(self, earlier: Ints, later: Ints) -> Bools:
        return (self.ids[earlier] == self.ids[later]) & (self.frames[later] - self.frames[earlier] <= LONGEST_JUMP)

    def step_into(self, rows: Ints) -> Floats:
        """Per frame, since the last sighting."""
        before = self.last_seen(rows)
        return self.apart(rows, before) / np.maximum(self.frames[rows] - self.frames[before], 1)

    def brisk_step(self) -> float:
        """The step that nine in ten moves stay under. Infinite if there are too few to tell."""
        rows = np.arange(1, len(self.x), max(1, len(self.x) // _SAMPLE) | 1)
        rows = rows[self.soon_after(rows - 1, rows)]
        steps = self.apart(rows, rows - 1) / (self.frames[rows] - self.frames[rows - 1])
        steps = steps[steps > 0]
        return float(np.quantile(steps, 0.9)) if len(steps) >= 20 else np.inf

    def long_steps(self, limit: float) -> Ints:
        """The rows that are reached by a step of more than `limit` a frame."""
        found = [np.empty(0, np.int64)]
        for start in range(1, len(self.x), _BLOCK):
            x, y = self.x[start - 1 : start + _BLOCK], self.y[start - 1 : start + _BLOCK]
            with np.errstate(over="ignore"):
                usual = np.diff(x) ** 2 + np.diff(y) ** 2 <= np.square(limit)
            if not usual.all():
                found.append(start + np.flatnonzero(~usual & ~np.isnan(x[1:])))
        rows = np.concatenate(found)
        return rows[self.step_into(rows) > limit]


def without_blanks(draft: Draft) -> Draft:
    """x and y are missing together, and wherever they are infinite or a tracker's 0,0 for "not found"."""
    table = draft.table
    x, y = table["x"].to_numpy(), table["y"].to_numpy()
    odd = np.flatnonzero(~(np.isfinite(x) & np.isfinite(y)))
    infinite = np.isinf(x[odd]) | np.isinf(y[odd])
    draft = draft.without(odd[infinite], "infinite_positions")
    draft = draft.without(odd[~infinite & (np.isnan(x[odd]) != np.isnan(y[odd]))], "half_positions")
    zeros = np.flatnonzero(x == 0)
    zeros = zeros[y[zeros] == 0]
    if not len(zeros) or len(zeros) == len(table):
        return draft
    blanked = draft.without(zeros, "positions_at_zero")
    return draft.without(zeros[~_walked_to(zeros, _Walk.of(blanked.table))], "positions_at_zero")


def _walked_to(zeros: Ints, walk: _Walk) -> Bools:
    """Whether each row at 0,0 is in a run that the agent reaches or leaves by an ordinary step."""
    seen = np.flatnonzero(~np.isnan(walk.x))
    if not len(seen):
        return np.zeros(len(zeros), bool)
    starts = np.r_[True, (np.diff(zeros) > 1) | (walk.ids[zeros[1:]] != walk.ids[zeros[:-1]])]
    limit, real = LONG_STEP * walk.brisk_step(), np.zeros(starts.sum(), bool)
    for ends, side in (zeros[starts], -1), (zeros[np.roll(starts, -1)], 0):
        beside = seen[np.clip(np.searchsorted(seen, ends) + side, 0, len(seen) - 1)]
        further = seen[np.clip(np.searchsorted(seen, ends) + 3 * side + 1, 0, len(seen) - 1)]
        # In a short file, the agent's own next step is the only measure.
        reach = (
            limit
            if np.isfinite(limit)
            else np.where(beside == further, np.inf, LONG_STEP * walk.apart(beside, further))
        )
        real |= (walk.ids[beside] == walk.ids[ends]) & (np.hypot(walk.x[beside], walk.y[beside]) <= reach)
    return real[np.cumsum(starts) - 1]


def without_jumps(draft: Draft, cleaning: Cleaning) -> Draft:
    """Jumps that go out and come back are missing, and so is the frame at which identities are swapped."""
    walk = _Walk.of(draft.table)
    limit = _limit(walk, draft.fps, draft.in_degrees)
    rows = walk.long_steps(limit)
    if cleaning.jumps and len(rows):
        away, jumps = _out_and_back(walk, rows)
        draft = draft.without(away, "jumps", jumps)
        walk = _Walk.of(draft.table)
        rows = rows[walk.step_into(rows) > limit]
    if cleaning.swaps and len(rows):
        swapped, partners = _swaps(walk, rows)
        draft = draft.exchanged(*_swapped_for_a_while(walk, swapped, partners), "swapped_frames")
        swapped = np.unique(swapped)
        draft = draft.without(swapped, "swaps", len(np.unique(walk.frames[swapped])))
    return draft


def brisk_step(table: pl.DataFrame) -> float:
    return _Walk.of(table).brisk_step()


def count_long_steps(table: pl.DataFrame, fps: float | None, in_degrees: bool) -> int:
    walk = _Walk.of(table)
    return len(walk.long_steps(_limit(walk, fps, in_degrees)))


def _limit(walk: _Walk, fps: float | None, in_degrees: bool) -> float:
    between_fixes = fps < 0.5 if fps else in_degrees
    return (LONG_STEP_BETWEEN_FIXES if between_fixes else LONG_STEP) * walk.brisk_step()


def _out_and_back(walk: _Walk, rows: Ints) -> tuple[Ints, int]:
    """The rows that lie between a long step and the next, where that lands near the first one's start."""
    out, back = rows[:-1], rows[1:]
    home = walk.last_seen(out)
    near = _NEAR * np.minimum(walk.apart(out, home), walk.apart(back, walk.last_seen(back)))
    returns = walk.soon_after(out, back) & (walk.apart(back, home) < near * np.sqrt(back - home - 1))
    returns &= walk.apart(out, walk.last_seen(back)) < near
    sudden = walk.step_into(home) < near
    away: list[int] = []
    jumps, landed = 0, -1
    for first, last, start, from_calm in np.column_stack([out, back, home, sudden])[returns].tolist():
        # The step back from one jump is not the start of another, and the turn of a fast run is no jump.
        if first != landed and (from_calm or start == landed):
            away += range(first, last)
            jumps, landed = jumps + 1, last
    return np.array(away, np.int64), jumps


def _swaps(walk: _Walk, rows: Ints) -> tuple[Ints, Ints]:
    """The sudden long steps that land on a spot from which another agent leaps or vanishes, and those agents."""
    before = walk.last_seen(rows)
    near = _NEAR * walk.apart(rows, before)
    sudden = walk.step_into(before) < near
    if walk.ids[0] == walk.ids[-1] or not sudden.any():
        return rows[:0], rows[:0]
    seen = ~np.isnan(walk.x)
    stays = np.r_[seen[1:] & (np.diff(walk.frames) == 1) & (walk.ids[1:] == walk.ids[:-1]), False]
    left = np.union1d(before, np.flatnonzero(seen & ~stays))
    spots = pl.DataFrame({"spot": left, "frame": walk.frames[left]})
    spots = pl.concat(spots.with_columns(pl.col("frame") + lag) for lag in range(-_SWAP_LAG, _SWAP_LAG + 1))
    leaps = pl.DataFrame({"leap": rows, "frame": walk.frames[before], "near": near}).filter(sudden)
    found = []
    for some in leaps.iter_slices(10_000):
        leap, spot, within = some.join(spots, on="frame").select("leap", "spot", "near").to_dict().values()
        landing, other = leap.to_numpy(), spot.to_numpy()
        hit = (walk.apart(landing, other) < within.to_numpy()) & (walk.ids[landing] != walk.ids[other])
        found.append(np.stack([landing[hit], walk.ids[other[hit]]]))
    landings, partners = np.unique(np.hstack(found), axis=1)
    return landings, partners


def _swapped_for_a_while(walk: _Walk, landings: Ints, partners: Ints) -> tuple[Ints, Ints]:
    """The rows between two agents' swap and their swap back, and the other agent's row for each.

    A swap that lasts may be the tracker's own correction of one that went unseen, so it is left.
    """
    spans: dict[tuple[int, int, int, int], Ints] = {}
    agents, at = walk.ids[landings], 0
    while at + 1 < len(landings):
        (first, last), agent = landings[at : at + 2], int(agents[at])
        begin, end = np.searchsorted(walk.ids, [agent, agent + 1])
        undone = agent == agents[at + 1] and partners[at] == partners[at + 1] and 2 * (last - first) < end - begin
        if undone:
            spans[agent, int(partners[at]), int(walk.frames[first]), int(walk.frames[last])] = np.arange(first, last)
        at += 1 + undone
    pairs = [np.empty((2, 0), np.int64)]
    for (agent, partner, start, stop), own in spans.items():
        other = spans.get((partner, agent, start, stop), own[:0])
        if np.array_equal(walk.frames[own], walk.frames[other]):
            pairs.append(np.stack([own, other]))
    rows, others = np.hstack(pairs)
    return rows, others
