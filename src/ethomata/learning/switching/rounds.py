"""Rounds of learning: find rules along a path of states, decode a better path with them, and repeat."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ethomata import iohmm
from ethomata.arrays import Bools
from ethomata.learning.switching.blurring import without_excuses, without_near_misses, without_staircases
from ethomata.learning.switching.draft import Draft, Node, assemble
from ethomata.learning.switching.escapes import with_escapes
from ethomata.learning.switching.history import Cases, History, spread_out
from ethomata.learning.switching.lapses import without_lapses
from ethomata.learning.switching.lists import learn_list, tidy_list
from ethomata.learning.switching.memory import remembered
from ethomata.learning.switching.pruning import confirmed, pruned
from ethomata.learning.switching.questions import Conditions
from ethomata.learning.switching.simplifying import simplified
from ethomata.learning.switching.thresholds import shared
from ethomata.machine.decoding import levelled, log_likelihood, problem_of
from ethomata.machine.detection import Evidence
from ethomata.machine.switching import Memory

_SEARCHES, _MOST_RECOUNTS = 2, 8
# A path has settled when under this share of its frames changes.
_SETTLED = 0.002
_MIXING_ROWS = 5000
# Of what split states gain along the detected path, the motors must show this share.
_BORNE_OUT = 0.25


class Outcome(NamedTuple):
    draft: Draft
    history: History
    settled: bool
    memories: tuple[Memory, ...] = ()


class Rounds:
    """Unless `searches`, the conditions are dictated and only the probabilities are learned."""

    def __init__(self, evidence: Evidence, labelled: Bools, searches: bool) -> None:
        self.evidence, self.labelled, self.searches = evidence, labelled, searches
        self._reported = evidence.detected
        self._doubts_detection = evidence.motor is not evidence.detected and not labelled.all()

    def run(self, draft: Draft, history: History, states: int | None) -> Outcome:
        """States are split until there are so many, or with None while that pays."""
        draft, history, settled, memories = self._remembering(self._searching(draft, history), states)
        for _ in range(_MOST_RECOUNTS):
            if not settled:
                history, settled = self._decoded(draft, history)
        if self.searches:
            history = pruned(draft, self._cleaned(draft, history), self.evidence, self.labelled)
            history = without_near_misses(draft, history)
            draft = _relisted(draft, history, _final_list)
            history = without_near_misses(draft, history)
            draft = with_escapes(draft, history)
        return Outcome(draft, history, settled, memories)

    def _remembering(self, plain: Outcome, states: int | None) -> Outcome:
        draft, history, memories = remembered(plain.draft, plain.history, states)
        if not memories:
            return plain
        split = self._searching(draft, history)._replace(memories=tuple(memories))
        if states is None and self._doubts_detection:
            before, after = (self._motor_fit(each) for each in (plain, split))
            if after - before < _BORNE_OUT * sum(memory.gain for memory in memories):
                return plain
        return split

    def _motor_fit(self, outcome: Outcome) -> float:
        switching, episodes = (
            assemble(outcome.draft, outcome.history).switching,
            outcome.history.setting.episodes,
        )
        return log_likelihood(switching, outcome.draft.actions, episodes, self.evidence.motor)

    def _searching(self, draft: Draft, history: History) -> Outcome:
        for _ in range(_SEARCHES):
            searched = history = self._cleaned(draft, history)
            draft = self._with_mixing(draft, history)
            if self.searches:
                draft = _relisted(draft, history, lambda cases, node: learn_list(cases, node.fixed)[0])
                if self._doubts_detection:
                    draft = confirmed(draft, history, self.evidence.motor)
                    draft, history = simplified(draft, history, self.evidence)
                history = pruned(draft, history, self.evidence, self.labelled)
            history, settled = self._decoded(draft, history)
            if history is searched:
                break
        return Outcome(draft, history, settled)

    def _cleaned(self, draft: Draft, history: History) -> History:
        """Without the detector's lapses. Their evidence goes too, or it would return by another route."""
        if not (self.searches and self.labelled.any()):
            return history
        cleaned = without_lapses(draft, history, self.evidence.motor, self.labelled)
        if cleaned is not history:
            kept = (cleaned.path == history.path)[:, None]
            self.evidence = Evidence(*(np.where(kept, each, np.float32(0)) for each in self.evidence))
        return cleaned

    def _decoded(self, draft: Draft, history: History) -> tuple[History, bool]:
        switching, episodes = assemble(draft, history).switching, history.setting.episodes
        problem, _ = problem_of(switching, draft.actions, episodes, self.evidence.detected, timed=False)
        path = iohmm.viterbi(*problem)
        return history.along(path), bool(np.mean(path != history.path) < _SETTLED)

    def _with_mixing(self, draft: Draft, history: History) -> Draft:
        """What detection reports in each state: a few steps of EM on its unlabelled frames."""
        for state, node in enumerate(draft.nodes):
            rows = spread_out(np.flatnonzero((history.path == state) & ~self.labelled), _MIXING_ROWS)
            likelihoods, _ = levelled(self._reported[rows])
            mixing = node.runs * 0.99 + 0.01 / len(node.runs)
            for _ in range(3):
                counts = mixing * (likelihoods @ (1 / (mixing @ likelihoods))) + node.runs
                mixing = counts / counts.sum()
            draft = draft.with_node(state, replace(node, mixing=mixing))
        return draft


def _final_list(cases: Cases, node: Node) -> Conditions:
    kept = tidy_list(cases, node.fixed, without_staircases(cases, node.fixed, node.learned))
    return without_excuses(cases, node.fixed, kept)


def _relisted(draft: Draft, history: History, choose: Callable[[Cases, Node], Conditions]) -> Draft:
    """Each state with the conditions chosen for it, their thresholds shared between states."""
    pairs = [(draft.cases(history, state), node) for state, node in enumerate(draft.nodes)]
    lists = shared([(cases, node.fixed + choose(cases, node)) for cases, node in pairs])
    nodes = (replace(node, learned=each[len(node.fixed) :]) for node, each in zip(draft.nodes, lists, strict=True))
    return replace(draft, nodes=tuple(nodes))
