"""`fit`: check the options, choose a start, run EM and search."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ethomata.errors import InputError
from ethomata.iohmm.checking import amount, count, increasing_ages, numbers
from ethomata.iohmm.em import EM, Fit
from ethomata.iohmm.maximisation import PSEUDO_COUNT, Update, constrain
from ethomata.iohmm.observations import Observations, observe
from ethomata.iohmm.parameters import Parameters
from ethomata.iohmm.search import discrete_search, random_start, sticky_start
from ethomata.iohmm.smoothing import Smoother

_MOST_TRANSITIONS = 20_000_000
# The nats by which the search must beat the sticky start, whose states are in the order of the actions.
_CLEAR_GAIN = 1.0


def fit(
    log_evidence: ArrayLike,
    symbols: ArrayLike | None = None,
    *,
    lengths: ArrayLike | None = None,
    states: int | None = None,
    seed: int | np.random.Generator = 0,
    search: bool | Literal["published"] = True,
    max_iterations: int = 200,
    tolerance: float = 1e-6,
    tolerance_per: Literal["frame", "track"] = "frame",
    start: Parameters | None = None,
    tying: ArrayLike | None = None,
    allowed: ArrayLike | None = None,
    pinned: ArrayLike | None = None,
    fix_mixing: bool = False,
    fix_initial: bool = False,
    ages: Iterable[int] = (),
    symbol_count: int | None = None,
    pseudo_count: float = PSEUDO_COUNT,
    proposals: int = 10,
) -> Fit:
    """Fit the model to log_evidence (frames, actions) and symbols (frames,) by EM.

    lengths: the frames in each track; by default there is one track.
    states: by default one for each action.
    search: True starts from one sticky state per action, then tries `proposals` changes to the action that a
        state runs. "published" is that search from a random start (EM+D). False is one EM from a random one.
    tolerance: EM stops when the log-likelihood per frame, or per track, changes by less. 0 never stops it.
    start: run one EM from these parameters, which also give the states, symbols and ages.
    tying: (symbols, states); for each state, symbols with the same number share a row of transitions.
    allowed, pinned: broadcast to the transitions; False forbids one, and a number other than NaN fixes it.
    fix_mixing, fix_initial: keep those of `start`; without one, one action per state and a uniform start.
    ages: the times in state at which the transitions may change; see `Parameters`.
    symbol_count: how many symbols there are, if the highest do not occur in these data.
    pseudo_count: added to the count of each self-transition, so that with no evidence a state stays.
    """
    seen = observe(log_evidence, symbols, lengths)
    ages = increasing_ages(ages)
    if search not in (True, False, "published"):
        raise InputError(f'search: is {search!r}. Pass True, False or "published".')
    if tolerance_per not in ("frame", "track"):
        raise InputError(f'tolerance_per: is {tolerance_per!r}. Pass "frame" or "track".')
    if start is None:
        states = seen.actions if states is None else count("states", states, least=1)
        blocks = _blocks(seen, states, len(ages) + 1, symbol_count, tying, allowed, pinned)
    else:
        seen.check_against(start)
        _check_start(start, states, symbol_count, ages)
        blocks, states, ages = len(start.transitions), start.states, start.ages
    constraints = constrain(blocks, states, tying, allowed, pinned)
    em = EM(
        Smoother(seen),
        Update(constraints, amount("pseudo_count", pseudo_count), fix_mixing, fix_initial),
        ages,
        count("max_iterations", max_iterations, least=0),
        amount("tolerance", tolerance) * (seen.frames if tolerance_per == "frame" else seen.tracks),
    )
    rng = seed if isinstance(seed, np.random.Generator) else np.random.default_rng(count("seed", seed, least=0))
    if start is None:
        return em.finished(_search(em, search, count("proposals", proposals, least=0), rng))
    if allowed is not None or pinned is not None:
        start = replace(start, transitions=constraints.transitions(start.transitions))
    return em.finished(em.run(start))


def _search(em: EM, search: bool | str, proposals: int, rng: np.random.Generator) -> Fit:
    fixed = em.update.fix_mixing
    if not search:
        return em.run(random_start(em, rng, sticky_start(em, rng).mixing if fixed else None))
    if search == "published" and not fixed:
        return discrete_search(em, em.run(random_start(em, rng)), proposals, rng)
    first = em.run(sticky_start(em, rng))
    if fixed or not proposals:
        return first
    found = discrete_search(em, first, proposals, rng, hasty=True)
    return found if found.log_likelihood > first.log_likelihood + max(_CLEAR_GAIN, em.least_change) else first


def _blocks(
    seen: Observations,
    states: int,
    classes: int,
    symbol_count: int | None,
    tying: ArrayLike | None,
    allowed: ArrayLike | None,
    pinned: ArrayLike | None,
) -> int:
    """The length of the transitions' first axis. A constraint may cover symbols that never occur."""
    if symbol_count is None:
        symbol_count = seen.symbol_count
        for name, table, axes in (("tying", tying, 2), ("allowed", allowed, 3), ("pinned", pinned, 3)):
            if table is not None and (array := numbers(name, table)).ndim == axes:
                symbol_count = max(symbol_count, len(array) // classes)
    blocks = count("symbol_count", symbol_count, least=seen.symbol_count) * classes
    if blocks * states**2 > _MOST_TRANSITIONS:
        raise InputError(
            f"transitions: {blocks} tables of {states} states are over the limit of {_MOST_TRANSITIONS:,} "
            "entries. Use fewer states, or number the symbols from 0 without gaps."
        )
    return blocks


def _check_start(start: Parameters, states: int | None, symbol_count: int | None, ages: tuple[int, ...]) -> None:
    for name, asked, has in (
        ("states", states, start.states),
        ("symbol_count", symbol_count, start.symbols),
        ("ages", ages or None, start.ages),
    ):
        if asked is not None and asked != has:
            raise InputError(f"{name}: is {asked}, but `start` has {has}. Leave {name} out.")
