"""The order of work: decode a path of states, learn rules from it, and decode again until the path settles."""

from dataclasses import replace

import numpy as np

from ethomata import iohmm
from ethomata.arrays import Bools, Floats, Ints
from ethomata.errors import InputError
from ethomata.learning.switching.draft import Draft, assemble
from ethomata.learning.switching.escapes import with_escapes
from ethomata.learning.switching.finishing import finished
from ethomata.learning.switching.history import History, Setting, spread_out
from ethomata.learning.switching.lists import learn_list
from ethomata.learning.switching.memory import remembered
from ethomata.learning.switching.naming import in_order, renamed
from ethomata.learning.switching.pruning import confirmed, pruned, without_lapses
from ethomata.learning.switching.published import Search, Table, fit_table, nodes_of, table_of
from ethomata.learning.switching.thresholds import shared
from ethomata.learning.switching.written import first_guess, written_draft
from ethomata.machine.decoding import levelled, problem_of, state_evidence
from ethomata.machine.detection import Evidence, FoundActions
from ethomata.machine.switching import Memory, Switching
from ethomata.study.schema import Study
from ethomata.world.episodes import UNLABELLED, Episodes

_SEARCHES, _MOST_RECOUNTS = 2, 8
# A path has settled when under this share of its frames changes.
_SETTLED = 0.002


def learn_switching(
    episodes: Episodes,
    found: FoundActions,
    study: Study,
    rng: np.random.Generator,
    *,
    states: int | None = None,
    table: Table = "rules",
    search: Search = "grow",
) -> Switching:
    """`states` is their number, if it is not to be chosen. `table` and `search` select the published variants."""
    draft, evidence, wiring = written_draft(study, found.names), found.evidence, study.machine
    by_engine = search != "grow" or (not wiring.states and (states or np.inf) < len(draft.nodes))
    _check(study, states, by_engine)
    conditions, symbols = table_of(episodes, study.triggers, table)
    converged = True
    if by_engine:
        fit = fit_table(evidence.detected, symbols, episodes.lengths, states or len(draft.nodes), search, rng)
        draft, converged = replace(draft, nodes=nodes_of(fit, found.names)), fit.converged
        path = fit.viterbi(evidence.detected, symbols, episodes.lengths)
    elif wiring.states or wiring.complete:
        path = _best_path(first_guess(draft, study, episodes), draft, episodes, evidence, timed=True)
    else:
        path = _sticky_path(evidence.detected, symbols, episodes.lengths)
    if table != "rules":
        nodes = (replace(node, fixed=tuple(dict.fromkeys(node.fixed + conditions))) for node in draft.nodes)
        draft = replace(draft, nodes=tuple(nodes))
    setting = Setting(episodes, study.triggers, _witnessed(episodes, evidence.motor, path))
    history, memories = History(setting, path, len(draft.nodes)), []
    if table == "rules" or not by_engine:
        grows = not (by_engine or wiring.states or wiring.complete)
        learner = _Learner(evidence, episodes.labels != UNLABELLED, table == "rules" and not wiring.complete)
        count = states if table == "rules" or states else len(draft.nodes)
        draft, history, memories, settled = learner.run(draft, history, count if grows else len(draft.nodes))
        converged = converged and settled
    switching = in_order(finished(draft, history, rng), plan=not episodes.layout.spatial)
    problem, level = problem_of(switching, found.names, episodes, evidence.motor)
    return replace(
        switching if wiring.states else renamed(switching),
        log_likelihood=float(iohmm.log_likelihood(*problem).sum()) + level,
        converged=converged,
        memories=tuple(memories),
    )


def _check(study: Study, states: int | None, by_engine: bool) -> None:
    wiring = study.machine
    if wiring.states and states not in (None, len(wiring.states)):
        raise InputError(
            f"--states is {states}, but the study's [machine] lists {len(wiring.states)}. Leave it out."
        )
    if by_engine and (wiring.states or wiring.rules):
        raise InputError(
            "The study's [machine] names states, which EM from a random start, or with fewer states than "
            "actions, cannot keep. Leave out --search and --states, or the [machine] table."
        )


class _Learner:
    """`searches` says whether conditions are to be learned, or only the probabilities."""

    def __init__(self, evidence: Evidence, labelled: Bools, searches: bool) -> None:
        self.evidence, self.labelled, self.searches = evidence, labelled, searches

    def run(
        self, draft: Draft, history: History, count: int | None
    ) -> tuple[Draft, History, list[Memory], bool]:
        draft, history, settled = self._rounds(draft, history)
        draft, history, memories = remembered(draft, history, count)
        if memories:
            draft, history, settled = self._rounds(draft, history)
        for _ in range(_MOST_RECOUNTS):
            if settled:
                break
            history, settled = self._decoded(draft, history)
        return with_escapes(draft, history) if self.searches else draft, history, memories, settled

    def _rounds(self, draft: Draft, history: History) -> tuple[Draft, History, bool]:
        for _ in range(_SEARCHES):
            if self.searches and self.labelled.any():
                history = without_lapses(history, self.labelled)
            draft, earlier = _with_mixing(draft, history, self.evidence.detected, self.labelled), history
            if self.searches:
                draft = self._searched(draft, history)
            history, settled = self._decoded(draft, history)
            if history is earlier:
                break
        return draft, history, settled

    def _searched(self, draft: Draft, history: History) -> Draft:
        draft = replace(draft, dropped=frozenset())
        cases = [draft.cases(history, state) for state in range(history.states)]
        uses = [
            (each, node.fixed + learn_list(each, node.fixed)[0])
            for each, node in zip(cases, draft.nodes, strict=True)
        ]
        for state, conditions in enumerate(shared(uses)):
            node = draft.nodes[state]
            draft = draft.with_node(state, replace(node, learned=conditions[len(node.fixed) :]))
        if self.labelled.all():
            return draft
        if self.evidence.motor is not self.evidence.detected:
            draft = confirmed(draft, history, self.evidence.motor)
        return pruned(draft, history, self.evidence, self.labelled)

    def _decoded(self, draft: Draft, history: History) -> tuple[History, bool]:
        path = _best_path(
            assemble(draft, history).switching, draft, history.setting.episodes, self.evidence, timed=False
        )
        changed = np.mean(path != history.path)
        return History(history.setting, path, history.states) if changed else history, bool(
            changed < _SETTLED
        )


def _best_path(
    switching: Switching, draft: Draft, episodes: Episodes, evidence: Evidence, timed: bool
) -> Ints:
    return iohmm.viterbi(*problem_of(switching, draft.actions, episodes, evidence.detected, timed)[0])


def _sticky_path(evidence: Floats, symbols: Ints, lengths: Ints) -> Ints:
    """One state for each action, after a few steps of EM from a machine that seldom switches."""
    count = evidence.shape[1]
    same = np.eye(count)
    by_state, _ = state_evidence(evidence, same, 0.99 * same + 0.01 / count)
    sticky = np.tile(0.98 * same + 0.02 / count, (symbols.max() + 1, 1, 1))
    start = iohmm.Parameters(np.full(count, 1 / count), sticky, same)
    fit = iohmm.fit(
        by_state, symbols, lengths=lengths, start=start, fix_mixing=True, max_iterations=8, tolerance=1e-5
    )
    return fit.viterbi(by_state, symbols, lengths)


def _witnessed(episodes: Episodes, motor: Floats, path: Ints) -> Bools:
    """Rows that, like the row before, have motors or a label. Where those show hardly a switch, all that were not lost."""
    known = episodes.rows >= 0
    telling = known & ((levelled(motor)[0].min(0) < 0.999) | (episodes.labels != UNLABELLED))
    switches = np.append(False, path[1:] != path[:-1])
    enough = (switches & telling & np.roll(telling, 1)).sum() >= 0.1 * switches.sum()
    witnessed = telling & np.roll(telling, 1) if enough else known & np.roll(known, 1)
    witnessed[episodes.starts] = False
    return witnessed


def _with_mixing(draft: Draft, history: History, evidence: Floats, labelled: Bools) -> Draft:
    """What detection reports in each state: a few steps of EM on the unlabelled frames that the path gives it."""
    for state, node in enumerate(draft.nodes):
        likelihoods, _ = levelled(
            evidence[spread_out(np.flatnonzero((history.path == state) & ~labelled), 5000)]
        )
        mixing = node.runs * 0.99 + 0.01 / len(node.runs)
        for _ in range(3):
            counts = mixing * (likelihoods @ (1 / (mixing @ likelihoods))) + node.runs
            mixing = counts / counts.sum()
        draft = draft.with_node(state, replace(node, mixing=mixing))
    return draft
