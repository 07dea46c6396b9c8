"""Search for one state's ordered list of conditions.

A list's score is the held-out log-likelihood of the state's stays and exits, less a price for each question.
The price has a part for the search that found the question, and a part for each exit, so that on much data
a rule must still matter as well as be real.
"""

import math
from collections.abc import Iterable

import numpy as np

from ethomata.arrays import Floats, Ints
from ethomata.learning.switching.durations import FEW, few_and_regular, fit_to_run
from ethomata.learning.switching.edits import additions, edits
from ethomata.learning.switching.history import FOLDS, Cases
from ethomata.learning.switching.questions import Condition, Conditions, Question
from ethomata.learning.switching.thresholds import fit_of, proposals, tuned
from ethomata.machine.symbols import patterns

MOST_CONDITIONS = 5
_PROPOSALS = 3
# How far short an addition may fall and still have its thresholds tuned.
_TUNING_GAIN = 3.0
_PRICE_PER_EXIT = 0.04
_ALIKE, _TAIL_PRICE = 3.0, 5.0


def price(question: Question, cases: Cases) -> float:
    setting, choices = cases.history.setting, math.log(cases.exits + 1)
    if question.timed:
        searched = 0.5 if few_and_regular(cases) else 2 + choices
    elif question.kind == "given":
        searched = 3.0
    else:
        searched = 3 + math.log(2 * len(setting.probes)) + choices * (question.kind == "cut")
        searched += _beyond_the_study(cases)
    # A thing that is there makes a likelier trigger than one that is not.
    return searched + 0.5 * question.absent + _PRICE_PER_EXIT * cases.exits


def _beyond_the_study(cases: Cases) -> float:
    """Where the study gives triggers, another needs overwhelming evidence."""
    return 10 + 0.3 * cases.exits if cases.history.setting.given else 0.0


class Scores:
    """Scores of lists made of some questions. Cases that answer them all alike are counted together, once."""

    def __init__(self, cases: Cases, questions: Iterable[Question], fixed: Conditions = ()) -> None:
        asked = sorted({*(side for each in questions for side in (each, each.opposite)), *_questions(fixed)})
        answers = np.array([cases.answers(question) for question in asked], bool).reshape(-1, len(cases.rows))
        numbers, examples = patterns(answers.view(np.int8).T)
        self._width = int(cases.outcomes.max()) + 1
        cells = (numbers * FOLDS + cases.history.setting.folds[cases.rows]) * self._width + cases.outcomes
        counts = np.bincount(cells, minlength=len(examples) * FOLDS * self._width)
        self._counts = counts.reshape(len(examples), -1).astype(np.float64)
        self._answers = dict(zip(asked, answers[:, examples], strict=True))
        self._prices = {question: price(question, cases) for question in asked}
        self._pair_price = 1 + _PRICE_PER_EXIT * cases.exits + _beyond_the_study(cases) / 2
        self._step_price = 3 + _PRICE_PER_EXIT * cases.exits
        self._fixed = fixed
        self._known: dict[Conditions, float] = {}

    def counts(self, conditions: Conditions) -> Floats:
        """(ranks, folds, outcomes). The fixed conditions come first."""
        deciding = np.empty((len(self._fixed) + len(conditions) + 1, len(self._counts)))
        undecided = np.ones(len(self._counts), bool)
        for rank, condition in enumerate((*self._fixed, *conditions, ())):
            holds = undecided
            for question in condition:
                holds = holds & self._answers[question]
            deciding[rank], undecided = holds, undecided ^ holds
        return (deciding @ self._counts).reshape(-1, FOLDS, self._width)

    def __call__(self, conditions: Conditions) -> float:
        if conditions not in self._known:
            self._known[conditions] = self._score(conditions)
        return self._known[conditions]

    def _score(self, conditions: Conditions) -> float:
        counts = self.counts(conditions)
        totals = counts.sum(1)[len(self._fixed) :]
        if not (exits := totals[:-1, 1:].sum(1)).all():
            return self(tuple(each for each, count in zip(conditions, exits, strict=True) if count)) - 0.01
        prices = {question.plain: self._prices[question] for question in _questions(conditions)}
        # Once bouts are known not to be geometric, a further step in their shape is no bold claim.
        prices |= dict.fromkeys([question for question in prices if question.timed][1:], self._step_price)
        return held_out_fit(counts) - sum(prices.values()) - self._clutter(conditions, totals)

    def _clutter(self, conditions: Conditions, totals: Floats) -> float:
        """The price of a list's form, from its counts (ranks, outcomes)."""
        exits = totals[:, 1:].sum(1)
        rates = exits / np.maximum(totals.sum(1), 1)
        # A condition that acts as if it did not hold only shields later ones, as a pair would.
        shields = fit_of(totals[:-2]) + fit_of(totals[-1]) - fit_of(totals[:-2] + totals[-1]) < _ALIKE
        pairs = sum(len(each) > 1 for each in conditions) + shields.sum()
        # A time limit that ends few bouts is more often luck than law.
        tails = sum(each[0].timed and exits[rank] < FEW * exits.sum() for rank, each in enumerate(conditions))
        # Between lists that fit alike, take the shorter, whose triggers bring switches about.
        plainness = 0.5 * len(conditions) + np.count_nonzero(rates < rates[-1])
        return float(self._pair_price * pairs + _TAIL_PRICE * tails + plainness)


def held_out_fit(counts: Floats) -> float:
    """The log-likelihood of each fold of counts (ranks, folds, outcomes) under the other folds' shares."""
    others = counts.sum(1, keepdims=True) - counts
    prior = others.sum(0) + 0.5
    prior[:, 0] = prior[:, 1:].sum(1) if counts.shape[2] > 1 else 1
    others += prior / prior.sum(1, keepdims=True)
    return float((counts * np.log(others / others.sum(2, keepdims=True))).sum())


def list_fit(cases: Cases, conditions: Conditions) -> float:
    """The held-out log-likelihood of the cases under these conditions."""
    return held_out_fit(Scores(cases, (), conditions).counts(())) if len(cases.rows) else 0.0


def learn_list(cases: Cases, fixed: Conditions = ()) -> tuple[Conditions, float]:
    """The conditions to try after the `fixed` ones, and their score: add the best, tidy up, and repeat."""
    if not len(cases.rows):
        return (), 0.0
    best: Conditions = ()
    score = Scores(cases, (), fixed)(best)
    proposed: dict[bytes, list[Question]] = {}
    for _ in range(2 * MOST_CONDITIONS if cases.exits else 0):
        offers = _offers(cases, fixed, best, proposed)
        scores = Scores(cases, [*_questions(best), *(each for offer in offers for each in offer)], fixed)
        grown = max(additions(best, offers), key=scores, default=best)
        if grown == best or scores(grown) < score - _TUNING_GAIN:
            break
        grown = tuned(cases, (*fixed, *_tidied(grown, scores)))[len(fixed) :]
        scores = Scores(cases, _questions(grown), fixed)
        grown = _tidied(grown, scores)
        if scores(grown) <= score + 1e-6 or len(grown) > MOST_CONDITIONS:
            break
        best, score = grown, scores(grown)
    return _plainest(cases, fixed, best), score


def tidy_list(cases: Cases, fixed: Conditions, conditions: Conditions) -> Conditions:
    """A list found on another path, less what these cases do not bear out, and with its thresholds tuned."""
    if not cases.exits:
        return ()
    kept = _plainest(cases, fixed, _tidied(conditions, Scores(cases, _questions(conditions), fixed)))
    return fit_to_run(cases, fixed, tuned(cases, (*fixed, *kept))[len(fixed) :])


def _questions(conditions: Conditions) -> list[Question]:
    return [question for condition in conditions for question in condition]


def _offers(
    cases: Cases, fixed: Conditions, conditions: Conditions, proposed: dict[bytes, list[Question]]
) -> list[list[Question]]:
    """For each rank after the fixed ones, questions that might divide its cases."""
    given = [Question("given", name) for name in cases.history.setting.given]
    ranks = cases.ranks((*fixed, *conditions)) - len(fixed)
    offers = []
    for rank in range(len(conditions) + 1):
        among = ranks == rank
        if (key := np.packbits(among).tobytes()) not in proposed:
            proposed[key] = _promising(cases, np.flatnonzero(among), given)
        offers.append(proposed[key])
    return offers


def _promising(cases: Cases, among: Ints, given: list[Question]) -> list[Question]:
    found = proposals(cases, among, [*given, *cases.history.setting.probes])
    worth = [
        (gain - price(question, cases), question) for gain, question in found if gain > 0.5 * price(question, cases)
    ]
    best = sorted(worth, key=lambda pair: -round(pair[0], 6))[:_PROPOSALS]
    return [side for _, question in best for side in (question, question.opposite)]


def _tidied(conditions: Conditions, scores: Scores) -> Conditions:
    while scores(better := max(edits(conditions), key=scores)) > scores(conditions) + 1e-6:
        conditions = better
    return conditions


def _plainest(cases: Cases, fixed: Conditions, conditions: Conditions) -> Conditions:
    """Where the order hardly matters, a thing that is there is tried before one that is not.

    The other way round, "target gone" takes the exits of "picked it up", and hides its own few errors in them.
    """
    scores, order = Scores(cases, _questions(conditions), fixed), tuple(sorted(conditions, key=_of_absence))
    return _with_presence(cases, fixed, order if scores(order) > scores(conditions) - _ALIKE else conditions)


def _with_presence(cases: Cases, fixed: Conditions, conditions: Conditions) -> Conditions:
    """Where "target gone" leads two ways, "picked it up" goes before it free of charge if it marks the main one."""
    setting = cases.history.setting
    present = [
        *(Question("given", name) for name in setting.given),
        *(probe for probe in setting.probes if probe.kind == "flag"),
    ]
    for rank in [rank for rank, condition in enumerate(conditions) if _of_absence(condition)]:
        fired = cases.where(cases.leaves & (cases.ranks((*fixed, *conditions)) == len(fixed) + rank))
        main = fired.targets == np.bincount(fired.targets, minlength=1).argmax()
        for question in present if not main.all() else ():
            longer = (*conditions[:rank], (question,), *conditions[rank:])
            marks = np.array_equal(fired.answers(question), main)
            if marks and list_fit(cases, (*fixed, *longer)) > list_fit(cases, (*fixed, *conditions)) - _ALIKE:
                return longer
    return conditions


def _of_absence(condition: Condition) -> bool:
    return all(question.absent for question in condition)
