"""What rules on time in state need besides likelihood, for running agents to have lifelike bouts."""

import math

import numpy as np

from ethomata.arrays import Floats
from ethomata.learning.switching.history import Cases
from ethomata.learning.switching.questions import Conditions, Question
from ethomata.learning.switching.thresholds import cuts_of, moved

FEW = 0.2  # of a state's exits
_MANY_BOUTS, _NEAR_MISS, _MEDIAN_ERROR = 40, 0.75, 0.12


def few_and_regular(cases: Cases) -> bool:
    """Whether the bouts are too few to pay for a search, yet more alike in length than geometric ones.

    For those, ln(mean) - mean(ln) tends to Euler's constant, with a standard error of 0.8 / sqrt(bouts).
    """
    lengths = _lengths(cases) - 0.5
    if not 0 < len(lengths) < _MANY_BOUTS:
        return False
    spread = np.log(lengths.mean()) - np.log(lengths).mean()
    return bool(spread < np.euler_gamma - 1.5 / math.sqrt(len(lengths)))


def fit_to_run(cases: Cases, fixed: Conditions, conditions: Conditions) -> Conditions:
    limits = [cut for cut in cuts_of(conditions) if cut.timed and (cut,) in conditions]
    if limits and not cases.history.setting.episodes.layout.spatial:
        return _from_the_shortest(cases, fixed, conditions, limits[0])
    if limits and not fixed and len(limits) == len(conditions):
        return _through_the_median(cases, limits)
    return conditions


def _lengths(cases: Cases) -> Floats:
    return cases.history.ages[cases.rows[cases.leaves]]


def _from_the_shortest(cases: Cases, fixed: Conditions, conditions: Conditions, first: Question) -> Conditions:
    """Lower the first limit to take in the few bouts that just missed it.

    Left to chance, those would let a running agent cut a step of a plan short at any moment.
    """
    strays = _lengths(cases)[cases.ranks((*fixed, *conditions))[cases.leaves] == len(fixed) + len(conditions)]
    near = strays[strays > _NEAR_MISS * first.value]
    if not len(near) or len(strays) > FEW * cases.exits + 1:
        return conditions
    return moved(conditions, first, float(near.min()) - 0.5)


def _through_the_median(cases: Cases, limits: list[Question]) -> Conditions:
    """Add a limit at the median bout, if these alone would miss it."""
    lengths, edges = _lengths(cases), [limit.value for limit in limits]
    steps = np.searchsorted(edges, cases.values(limits[0]))
    rates = np.bincount(steps, cases.leaves) / np.maximum(np.bincount(steps), 1)
    lasting = np.cumprod(1 - rates[np.searchsorted(edges, np.arange(1, lengths.max() + 1))])
    median = math.ceil(np.median(lengths))
    if abs((np.count_nonzero(lasting > 0.5) + 1) / median - 1) > _MEDIAN_ERROR + 1 / median:
        limits = [*limits, Question("cut", limits[0].subject, value=median - 0.5)]
    return tuple((limit,) for limit in sorted(set(limits), reverse=True))
